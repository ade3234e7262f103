"""Copies objects out of an S3 server on 127.0.0.1, for a DuckDB that has no extension for S3."""

import hashlib
import hmac
import http.client
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

NO_BODY = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Bucket:
    port: int
    name: str
    access_key: str
    secret_key: str

    def download(self, prefix: str, target: Path) -> None:
        for key in self._keys(prefix):
            file = target / key.removeprefix(prefix)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(self._get(f"/{self.name}/{key}", {}))

    def _keys(self, prefix: str) -> Iterator[str]:
        query = {"list-type": "2", "prefix": prefix}
        while True:
            page = ElementTree.fromstring(self._get(f"/{self.name}", query))
            yield from (key.text or "" for key in page.iterfind("{*}Contents/{*}Key"))
            if not (token := page.findtext("{*}NextContinuationToken")):
                return
            query["continuation-token"] = token

    def _get(self, path: str, parameters: Mapping[str, str]) -> bytes:
        path, query = quote(path), urlencode(sorted(parameters.items()), quote_via=quote)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", f"{path}?{query}", headers=self._signed(path, query))
            response = connection.getresponse()
            content = response.read()
        if response.status != 200:
            raise RuntimeError(f"S3 answered {response.status} for {path}: {content[:500]!r}")
        return content

    def _signed(self, path: str, query: str) -> dict[str, str]:
        """AWS Signature Version 4."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": NO_BODY, "x-amz-date": now}
        names, scope = ";".join(headers), f"{now[:8]}/us-east-1/s3/aws4_request"
        request = "\n".join(["GET", path, query, *(f"{k}:{v}" for k, v in headers.items()), "", names, NO_BODY])
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = f"AWS4{self.secret_key}".encode()
        for part in (*scope.split("/"), text):
            signature = hmac.digest(signature, part.encode(), "sha256")
        fields = f"Credential={self.access_key}/{scope}, SignedHeaders={names}, Signature={signature.hex()}"
        return {**headers, "authorization": f"AWS4-HMAC-SHA256 {fields}"}
