"""Times /healthz and a small publish, in a process of its own so that the load's threads do not delay it."""

import http.client
import multiprocessing
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

HEALTH = "/healthz"
PUBLISH = "publish"
PAUSE_SECONDS = 0.2
TIMEOUT_SECONDS = 30


class Sample(NamedTuple):
    # By time.monotonic(), which Linux shares among processes.
    at: float
    seconds: float
    failure: str


def _repeat(port: int, path: str, body: bytes | None, ending: threading.Event) -> list[Sample]:
    """Each has a new connection, as a load balancer's probe does, so the wait to be accepted counts."""
    samples = []
    while True:
        start = time.monotonic()
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request("POST" if body else "GET", path, body)
                response = connection.getresponse()
                answer = response.read().decode()
            failure = "" if response.status == 200 else f"{response.status} {answer.strip():.200}"
        except (OSError, http.client.HTTPException) as error:
            failure = type(error).__name__
        samples.append(Sample(start, time.monotonic() - start, failure))
        if ending.wait(PAUSE_SECONDS):
            return samples


def _probe(port: int, topic: str, parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends it.
    ending = threading.Event()
    requests = {HEALTH: (HEALTH, None), PUBLISH: (f"/v1/topics/{topic}/messages", b'{"probe":true}')}
    with ThreadPoolExecutor(len(requests)) as pool:
        threads = {name: pool.submit(_repeat, port, *request, ending) for name, request in requests.items()}
        with suppress(EOFError, OSError):
            parent.send("started")
            parent.recv()
        ending.set()
    parent.send({name: thread.result() for name, thread in threads.items()})


@contextmanager
def probing(port: int, topic: str) -> Iterator[dict[str, list[Sample]]]:
    """The samples are there once the block has ended."""
    samples: dict[str, list[Sample]] = {}
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_probe, args=(port, topic, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        yield samples
        ours.send("end")
        samples.update(ours.recv())
    finally:
        process.kill()
        process.join()
