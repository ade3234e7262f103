"""What a long history costs. To commit 100,000 times would take days, so the manifests are written here."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from harness import weir
from harness.figures import Figure
from harness.turns import WEIR, Reading, in_turns
from harness.workspace import Workspace

SHORT, LONG = 1000, 100_000
AFTER_SHORT = f"After {SHORT:,} commits"
FAN_IN = 18
TIME = "2026-03-01T10:00:00.000Z"
# The listed files do not exist, and nothing that is measured opens one.
CONFIG = "lake: ./lake\ncompaction: off\ntopics: {t: {partitions: 1, views: {v: {columns: [{name: n, type: long}]}}}}\n"
TABLES: dict[str, dict[str, Any]] = {
    "segments/0/seg-{}.wal.zst": {"kind": "segment"},
    "raw/dt=2026-03-01/0-{}.parquet": {"kind": "raw"},
    "views/v/v1/0-{}.parquet": {"kind": "view", "view": "v", "version": 1},
}


def file(table: str, first: int, last: int) -> dict[str, Any]:
    path = ("merged/" if last > first else "") + table.format(f"{first:020}-{last:020}")
    return {**TABLES[table], "path": path, "rows": last - first + 1, "bytes": 1000, "sha256": "0" * 64}


def manifest(commit: int) -> dict[str, Any]:
    """It has one message, and the merges that are due. Every first file is kept, as by default."""
    last, merged, retired, size = commit - 1, [], [], FAN_IN
    while commit % size == 0:
        starts = range(commit - size, commit, size // FAN_IN)
        for table in TABLES:
            inputs = [file(table, start, start + starts.step - 1)["path"] for start in starts]
            offsets = [{"partition": 0, "first_offset": commit - size, "last_offset": last}]
            times = {"ingested_from": TIME, "ingested_until": TIME, "generation": 1}
            merged.append({**file(table, commit - size, last), "replaces": inputs, "offsets": offsets, **times})
            retired += inputs if size > FAN_IN else []
        size *= FAN_IN
    counts = {"v": {"version": 1, "kept": 1, "filtered": 0, "rejected": 0, "failed": 0}}
    segment = {"partition": 0, "first_offset": last, "last_offset": last, "messages": 1, "views": counts}
    return {
        **{"format": 1, "topic": "t", "commit": commit, "committed_at": TIME, "next_offsets": [commit]},
        "segments": [{**segment, "artifacts": [file(table, last, last) for table in TABLES]}],
        **{"backfilled": [], "removed": [], "merged": merged, "removed_merged": retired},
    }


def make_lake(folder: Path, commits: int) -> None:
    """A job then summarises it, as it does a lake of the first release."""
    with weir.run(folder, CONFIG) as server:
        weir.command(folder, "subscribe", "t", "--max", "0", "--server", server.address)
    manifests, decisions = folder / "lake/topics/t/commits", folder / "lake/_weir/topics/t/decisions"
    manifests.mkdir(parents=True)
    claim = json.loads(max(decisions.iterdir()).read_text())
    for commit in range(1, commits + 1):
        (manifests / f"{commit:020}.json").write_text(json.dumps(manifest(commit)))
        (decisions / f"{commit:020}.json").write_text("")
    del claim["crc32c"]
    logs = [{**claim["logs"][-1], "messages": commits}]
    claim.update(
        number=commits, commit=commits, next_offsets=[commits], mark={**claim["mark"], "messages": commits}, logs=logs
    )
    (decisions / f"{commits:020}.json").write_text(json.dumps(claim))
    with weir.run(folder, CONFIG) as server:
        weir.command(folder, "subscribe", "t", "--max", "0", "--server", server.address)
        while not any(int(path.stem) >= commits - 100 for path in folder.glob("lake/topics/t/summaries/*.json")):
            time.sleep(1)


def turn(folder: Path) -> Reading:
    began = time.monotonic()
    with weir.run(folder, CONFIG) as server:
        weir.command(folder, "subscribe", "t", "--from", "earliest", "--max", "0", "--server", server.address)
        start = time.monotonic() - began
    return {
        "start": start,
        "status": weir.command(folder, "status", "-c", "weir.yaml"),
        "plan": weir.command(folder, "sql", "EXPLAIN SELECT n FROM t.v"),
    }


def history(workspace: Workspace) -> Iterator[Figure]:
    with ExitStack() as folders:
        long, short = (folders.enter_context(workspace.folder()) for _ in range(2))
        make_lake(long, round(LONG * workspace.size.time_scale))
        make_lake(short, SHORT)
        rounds = in_turns(workspace.size.few_rounds, {WEIR: partial(turn, long), AFTER_SHORT: partial(turn, short)})
    yield rounds.figure(
        f"After {LONG:,} commits: seconds from `run` until a subscriber has its place", "start", AFTER_SHORT
    )
    yield rounds.figure(f"After {LONG:,} commits: CPU s of `status` from the lake", "status", AFTER_SHORT)
    yield rounds.figure(f"After {LONG:,} commits: CPU s of planning a query", "plan", AFTER_SHORT)
