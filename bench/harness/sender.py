"""Publishes over HTTP as the manual says to: the same body with the same Idempotency-Key, until it is acknowledged."""

import http.client
import json
import threading
import time
import uuid
from collections import Counter
from contextlib import closing

from harness.campaign import Failure

GIVE_UP_SECONDS = 600
RECONNECT_SECONDS = 0.1


class Sender:
    """Threads may share one. It counts what was acknowledged, and why requests were sent again."""

    def __init__(self, port: int, topic: str, longest_pause: float = GIVE_UP_SECONDS) -> None:
        self.port = port
        self.topic = topic
        self.longest_pause = longest_pause
        self.requests = self.messages = self.bytes = self.found_stored = 0
        self.retries: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._abandoned = threading.Event()

    def abandon(self) -> None:
        self._abandoned.set()

    def send(self, body: bytes, messages: int, timeout: float, topic: str = "") -> None:
        path = f"/v1/topics/{topic or self.topic}/messages"
        headers = {"Idempotency-Key": str(uuid.uuid4()), "Content-Type": "application/x-ndjson"}
        deadline = time.monotonic() + GIVE_UP_SECONDS
        resent = False
        while True:
            try:
                with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout)) as connection:
                    connection.request("POST", path, body, headers)
                    response = connection.getresponse()
                    answer = response.read().decode()
            except (OSError, http.client.HTTPException) as error:
                reason, answer, pause = type(error).__name__, str(error), RECONNECT_SECONDS
            else:
                if response.status == 200:
                    self._count(answer, len(body), messages, resent)
                    return
                retry_after = response.getheader("Retry-After")
                if response.status not in (429, 503) or retry_after is None:
                    raise Failure(f"a publish was answered {response.status}, Retry-After {retry_after}: {answer:.500}")
                reason, pause = str(response.status), min(float(retry_after), self.longest_pause)
            with self._lock:
                self.retries[reason] += 1
            if self._abandoned.wait(pause) or time.monotonic() > deadline:
                raise Failure(f"a publish was never acknowledged; the last answer was {reason}: {answer:.500}")
            resent = True

    def _count(self, answer: str, size: int, messages: int, resent: bool) -> None:
        verdicts = json.loads(answer)
        allowed = [(messages, 0), (0, messages)] if resent else [(messages, 0)]
        if (verdicts["accepted"], verdicts["duplicates"]) not in allowed:
            raise Failure(f"a {'resent' if resent else 'new'} request of {messages} messages was answered {answer}")
        with self._lock:
            self.requests += 1
            self.messages += messages
            self.bytes += size
            self.found_stored += verdicts["duplicates"] > 0
