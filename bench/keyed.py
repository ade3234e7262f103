#!/usr/bin/env python3
"""Measures a keyed table beside a plain one: its CPU, commits, scans and index, and then an erasure.

docs/performance.md gives the method. It needs a built Weir, `bench/run.py --prepare`, and about 25 GB of disk.
"""

import argparse
import json
import random
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import trino, weir
from harness.figures import HEADING, Figure
from harness.load import Server
from harness.processes import cpu_seconds
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import BENCH

PLAIN = "No `unique`"
KEYED_CONFIG = weir.CONFIG + "        unique: {by: [id]}\n"
ID = b'{"id":"'
RESENT_ONE_IN = 50
SMALL_COMMITS = 8
SMALL_COMMIT_ROWS = 1000
ERASED_KEY = "150000"
COLUMNS = ("id", "ts", "user_id", "country", "action", "page", "os", "mobile", "amount", "latency_ms", "score")


class Events:
    """The benchmark's events again and again. Each generation of them has ids of its own."""

    def __init__(self, file: Path) -> None:
        self.lines = [line.removeprefix(ID) for line in file.read_bytes().splitlines(keepends=True)]
        self.generations = 0
        self.random = random.Random(1)

    def new(self) -> bytes:
        self.generations += 1
        prefix = b"%s%02x" % (ID, self.generations)
        return prefix + prefix.join(self.lines) + self.again(len(self.lines) // RESENT_ONE_IN)

    def again(self, count: int) -> bytes:
        """Chosen evenly among all so far."""
        return b"".join(
            b"%s%02x%s" % (ID, self.random.randint(1, self.generations), line)
            for line in self.random.choices(self.lines, k=count)
        )


def view_of(server: Server) -> dict[str, Any]:
    with urllib.request.urlopen(f"http://{server.http}/v1/status") as answer:
        views = json.load(answer)["topics"][0]["views"]
    return views[0] if views else {}


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.25)


def wait_until_idle(server: Server) -> None:
    """So that a turn pays for its own merges, and the other side's turn has the machine."""
    while True:
        before = cpu_seconds(server.pid)
        time.sleep(1.2)
        if cpu_seconds(server.pid) - before < 0.15:
            return


def publish(folder: Path, server: Server, file: Path) -> Reading:
    before = cpu_seconds(server.pid)
    weir.command(folder, "publish", "clicks", str(file), "--wait", "--server", server.address)
    wait_until_idle(server)
    return {"cpu": (cpu_seconds(server.pid) - before) * 1e6 / file.read_bytes().count(b"\n")}


def small_commits(server: Server, events: Events) -> Reading:
    bodies = [events.again(SMALL_COMMIT_ROWS) for _ in range(SMALL_COMMITS)]
    before = cpu_seconds(server.pid)
    for body in bodies:
        urllib.request.urlopen(f"http://{server.http}/v1/topics/clicks/messages", body).close()
        time.sleep(2)
    wait_until_idle(server)
    return {"cpu": (cpu_seconds(server.pid) - before) * 1000 / SMALL_COMMITS}


def fill(work: Path, servers: dict[str, Server], events: Events, millions: int) -> None:
    file = work / "events.ndjson"
    spent = dict.fromkeys(servers, 0.0)
    for million in range(1, millions + 1):
        file.write_bytes(events.new())
        for side, server in servers.items():
            spent[side] += take(side, partial(publish, work, server, file))["cpu"] / millions
        if million in (2, millions):
            turns = {side: partial(small_commits, server, events) for side, server in servers.items()}
            take("warm-up", turns[WEIR])
            name = f"CPU ms for a commit of {SMALL_COMMIT_ROWS:,} updates, among {million} million keys"
            print(in_turns(3, turns).figure(name, "cpu", PLAIN), flush=True)
    ours, theirs = spent[WEIR], spent[PLAIN]
    print(Figure(f"CPU s per million, up to {millions} million keys", [ours], PLAIN, [theirs], ""), flush=True)

    def updates(server: Server) -> Reading:
        if server is servers[WEIR]:
            file.write_bytes(events.again(len(events.lines)))
        return publish(work, server, file)

    rounds = in_turns(3, {side: partial(updates, server) for side, server in servers.items()})
    print(rounds.figure("CPU s per million, if each is an update", "cpu", PLAIN), flush=True)


def scans(work: Path, server: Server, keys: int) -> None:
    weir.command(work, "compact", "clicks", "--server", server.address)
    with trino.started(work, server.http, "weir.clicks.events") as in_trino:

        def scan(table: str) -> Reading:
            began = time.monotonic()
            maxima = ", ".join(f"max({name})" for name in COLUMNS)
            rows = in_trino(f"SELECT count(*), {maxima} FROM weir.clicks.{table}")[0][0]
            if table == "events" and rows != keys:
                raise RuntimeError(f"the table has {rows} rows, and should have {keys}")
            return {"seconds": (time.monotonic() - began) * keys / rows}

        sides = {WEIR: partial(scan, "events"), PLAIN: partial(scan, "events_changes")}
        for side, turn in sides.items():
            take(f"warm-up of {side}", turn)
        print(in_turns(5, sides).figure("Scan in Trino after `weir compact`, s", "seconds", PLAIN), flush=True)


def erase(folder: Path, server: Server) -> None:
    topic = folder / "lake/topics/clicks"
    known = set(topic.glob("commits/*.json"))
    began = time.monotonic()
    weir.command(folder, "erase", "clicks", "--key", ERASED_KEY, "--yes", "--server", server.address)
    seconds = time.monotonic() - began
    manifests = [json.loads(file.read_text()) for file in set(topic.glob("commits/*.json")) - known]
    manifests = [manifest for manifest in manifests if "erased" in manifest]
    written = [
        (file["bytes"], {entry["partition"]})
        for each in manifests
        for entry in each["backfilled"]
        for file in entry["artifacts"]
    ] + [
        (file["bytes"], {run["partition"] for run in file["offsets"]}) for each in manifests for file in each["merged"]
    ]
    if len(set.intersection(*(partitions for _, partitions in written))) != 1:
        raise RuntimeError("a file was rewritten that has nothing of the key's partition")
    shared = [size for size, partitions in written if len(partitions) > 1]
    print(
        f"Erasing {sum(manifest['erased'] for manifest in manifests)} messages of one key took {seconds:.0f} s,"
        f" and wrote {len(written)} files of {sum(size for size, _ in written) >> 20} MiB."
        f" Of those, {len(shared)} files of {sum(shared) >> 20} MiB are merged from several partitions. The topic has"
        f" {sum(file.stat().st_size for file in topic.rglob('*') if file.is_file()) >> 20} MiB.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--millions", type=int, default=20, help="of keys, from 3; default: 20")
    millions = parser.parse_args().millions
    events = Events(BENCH / "target/clicks-1000000.ndjson")
    keys = millions * len(events.lines)
    print(HEADING)
    with tempfile.TemporaryDirectory(prefix="weir-keyed-") as name:
        keyed, plain = Path(name, "keyed"), Path(name, "plain")
        keyed.mkdir()
        plain.mkdir()
        with weir.run(keyed, KEYED_CONFIG) as ours:
            with weir.run(plain) as theirs:
                fill(Path(name), {WEIR: ours, PLAIN: theirs}, events, millions)
                erase(plain, theirs)
            scans(keyed, ours, keys)
        with weir.run(keyed, KEYED_CONFIG) as again:
            began = time.monotonic()

            def index() -> dict[str, Any]:
                return view_of(again).get("unique", {}).get("index", {})

            wait_until(lambda: (state := index()).get("keys") == keys and "rebuild_rows" not in state)
            seconds = time.monotonic() - began
            print(f"After a start, the index of {index()['bytes'] >> 20} MiB took {seconds:.0f} s to build.")


if __name__ == "__main__":
    main()
