"""Latency under an open-loop load, in milliseconds."""

import os
import signal
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness import kafka, load, weir
from harness.cluster import Cluster, started
from harness.figures import Figure
from harness.slow_link import slow_link
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import Workspace

RATE = 10_000
TURN_SECONDS = 6
WARM_UP_SECONDS = 24
BEHIND_MILLIS = 250
LONE = "One PUT: the p50 of lone messages"


def fell_behind(reading: Reading) -> bool:
    return max(reading["ack_max"], reading["delivery_max"]) > BEHIND_MILLIS


def beside_kafka(workspace: Workspace) -> Iterator[Figure]:
    ours, broker = weir.warm(workspace), workspace.shared(kafka.broker)

    def turn(server: load.Server, *options: str, seconds: float = TURN_SECONDS) -> Reading:
        return load.pace(workspace, server, RATE, seconds, "--subscribe", *options)

    # Small batches take other paths than large ones. The trials are the rest of Kafka's warm-up.
    half = WARM_UP_SECONDS / 2
    take("warm-up of Kafka", partial(turn, broker, *kafka.FOR_LATENCY[0].options(), seconds=half))
    trials = {
        settings: take(f"trial of {settings}", partial(turn, broker, *settings.options(), seconds=3))
        for settings in kafka.FOR_LATENCY
    }
    best = min(trials, key=lambda settings: (fell_behind(trials[settings]), trials[settings]["ack_p50"]))
    take("warm-up of Weir", partial(turn, ours.server, seconds=WARM_UP_SECONDS))
    sides = {WEIR: partial(turn, ours.server), str(best): partial(turn, broker, *best.options())}
    rounds = in_turns(workspace.size.rounds, sides, fell_behind)
    ours.require_complete()
    for name, key in (
        ("Ack at 10,000/s, p50 ms", "ack_p50"),
        ("Ack at 10,000/s, p99 ms", "ack_p99"),
        ("Publish to subscriber, p50 ms", "delivery_p50"),
        ("Publish to subscriber, p99 ms", "delivery_p99"),
        ("Server's cores at 10,000/s with a subscriber", "cores"),
    ):
        yield rounds.figure(name, key, str(best))


def on_s3(workspace: Workspace) -> Iterator[Figure]:
    names = [f"clicks{index}" for index in range(100)]
    requests: list[bytes] = []
    with workspace.folder() as folder:
        cluster = Cluster(folder)
        with started(cluster, "minio"), slow_link(cluster.s3_port, 0.05, requests.append) as port:
            lake = "".join((cluster.folder / "weir.yaml").read_text().splitlines(keepends=True)[:2])
            config = weir.with_topics(weir.with_commit_interval(3600).replace("lake: ./lake\n", lake), names)
            with weir.run(folder, config.replace(f":{cluster.s3_port}", f":{port}")) as server:

                def turn(topics: int, rate: int = RATE, seconds: float = TURN_SECONDS) -> Reading:
                    requests.clear()
                    options = ("--no-commit", "--topics=" + ",".join(names[:topics]))
                    reading = load.pace(workspace, server, rate, seconds, *options)
                    puts = sum(line.startswith(b"PUT") and b"/_weir/log/" in line for line in requests)
                    return {**reading, "puts": puts / (seconds + 1)}

                take("warm-up", partial(turn, 1, seconds=WARM_UP_SECONDS))
                take("warm-up of 100 topics", partial(turn, 100))
                sides = {WEIR: partial(turn, 1), "many": partial(turn, 100), LONE: partial(turn, 1, 10)}
                rounds = in_turns(workspace.size.few_rounds, sides)
                os.kill(server.pid, signal.SIGKILL)
            (folder / "weir.yaml").write_text(config)
            weir.command(folder, "verify")
    median = rounds.figure("Ack at 10,000/s on S3 with 50 ms added, p50 ms", "ack_p50", LONE)
    if min(median.ours) < 50:
        raise RuntimeError("acks came sooner than the proxy's delay allows")
    yield median
    yield replace(median, name="The same, p99 ms", ours=rounds.figure("", "ack_p99").ours)
    yield replace(
        rounds.figure("The log's PUTs a second, for 100 topics", "puts", WEIR, "many"), peer="Weir, one topic"
    )
