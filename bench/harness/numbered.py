"""A steady load whose messages are numbered for each key, and a subscriber to it."""

import hashlib
import json
import random
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from harness.processes import running
from harness.sender import Sender
from harness.service import Service

KEYS_EACH = 8
PAUSE_SECONDS = 0.05
# That one has the subscriber.
FIRST_TOPIC_SHARE = 0.2
# One for each publisher. The impatient ones resend while Weir still has their first try.
TIMEOUTS = (0.5, 1, 70, 70)


class Row(NamedTuple):
    partition: int
    offset: int
    key: str
    sequence: int
    note: str


def note(key: str, sequence: int) -> str:
    """Follows from the rest of the message, so that a changed one shows."""
    return hashlib.sha256(f"{key}/{sequence}".encode()).hexdigest()


class Publishers:
    """Each has its own keys, and one request in flight. A key begins with its topic, so that a stray message shows."""

    def __init__(self, sender: Sender, topics: Sequence[str]) -> None:
        self.sender = sender
        self.topics = topics
        self.ending = threading.Event()
        self.threads: list[Future[None]] = []
        self._counts = [Counter[str]() for _ in TIMEOUTS]
        self._last_begun = [0.0 for _ in TIMEOUTS]

    def publish(self, index: int, seed: int) -> None:
        chance, counts = random.Random(f"{seed}/{index}"), self._counts[index]
        while not self.ending.wait(PAUSE_SECONDS):
            lines = []
            topic = self.topics[0] if chance.random() < FIRST_TOPIC_SHARE else chance.choice(self.topics)
            for _ in range(chance.randint(1, 20)):
                key = f"{topic}/p{index}-k{chance.randrange(KEYS_EACH)}"
                lines.append(json.dumps({"key": key, "sequence": counts[key], "note": note(key, counts[key])}))
                counts[key] += 1
            begun = time.monotonic()
            self.sender.send("\n".join(lines).encode(), len(lines), TIMEOUTS[index], topic)
            self._last_begun[index] = begun

    def acknowledged_since(self, moment: float) -> bool:
        """Counts only a request that began later, as the ack of an earlier one may have been on its way."""
        for thread in self.threads:
            if thread.done():
                thread.result()
        return max(self._last_begun) > moment

    def finish(self) -> Counter[str]:
        """Waits until all that was sent is acknowledged, and returns the number of messages of each key."""
        self.ending.set()
        for thread in self.threads:
            thread.result()
        return sum(self._counts, Counter())


@contextmanager
def publishing(service: Service, topics: Sequence[str], seed: int) -> Iterator[Publishers]:
    # Sooner than Retry-After asks, so that the load is back as soon as Weir is.
    publishers = Publishers(Sender(service.http_port, topics[0], longest_pause=0.2), topics)
    with ThreadPoolExecutor(len(TIMEOUTS)) as pool:
        publishers.threads = [pool.submit(publishers.publish, index, seed) for index in range(len(TIMEOUTS))]
        try:
            yield publishers
        finally:
            publishers.ending.set()
            publishers.sender.abandon()


class Deliveries:
    """Delivery is at least once, so only the first of each row is kept, in the order of arrival."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.first: dict[Row, None] = {}
        self.repeats = 0

    def read(self) -> None:
        assert self.process.stdout is not None
        for line in self.process.stdout:
            message = json.loads(line)
            payload = message["payload"]
            row = Row(message["partition"], message["offset"], message["key"], payload["sequence"], payload["note"])
            self.repeats += row in self.first
            self.first[row] = None


@contextmanager
def subscribed(service: Service, topic: str) -> Iterator[Deliveries]:
    command = [service.weir, "subscribe", topic, "--group", "readers", "--from", "earliest", "--envelope"]
    command += ["--server", f"127.0.0.1:{service.grpc_port}", "--connect-timeout", "2m"]
    environment = service.environment("subscribe")
    with (
        (service.folder / "logs/subscribe/terminal.txt").open("wb") as errors,
        running(command, cwd=service.folder, env=environment, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        deliveries = Deliveries(process)
        reader = threading.Thread(target=deliveries.read)
        reader.start()
        try:
            yield deliveries
        finally:
            process.kill()
            reader.join()
