"""Holds many HTTP publishes open, each of which sends a few bytes now and then and never ends."""

import resource
import selectors
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from harness.campaign import wait_until

# Well within the 30 s that Weir waits for a body's next bytes.
TRICKLE_SECONDS = 5
TICK_SECONDS = 0.1
OPENED_EACH_TICK = 50


def allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < count:
        raise SystemExit(f"this needs {count} open files, and the hard limit is {hard}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count), hard))


class SlowUploads:
    def __init__(self, port: int, topic: str, count: int) -> None:
        self.port = port
        self.count = count
        # The fewest that were open at once, since all first were.
        self.fewest: int | None = None
        self.ended: Counter[str] = Counter()
        self.ending = threading.Event()
        self._start = (
            f"POST /v1/topics/{topic}/messages HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
            'Content-Type: application/x-ndjson\r\nContent-Length: 1000000\r\n\r\n{"text":"'
        ).encode()
        self._selector = selectors.DefaultSelector()
        self._due: dict[socket.socket, float] = {}

    def hold(self) -> None:
        try:
            while not self.ending.is_set():
                for _ in range(min(OPENED_EACH_TICK, self.count - len(self._due))):
                    self._open()
                if self.fewest is None and len(self._due) == self.count:
                    self.fewest = self.count
                for key, _ in self._selector.select(TICK_SECONDS):
                    self._end(key.data)
                self._trickle()
                if self.fewest is not None:
                    self.fewest = min(self.fewest, len(self._due))
        finally:
            for upload in self._due:
                upload.close()
            self._selector.close()

    def _open(self) -> None:
        try:
            upload = socket.create_connection(("127.0.0.1", self.port), timeout=2)
        except OSError as error:
            self.ended[f"{type(error).__name__} at the start"] += 1
            return
        with suppress(OSError):  # The selector tells of a broken connection.
            upload.sendall(self._start)
        upload.setblocking(False)
        self._selector.register(upload, selectors.EVENT_READ, upload)
        self._due[upload] = time.monotonic() + TRICKLE_SECONDS

    def _trickle(self) -> None:
        now = time.monotonic()
        for upload in [upload for upload, due in self._due.items() if due <= now]:
            self._due[upload] = now + TRICKLE_SECONDS
            with suppress(OSError):
                upload.send(b"slow")

    def _end(self, upload: socket.socket) -> None:
        try:
            reason = upload.recv(4096).partition(b"\r\n")[0].decode(errors="replace") or "closed"
        except OSError as error:
            reason = type(error).__name__
        self.ended[reason] += 1
        self._selector.unregister(upload)
        del self._due[upload]
        upload.close()


@contextmanager
def slow_uploads(port: int, topic: str, count: int) -> Iterator[SlowUploads]:
    uploads = SlowUploads(port, topic, count)
    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(uploads.hold)
        try:
            wait_until(lambda: uploads.fewest is not None or holder.done(), 120, f"{count} uploads to be open")
            yield uploads
        finally:
            uploads.ending.set()
        holder.result()
