"""Runs one Kafka broker that, like Weir, fsyncs before each ack."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.processes import await_port, free_port, running
from harness.workspace import Server, java

# Those of Kafka's own start script.
JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35")
CLUSTER_ID = "d2Vpci1iZW5jaC1rYWZrYQ"


@contextmanager
def run(folder: Path, partitions: int) -> Iterator[Server]:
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
num.partitions={partitions}
""")
    storage = java("kafka.tools.StorageTool", "format", "--cluster-id", CLUSTER_ID, "--config", settings)
    subprocess.run(storage, check=True, stdout=subprocess.DEVNULL)
    with running(java(*JVM, "kafka.Kafka", settings), stdout=sys.stderr) as broker:
        await_port(port, broker)
        yield Server(broker.pid, f"127.0.0.1:{port}", is_kafka=True)
