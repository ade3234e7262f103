"""Publishes each line of standard input to a Weir topic, once, even across a restart of the server.

docs/subscribing.md says how to generate the weir.v1 modules that it imports.
"""

import argparse
import itertools
import queue
import sys
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator

import grpc
from weir.v1 import publish_pb2, publish_pb2_grpc

BATCH_MESSAGES = 500
GIVE_UP_SECONDS = 300


def batches(lines: Iterable[bytes]) -> Iterator[publish_pb2.PublishBatch]:
    payloads = filter(None, (line.strip() for line in lines))
    sequence = 0
    while messages := [publish_pb2.Message(payload=payload) for payload in itertools.islice(payloads, BATCH_MESSAGES)]:
        yield publish_pb2.PublishBatch(first_sequence=sequence, messages=messages)
        sequence += len(messages)


class Publisher:
    def __init__(self, channel: grpc.Channel, topic: str, key_path: str) -> None:
        self.stub = publish_pb2_grpc.PublisherServiceStub(channel)
        self.open = publish_pb2.OpenPublish(topic=topic, producer_id=str(uuid.uuid4()), key_path=key_path)
        self.unacknowledged: deque[publish_pb2.PublishBatch] = deque()
        self.last_progress = time.monotonic()
        self.published = 0
        self.rejected = 0

    def publish(self, source: Iterator[publish_pb2.PublishBatch]) -> None:
        while True:
            try:
                return self.run_stream(source)
            except grpc.RpcError as error:
                if (
                    error.code() != grpc.StatusCode.UNAVAILABLE
                    or time.monotonic() - self.last_progress > GIVE_UP_SECONDS
                ):
                    raise
                print(f"retrying: {error.details()}", file=sys.stderr)
                time.sleep(1)

    def run_stream(self, source: Iterator[publish_pb2.PublishBatch]) -> None:
        requests: queue.SimpleQueue[publish_pb2.PublishRequest | None] = queue.SimpleQueue()
        requests.put(publish_pb2.PublishRequest(open=self.open))
        responses = self.stub.Publish(iter(requests.get, None))
        try:
            window = next(responses).opened.window
            # What the last stream left with no ack goes first, unchanged, so the server knows it for a resend.
            for batch in self.unacknowledged:
                requests.put(publish_pb2.PublishRequest(batch=batch))
            while True:
                for batch in itertools.islice(source, window - len(self.unacknowledged)):
                    self.unacknowledged.append(batch)
                    requests.put(publish_pb2.PublishRequest(batch=batch))
                    self.last_progress = time.monotonic()
                if not self.unacknowledged:
                    return
                self.count(next(responses).ack)
        finally:
            requests.put(None)

    def count(self, ack: publish_pb2.PublishAck) -> None:
        for rejection in ack.rejections:
            number = ack.first_sequence + rejection.index + 1
            print(": ".join(filter(None, [f"message {number}", rejection.field, rejection.reason])), file=sys.stderr)
        self.published += len(self.unacknowledged.popleft().messages) - len(ack.rejections)
        self.rejected += len(ack.rejections)
        self.last_progress = time.monotonic()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topic")
    parser.add_argument("--key", default="", help="the JSONPath of each message's key")
    parser.add_argument("--server", default="127.0.0.1:16777")
    arguments = parser.parse_args()
    with grpc.insecure_channel(arguments.server) as channel:
        publisher = Publisher(channel, arguments.topic, arguments.key)
        try:
            publisher.publish(batches(sys.stdin.buffer))
        except grpc.RpcError as error:
            sys.exit(error.details())
    print(f"{publisher.published} published, {publisher.rejected} rejected")
    return 1 if publisher.rejected else 0


if __name__ == "__main__":
    sys.exit(main())
