"""A proxy on 127.0.0.1 for an S3 server, which fails or stalls when it is told to."""

import http.client
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class Trouble(Enum):
    FULL = "full store (507)"
    ERROR = "500"
    SLOW_DOWN = "503 SlowDown"
    DROP = "dropped connections"
    LOST_REPLY = "lost replies"
    STALL = "stall"


REFUSALS = {
    Trouble.FULL: (507, "XMinioStorageFull"),
    Trouble.ERROR: (500, "InternalError"),
    Trouble.SLOW_DOWN: (503, "SlowDown"),
}


class FaultyLink(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = target
        self.struck: Counter[str] = Counter()
        self.calm = threading.Event()
        self._trouble: Trouble | None = None
        self._share = 0.0
        self._lock = threading.Lock()

    def disturb(self, trouble: Trouble, seconds: float, share: float) -> None:
        """Strikes that share of the requests."""
        self.calm.clear()
        self._trouble, self._share = trouble, share
        try:
            time.sleep(seconds)
        finally:
            self._trouble = None
            self.calm.set()

    def trouble_for(self, method: str) -> Trouble | None:
        trouble = self._trouble
        if trouble is None or random.random() >= self._share:
            return None
        if trouble is Trouble.FULL and method not in ("PUT", "POST"):
            return None
        with self._lock:
            self.struck[trouble.value] += 1
        return trouble

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that is killed, or tires of a stall, breaks its connection."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyLink

    def relay(self) -> None:
        if "Transfer-Encoding" in self.headers:
            raise NotImplementedError("a request with no Content-Length")
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        trouble = self.server.trouble_for(self.command)
        if len(body) < size or trouble is Trouble.DROP:
            self.close_connection = True
        elif trouble in REFUSALS:
            status, code = REFUSALS[trouble]
            error = f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode()
            self.answer(status, [("Content-Type", "application/xml"), ("Content-Length", str(len(error)))], error)
        else:
            if trouble is Trouble.STALL:
                # It then lands even if its client has given up, as a request that is late in a network does.
                self.server.calm.wait()
            reply = self.forward(body)
            if trouble is Trouble.LOST_REPLY:
                self.close_connection = True
            else:
                self.answer(*reply)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def forward(self, body: bytes) -> tuple[int, list[tuple[str, str]], bytes]:
        """The headers stay as they are, Host too, since they are signed."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.target, timeout=60)) as connection:
            connection.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
            for name, value in self.headers.items():
                connection.putheader(name, value)
            connection.endheaders(body)
            response = connection.getresponse()
            content = response.read()
        headers = [each for each in response.getheaders() if each[0].lower() not in ("transfer-encoding", "connection")]
        if response.getheader("Content-Length") is None and self.command != "HEAD":
            headers.append(("Content-Length", str(len(content))))
        return response.status, headers, content

    def answer(self, status: int, headers: list[tuple[str, str]], content: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)


@contextmanager
def faulty_link(port: int) -> Iterator[FaultyLink]:
    with FaultyLink(port) as link:
        threading.Thread(target=link.serve_forever, daemon=True).start()
        try:
            yield link
        finally:
            link.shutdown()
