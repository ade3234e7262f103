"""A proxy on 127.0.0.1 that adds a delay to each HTTP/1.1 request."""

import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


def _copy(source: socket.socket, target: socket.socket, before_each: Callable[[bytes], object]) -> None:
    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(1 << 18):
            before_each(data)
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


@contextmanager
def slow_link(port: int, seconds: float, hear: Callable[[bytes], None]) -> Iterator[int]:
    """Gives its port, and tells each request's first line. One begins when the client speaks after the server has."""

    class Connection(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            answered = threading.Event()
            answered.set()

            def delay_new_request(data: bytes) -> None:
                if answered.is_set():
                    answered.clear()
                    hear(data.partition(b"\r\n")[0])
                    time.sleep(seconds)

            with socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(
                    target=_copy, args=(server, self.request, lambda _: answered.set()), daemon=True
                ).start()
                _copy(self.request, server, delay_new_request)

    class Proxy(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 512

    with Proxy(("127.0.0.1", 0), Connection) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()
