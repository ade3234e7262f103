"""Runs Trino on 127.0.0.1, with a catalog `weir` for a job's Iceberg tables and a catalog `hive` for folders."""

import json
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from harness.campaign import wait_until
from harness.processes import free_port, java_tool, running
from harness.workspace import ENGINES

HOME = ENGINES / "trino/opt/trino-server"


@contextmanager
def started(parent: Path, weir_http: str, table: str) -> Iterator[Callable[[str], list[Any]]]:
    """Gives a function from a statement to its rows, once it can read the table."""
    folder, port = parent / "trino", free_port()
    address = f"http://127.0.0.1:{port}"
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    for plugin in ("hive", "iceberg"):
        (folder / "plugin" / plugin).symlink_to(HOME / "plugin" / plugin)
    settings = {
        "config": "node.environment=bench node.bind-ip=127.0.0.1 node.internal-address=127.0.0.1"
        f" http-server.http.port={port} discovery.uri={address}",
        "catalog/weir": f"connector.name=iceberg iceberg.catalog.type=rest iceberg.rest-catalog.uri=http://{weir_http}/iceberg",
        "catalog/hive": "connector.name=hive hive.metastore=file hive.timestamp-precision=MICROSECONDS"
        f" hive.recursive-directories=true hive.metastore.catalog.dir=file://{folder}/metastore",
    }
    for name, words in settings.items():
        (folder / f"etc/{name}.properties").write_text(words.replace(" ", "\n"))
    command = [java_tool("java"), "-Xmx3g", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
    with (
        (folder / "log").open("w") as log,
        running(
            [*command, "-cp", f"{HOME}/lib/*", "io.trino.server.TrinoServer"], cwd=folder, stdout=log, stderr=log
        ) as server,
    ):
        while "SERVER STARTED" not in (folder / "log").read_text():
            if server.poll() is not None:
                raise RuntimeError((folder / "log").read_text())
            time.sleep(0.5)
        # For some seconds more, the server has not discovered itself as a worker for the catalog.
        wait_until(partial(_can_read, address, table), 60, "Trino to find its worker", pause=0.5)
        yield partial(query, address)


def _can_read(address: str, table: str) -> bool:
    try:
        return bool(query(address, f"SELECT id FROM {table} LIMIT 1"))
    except RuntimeError:
        return False


def query(address: str, statement: str) -> list[Any]:
    rows: list[Any] = []
    page: dict[str, Any] = {"nextUri": f"{address}/v1/statement"}
    body: bytes | None = statement.encode()
    while "nextUri" in page:
        with urllib.request.urlopen(urllib.request.Request(page["nextUri"], body, {"X-Trino-User": "bench"})) as answer:
            page, body = json.load(answer), None
        if "error" in page:
            raise RuntimeError(page["error"]["message"])
        rows += page.get("data", [])
    return rows
