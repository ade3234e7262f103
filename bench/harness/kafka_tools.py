"""Kafka's own perf tools against Weir's Kafka port and against Kafka, each side with its best settings."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from harness import kafka, weir
from harness.figures import Figure
from harness.kafka import Settings
from harness.load import Server
from harness.processes import cpu_seconds, free_port, java_tool
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import ENGINES, Workspace

RATE = 10_000
ACK_SECONDS = 8
PAYLOADS = 200_000
CONFIG = """\
lake: ./lake
listen: {grpc: 0, http: 0, kafka: %d}
commit_interval: 5s
compaction: off
topics:
  clicks-in-1: {format: bytes, partitions: 1, outputs: [segments]}
  clicks-in-4: {format: bytes, partitions: 4, outputs: [segments]}
"""


def tool(name: str, address: str, *options: str | int | Path) -> str:
    command = [java_tool("java"), "-Xmx1g", "-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
    command += ["-cp", f"{ENGINES}/kafka/libs/*", f"org.apache.kafka.tools.{name}", "--bootstrap-server", address]
    return subprocess.check_output([*command, *map(str, options)], text=True)


@dataclass
class Side:
    server: Server
    payloads: Path
    # Returns once all that was sent is in the side's outputs.
    settle: Callable[[int], None]

    def produce(self, settings: Settings, records: int, rate: int = -1, warm_up: int = 0) -> Reading:
        before = cpu_seconds(self.server.pid)
        options = ["--topic", settings.topic(), "--num-records", records + warm_up, "--throughput", rate]
        options += ["--payload-file", self.payloads, "--warmup-records", warm_up, "--command-property"]
        options += [f"{key}={value}" for key, value in settings.producer().items()]
        last = tool("ProducerPerformance", self.server.address, *options).strip().splitlines()[-1]
        sent, per_second, _, mean, _, median, _, _, _, p99 = map(float, re.findall(r"\d[\d.]*", last)[:10])
        if sent != records:
            raise RuntimeError(f"{records} records were sent, and the tool says: {last}")
        self.server.messages += records + warm_up
        self.settle(self.server.messages)
        cpu = (cpu_seconds(self.server.pid) - before) / (records + warm_up) * 1e6
        return {"rate": per_second, "mean": mean, "p50": median, "p99": p99, "cpu": cpu}

    def consume(self, settings: Settings, records: int, fetch_bytes: int) -> Reading:
        """By the tool's time for fetching, which leaves out the wait to join a group."""
        options = ["--topic", settings.topic(), "--num-records", records, "--group", f"perf-{time.monotonic_ns()}"]
        report = tool("ConsumerPerformance", self.server.address, *options, "--fetch-size", fetch_bytes)
        cells = report.strip().splitlines()[-1].split(", ")
        if int(cells[4]) < records:
            raise RuntimeError(f"{records} records should have been read, and the tool says: {report}")
        return {"rate": float(cells[9])}


def await_segments(folder: Path, expected: int) -> None:
    for _ in range(600):
        manifests = [json.loads(path.read_text()) for path in folder.glob("lake/topics/*/commits/*.json")]
        if sum(segment["messages"] for manifest in manifests for segment in manifest["segments"]) == expected:
            return
        time.sleep(0.2)
    raise RuntimeError(f"the segments should have exactly {expected} messages")


def best_of(name: str, choices: Sequence[Settings], turn: Callable[[Settings], Reading], key: str) -> Settings:
    trials = {settings: take(f"trial of {name}, {settings.label()}", partial(turn, settings)) for settings in choices}
    return (max if key == "rate" else min)(trials, key=lambda settings: trials[settings][key])


def beside_kafka(workspace: Workspace) -> Iterator[Figure]:
    port = free_port()
    with workspace.folder() as folder, weir.run(folder, CONFIG % port) as server, kafka.broker(workspace) as broker:
        payloads = folder / "payloads"
        with workspace.events.open() as events:
            payloads.write_text("".join(islice(events, PAYLOADS)))
        for partitions in (1, 4):
            tool(
                "TopicCommand",
                broker.address,
                "--create",
                "--topic",
                f"clicks-in-{partitions}",
                "--partitions",
                partitions,
            )
        sides = {
            WEIR: Side(Server(server.pid, f"127.0.0.1:{port}"), payloads, partial(await_segments, folder)),
            "Kafka": Side(broker, payloads, lambda sent: None),
        }
        yield from throughput(workspace, sides)
        yield from acks(workspace, sides)


def throughput(workspace: Workspace, sides: dict[str, Side]) -> Iterator[Figure]:
    records = 3 * workspace.size.events
    best, fetches = {}, {}
    for name, side in sides.items():
        take(f"warm-up of {name}", partial(side.produce, kafka.FOR_THROUGHPUT[-1], records))
        best[name] = best_of(name, kafka.FOR_THROUGHPUT, partial(side.produce, records=records), "rate")
    turns = {name: partial(side.produce, best[name], records) for name, side in sides.items()}
    rounds = in_turns(workspace.size.few_rounds, turns)
    chosen = f"Weir: {best[WEIR].label()}. Kafka: {best['Kafka'].label()}"
    yield rounds.figure(f"`kafka-producer-perf-test`, records a second ({chosen})", "rate", "Kafka")
    yield rounds.figure("Server's CPU s per million at that rate, until they are in segments", "cpu", "Kafka")
    for name, side in sides.items():
        read = partial(side.consume, best[name], records)
        trials = {size: take(f"trial of {name}, {size} bytes", partial(read, size)) for size in (1 << 20, 8 << 20)}
        fetches[name] = partial(read, max(trials, key=lambda size: trials[size]["rate"]))
    rounds = in_turns(workspace.size.few_rounds, fetches)
    yield rounds.figure("`kafka-consumer-perf-test`, records a second", "rate", "Kafka")


def acks(workspace: Workspace, sides: dict[str, Side]) -> Iterator[Figure]:
    records = int(RATE * ACK_SECONDS * workspace.size.time_scale)
    turns, chosen = {}, []
    for name, side in sides.items():
        turn = partial(side.produce, records=records, rate=RATE, warm_up=records)
        take(f"warm-up of {name}", partial(turn, kafka.FOR_LATENCY[0]))
        best = best_of(name, (*kafka.FOR_LATENCY, Settings(1, 0)), turn, "mean")
        turns[name] = partial(turn, best)
        chosen.append(f"{name}: {best.label()}")
    rounds = in_turns(workspace.size.few_rounds, turns)
    yield rounds.figure(f"`kafka-producer-perf-test` at 10,000/s, mean ack ms ({'. '.join(chosen)})", "mean", "Kafka")
    yield rounds.figure("The same, p50 in whole ms", "p50", "Kafka")
    yield rounds.figure("The same, p99 in whole ms", "p99", "Kafka")
