#!/usr/bin/env python3
"""Runs `weir run` for a long time under a light, steady load, and shows whether anything grows.

It commits every second, with a view, a consumer group and a scrape of /metrics every 15 seconds. Each row of the output
is one period. It needs Linux and a JDK's jcmd. It exits 1 if heap, open files, threads or commit time rose.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.processes import cpu_seconds, java_tool

WEIR = Path(__file__).resolve().parent.parent / "bin" / "weir"
TOPIC = "soak"
REQUESTS_PER_SECOND = 5
SCRAPE_SECONDS = 15
CONFIG = """\
lake: ./lake
listen: {grpc: "127.0.0.1:0", http: "127.0.0.1:0"}
commit_interval: 1s
topics:
  soak:
    partitions: 2
    key: $.user
    views:
      amounts:
        columns:
          - {name: user, type: string}
          - {name: amount, type: long}
"""
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Period:
    minute: float
    heap_mib: float
    open_files: int
    threads: int
    commits: int
    commit_ms: float
    cores: float
    private_files: Counter[str]
    private_bytes: Counter[str]

    def __str__(self) -> str:
        return (
            f"{self.minute:6.1f} {self.heap_mib:9.1f} {self.open_files:6} {self.threads:8} {self.commits:8}"
            f" {self.commit_ms:10.1f} {self.cores:6.2f}"
            f" {self.private_files.total():12} {self.private_bytes.total() // 1024:10}"
        )


HEADING = "minute  heap MiB  files  threads  commits  commit ms  cores  _weir files  _weir KiB"


@contextmanager
def weir(folder: Path, output: int, *arguments: str) -> Iterator[subprocess.Popen[str]]:
    environment = {"WEIR_JAVA_OPTS": "-Xmx512m", **os.environ, "WEIR_LOG_DIR": str(folder / "logs")}
    with subprocess.Popen([WEIR, *arguments], cwd=folder, env=environment, stdout=output, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def get(url: str) -> str:
    with HTTP.open(url, timeout=60) as response:
        return str(response.read().decode())


def publish(http: str, first: int, count: int) -> None:
    """One message in a thousand is one that the view rejects."""
    lines = (
        json.dumps({"user": f"user-{n % 1000}", "amount": n if n % 1000 else "none", "note": "x" * 100})
        for n in range(first, first + count)
    )
    HTTP.open(f"http://{http}/v1/topics/{TOPIC}/messages", "\n".join(lines).encode(), timeout=60).close()


def metric(page: str, name: str) -> float:
    found = re.search(rf"^{name}{{.*}} (\S+)$", page, re.MULTILINE)
    return float(found[1]) if found else 0.0


def live_heap_mib(pid: int) -> float:
    """The histogram is taken after a full collection, and its last line is the total."""
    jcmd = java_tool("jcmd")
    histogram = subprocess.run([jcmd, str(pid), "GC.class_histogram"], check=True, capture_output=True, text=True)
    return int(histogram.stdout.split()[-1]) / 2**20


def private_state(lake: Path) -> tuple[Counter[str], Counter[str]]:
    """Files and bytes under _weir, by the folder that tells their kind."""
    files: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for parent, _, names in os.walk(lake / "_weir"):
        for name in names:
            path = Path(parent, name)
            parts = path.relative_to(lake / "_weir").parts
            kind = "/".join(parts[:3] if parts[0] == "topics" else parts[:1])
            try:
                sizes[kind] += path.stat().st_size
                files[kind] += 1
            except FileNotFoundError:
                pass  # A commit moved it.
    return files, sizes


def soak(folder: Path, pid: int, http: str, minutes: float, periods: int, rate: int) -> tuple[list[Period], int]:
    rows: list[Period] = []
    batch = max(1, rate // REQUESTS_PER_SECOND)
    sent = 0
    start = next_scrape = time.monotonic()
    last_time, last_cpu, last_commits, last_commit_seconds = start, cpu_seconds(pid), 0.0, 0.0
    for period in range(1, periods + 1):
        while (now := time.monotonic()) < start + period * minutes * 60 / periods:
            publish(http, sent, batch)
            sent += batch
            if now >= next_scrape:
                get(f"http://{http}/metrics")
                next_scrape = now + SCRAPE_SECONDS
            time.sleep(max(0.0, start + sent / batch / REQUESTS_PER_SECOND - time.monotonic()))
        page = get(f"http://{http}/metrics")
        commits, commit_seconds = metric(page, "weir_commit_seconds_count"), metric(page, "weir_commit_seconds_sum")
        if commits == last_commits:
            sys.exit("nothing was committed in a whole period")
        cpu = cpu_seconds(pid)
        rows.append(
            Period(
                (now - start) / 60,
                live_heap_mib(pid),
                len(os.listdir(f"/proc/{pid}/fd")),
                len(os.listdir(f"/proc/{pid}/task")),
                int(commits - last_commits),
                1000 * (commit_seconds - last_commit_seconds) / (commits - last_commits),
                (cpu - last_cpu) / (now - last_time),
                *private_state(folder / "lake"),
            )
        )
        print(rows[-1], flush=True)
        last_time, last_cpu, last_commits, last_commit_seconds = now, cpu, commits, commit_seconds
    return rows, sent


def is_flat(rows: list[Period]) -> bool:
    """Compares the middle third of the run with the last, as the first is spent warming up."""
    third = len(rows) // 3
    measures: list[tuple[str, Callable[[Period], float], float]] = [
        ("heap MiB", lambda row: row.heap_mib, 1.1),
        ("open files", lambda row: row.open_files, 1.05),
        ("threads", lambda row: row.threads, 1.2),
        ("commit ms", lambda row: row.commit_ms, 1.5),
    ]
    flat = True
    for name, measure, allowed in measures:
        before = statistics.median(map(measure, rows[third:-third]))
        after = statistics.median(map(measure, rows[-third:]))
        rose = after > before * allowed
        print(f"{name}: {before:.1f} in the middle third, {after:.1f} in the last: {'ROSE' if rose else 'flat'}")
        flat &= not rose
    return flat


def show_private_state(first: Period, last: Period) -> None:
    print(f"under _weir/, at minute {first.minute:.0f} and at minute {last.minute:.0f}:")
    for kind in sorted(first.private_files | last.private_files):
        print(
            f"  {kind:28} {first.private_files[kind]:6} -> {last.private_files[kind]:6} files"
            f" {first.private_bytes[kind]:10} -> {last.private_bytes[kind]:10} bytes"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="default: 30")
    parser.add_argument("--periods", type=int, default=15, help="rows of output, at least 3; default: 15")
    parser.add_argument("--rate", type=int, default=200, help="messages per second; default: 200")
    options = parser.parse_args()
    if options.periods < 3 or options.minutes <= 0 or options.rate <= 0:
        parser.error("--periods must be at least 3, and --minutes and --rate above 0")

    with tempfile.TemporaryDirectory(prefix="weir-soak-") as name:
        folder = Path(name)
        (folder / "weir.yaml").write_text(CONFIG)
        with weir(folder, subprocess.PIPE, "run") as server:
            assert server.stdout is not None
            ready = re.search(r"grpc (\S+), http (\S+),", server.stdout.readline())
            if not ready:
                sys.exit("weir run did not start")
            grpc, http = ready.groups()
            group = ("subscribe", TOPIC, "--group", "readers", "--from", "earliest", "--server", grpc)
            with weir(folder, subprocess.DEVNULL, *group, "--connect-timeout", "60s") as subscriber:
                print(HEADING, flush=True)
                rows, sent = soak(folder, server.pid, http, options.minutes, options.periods, options.rate)
                if subscriber.poll() is not None:
                    sys.exit("the subscriber ended before the run did")
                topic = json.loads(get(f"http://{http}/v1/status"))["topics"][0]

    stored = sum(topic["live"]["next_offsets"])
    print(f"\n{sent} messages sent, {stored} stored, {topic['committed']['commit']} commits", end="")
    print(f", group lag {topic['groups'][0]['lag']}, problems: {topic['problems'] or 'none'}")
    flat = is_flat(rows)
    show_private_state(rows[0], rows[-1])
    return 0 if flat and stored == sent and not topic["problems"] else 1


if __name__ == "__main__":
    sys.exit(main())
