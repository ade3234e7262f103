"""Latency under an open-loop load, in milliseconds."""

from collections.abc import Iterator

from harness import kafka, weir
from harness.cluster import Cluster, started
from harness.figures import Figure
from harness.slow_link import slow_link
from harness.workspace import Workspace

RATE = 10_000
WARM_UP = 40 * RATE
MESSAGES = 40 * RATE
PACED = (f"--rate={RATE}", f"--warm-up={WARM_UP}")


def beside_kafka(workspace: Workspace) -> Iterator[Figure]:
    with workspace.folder() as folder:
        with weir.run(folder) as server:
            ours = workspace.load(server, MESSAGES, *PACED, "--subscribe")
        weir.require_complete(folder, WARM_UP + MESSAGES)
    # Kafka at its quickest. It fsyncs each partition of each request in turn, and by default waits 5 ms to send.
    quickest = ("--producer=linger.ms=0", "--producer=max.in.flight.requests.per.connection=1")
    with workspace.folder() as folder, kafka.run(folder, partitions=1) as server:
        theirs = workspace.load(server, MESSAGES, *PACED, "--subscribe", *quickest)
    for name, key, at_most in (
        ("Ack at 10,000/s, p50 ms", "ack_p50", 1),
        ("Ack at 10,000/s, p99 ms", "ack_p99", 2),
        ("Publish to subscriber, p50 ms", "delivery_p50", None),
        ("Publish to subscriber, p99 ms", "delivery_p99", 3),
        ("Server's cores at 10,000/s with a subscriber", "cores", None),
    ):
        yield Figure(name, ours[key], ("Kafka", theirs[key]), at_most)


def on_s3(workspace: Workspace) -> Iterator[Figure]:
    with workspace.folder() as folder:
        cluster = Cluster(folder)
        with started(cluster, "minio"), slow_link(cluster.s3_port, 0.05) as port:
            lake = "".join((cluster.folder / "weir.yaml").read_text().splitlines(keepends=True)[:2])
            config = weir.CONFIG.replace("lake: ./lake\n", lake)
            with weir.run(folder, config.replace(f":{cluster.s3_port}", f":{port}")) as server:
                figures = workspace.load(server, MESSAGES, *PACED)
            (folder / "weir.yaml").write_text(config)
            weir.command(folder, "verify")
    if figures["ack_p50"] < 50:
        raise SystemExit("acks came sooner than the proxy's delay allows")
    yield Figure("Ack on S3 with 50 ms added, p50 ms", figures["ack_p50"], at_most=100)
    yield Figure("Ack on S3 with 50 ms added, p99 ms", figures["ack_p99"], at_most=250)
