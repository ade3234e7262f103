"""Prints a Weir topic's messages as a member of a group, and acknowledges each once it is printed.

docs/subscribing.md says how to generate the weir.v1 modules that it imports.
"""

import argparse
import queue
import sys
import time

import grpc
from weir.v1 import subscribe_pb2, subscribe_pb2_grpc

MAX_RESPONSE_BYTES = 16 << 20


def handle(delivery: subscribe_pb2.Delivery) -> None:
    sys.stdout.buffer.write(delivery.payload + b"\n")


class Consumer:
    def __init__(self, channel: grpc.Channel, topic: str, group: str, limit: int) -> None:
        self.stub = subscribe_pb2_grpc.SubscriberServiceStub(channel)
        start = subscribe_pb2.Start(edge=subscribe_pb2.EDGE_EARLIEST)
        self.open = subscribe_pb2.OpenSubscribe(topic=topic, group=group, start=start, sequential=True)
        self.wanted = limit

    def consume(self) -> None:
        while self.wanted > 0:
            try:
                self.run_stream()
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                print(f"retrying: {error.details()}", file=sys.stderr)
                time.sleep(1)

    def run_stream(self) -> None:
        requests: queue.SimpleQueue[subscribe_pb2.SubscribeRequest | None] = queue.SimpleQueue()
        requests.put(subscribe_pb2.SubscribeRequest(open=self.open))
        try:
            for response in self.stub.Subscribe(iter(requests.get, None)):
                if response.HasField("lost"):
                    lost = response.lost
                    print(f"lost {lost.partition}:{lost.first_offset} to {lost.last_offset}", file=sys.stderr)
                if deliveries := response.batch.deliveries[: self.wanted]:
                    for delivery in deliveries:
                        handle(delivery)
                    sys.stdout.flush()
                    ack = subscribe_pb2.SubscribeAck(ids=[delivery.id for delivery in deliveries])
                    requests.put(subscribe_pb2.SubscribeRequest(ack=ack))
                    self.wanted -= len(deliveries)
                    if self.wanted == 0:
                        # Half-close, and read on: the stream ends once the server has saved the position.
                        requests.put(None)
        finally:
            requests.put(None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topic")
    parser.add_argument("group")
    parser.add_argument("--max", type=int, default=sys.maxsize, help="end after this many messages")
    parser.add_argument("--server", default="127.0.0.1:16777")
    arguments = parser.parse_args()
    options = [("grpc.max_receive_message_length", MAX_RESPONSE_BYTES)]
    with grpc.insecure_channel(arguments.server, options) as channel:
        try:
            Consumer(channel, arguments.topic, arguments.group, arguments.max).consume()
        except grpc.RpcError as error:
            sys.exit(error.details())


if __name__ == "__main__":
    main()
