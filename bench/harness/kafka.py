"""Runs one Kafka broker that, like Weir, fsyncs before each ack."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.load import Server
from harness.processes import await_port, free_port, running
from harness.workspace import Workspace, java

# Those of Kafka's own start script.
JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35")
CLUSTER_ID = "d2Vpci1iZW5jaC1rYWZrYQ"


@dataclass(frozen=True)
class Settings:
    partitions: int
    linger_ms: int
    in_flight: int = 5
    compression: str = "none"

    def topic(self) -> str:
        return f"clicks-in-{self.partitions}"

    def producer(self) -> dict[str, int | str]:
        return {
            # With an fsync for each batch, the default of 16 KiB cannot keep up with even 10,000 events a second.
            "batch.size": 1_000_000,
            "buffer.memory": 128 << 20,
            "send.buffer.bytes": -1,
            "linger.ms": self.linger_ms,
            "max.in.flight.requests.per.connection": self.in_flight,
            "compression.type": self.compression,
        }

    def options(self) -> list[str]:
        topic = ["--kafka", f"--topics={self.topic()}", f"--partitions={self.partitions}"]
        return topic + [f"--producer={key}={value}" for key, value in self.producer().items()]

    def label(self) -> str:
        partitions = "1 partition" if self.partitions == 1 else f"{self.partitions} partitions"
        compression = "" if self.compression == "none" else f", {self.compression}"
        return f"{partitions}, linger {self.linger_ms} ms, {self.in_flight} in flight{compression}"

    def __str__(self) -> str:
        return f"Kafka, {self.label()}"


# Which is best depends on the disk, so each run tries them all.
FOR_THROUGHPUT = (Settings(4, 100), Settings(1, 100), Settings(1, 5), Settings(1, 100, compression="lz4"))
# The broker fsyncs the partitions of a request one after another, so one partition is quickest.
FOR_LATENCY = (Settings(1, 0, in_flight=1), Settings(1, 0, in_flight=2), Settings(1, 1, in_flight=1))


@contextmanager
def broker(workspace: Workspace) -> Iterator[Server]:
    with workspace.folder() as folder:
        port, controller = free_port(), free_port()
        settings = folder / "kafka.properties"
        settings.write_text(f"""\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
log.dirs={folder / "kafka"}
log.flush.interval.messages=1
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
socket.receive.buffer.bytes=-1
""")
        storage = java("kafka.tools.StorageTool", "format", "--cluster-id", CLUSTER_ID, "--config", settings)
        subprocess.run(storage, check=True, stdout=subprocess.DEVNULL)
        with running(java(*JVM, "kafka.Kafka", settings), stdout=sys.stderr) as process:
            await_port(port, process)
            yield Server(process.pid, f"127.0.0.1:{port}")
