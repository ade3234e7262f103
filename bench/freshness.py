#!/usr/bin/env python3
"""Feeds a job that commits every 2 s, and counts the files that its tables are made of, and all the lake's objects.

The topic `fresh` gets 40 events a second, and deletes replaced files and history. The topic `decayed` gets 1,000 a
second and is never merged: bench/scans.py takes it from there. docs/performance.md gives the method.
"""

import argparse
import json
import random
import subprocess
import time
import urllib.request
from collections import Counter
from datetime import datetime, timedelta, timezone
from pathlib import Path

import clicks
from harness import weir
from harness.workspace import ENGINES, ROOT

LATE_SHARE = 0.03
LATE_DAYS = 7
RATES = {"fresh": 40, "decayed": 1000}
TODAY = datetime(2026, 3, 1, 10, tzinfo=timezone.utc)
TABLES = ("raw", "views/events/v1", "views/purchases/v1")
SECOND_VIEW = """      purchases:
        columns: [{name: ts, type: timestamp}, {name: action, type: string}, {name: amount, type: "decimal(10,2)"}]
        where: action != 'view'
        partition_by: [day(ts)]
"""
PLAN = """
import sys
from pyiceberg.catalog.rest import RestCatalog
table = RestCatalog("weir", uri=sys.argv[1]).load_table("fresh.events")
minutes = (table.snapshots()[-1].timestamp_ms - table.snapshots()[0].timestamp_ms) / 60000
files = len(list(table.scan(row_filter="ts >= '2026-03-01T00:00:00+00:00'").plan_files()))
print(f"PyIceberg plans {files} files for the current day; {len(table.snapshots())} snapshots span {minutes:.0f} min")
"""


def config() -> str:
    head, topic = weir.CONFIG.split("  clicks:\n")
    fresh = "  fresh:\n    retention: {replaced: 1m, history: 5m}\n"
    return head + fresh + topic + SECOND_VIEW + "  decayed:\n    compaction: off\n" + topic + SECOND_VIEW


def publish(address: str, topic: str, rng: random.Random, seconds: float) -> None:
    lines = []
    for _ in range(RATES[topic]):
        late = timedelta(days=1 + rng.randrange(LATE_DAYS)) if rng.random() < LATE_SHARE else timedelta()
        lines.append(
            json.dumps({**clicks.event(rng, 0, 1), "ts": (TODAY + timedelta(seconds=seconds) - late).isoformat()})
        )
    urllib.request.urlopen(f"http://{address}/v1/topics/{topic}/messages", "\n".join(lines).encode()).close()


class LiveFiles:
    """Follows a topic's manifests, as the Flink catalog does."""

    def __init__(self, topic: Path) -> None:
        self.topic = topic
        self.commit = 0
        self.paths: set[str] = set()
        self.most: Counter[str] = Counter()
        self.rows: Counter[str] = Counter()
        self.generation = 0

    def follow(self) -> None:
        while (file := self.topic / f"commits/{self.commit + 1:020}.json").exists():
            manifest = json.loads(file.read_text())
            self.commit += 1
            for artifact in (artifact for segment in manifest["segments"] for artifact in segment["artifacts"]):
                self.paths.add(artifact["path"])
                self.rows["first"] += artifact["rows"]
            for merged in manifest["merged"]:
                self.paths = self.paths.difference(merged["replaces"]) | {merged["path"]}
                self.rows["merged"] += merged["rows"]
                self.generation = max(self.generation, merged["generation"])
            self.most |= self.today()

    def today(self) -> Counter[str]:
        current = (path.removeprefix("merged/") for path in self.paths if "raw/" in path or "=2026-03-01/" in path)
        return Counter(table for path in current for table in TABLES if path.startswith(table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new folder, which is kept")
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--build", type=Path, default=ROOT, help="a built Weir")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir()
    rng = random.Random(1)
    live = LiveFiles(folder / "lake/topics/fresh")
    print("| Minute | Commits | Most files of the current day so far: raw, view, view | Objects of the topic |")
    print("|---|---|---|---|")
    with weir.run(folder, config(), build=options.build) as server:
        started = time.monotonic()
        for second in range(1, 60 * options.minutes + 1):
            time.sleep(max(0, started + second - time.monotonic()))
            for topic in RATES:
                publish(server.http, topic, rng, second)
            live.follow()
            if second % 180 == 0:
                objects = sum(path.is_file() for path in folder.glob("lake/**/topics/fresh/**/*"))
                most = ", ".join(str(live.most[table]) for table in TABLES)
                print(f"| {second // 60} | {live.commit:,} | {most} | {objects:,} |", flush=True)
        print(f"At the end: {dict(live.today())}. A row was written {live.rows.total() / live.rows['first']:.1f} times")
        print(f"on average, and {1 + live.generation} times at most.", flush=True)
        subprocess.run([ENGINES / "pyiceberg/bin/python", "-c", PLAN, f"http://{server.http}/iceberg"], check=True)
    weir.command(folder, "verify", build=options.build)


if __name__ == "__main__":
    main()
