"""Reads a topic's files without Weir, and compares them with what was acknowledged."""

import csv
import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.campaign import Failure
from harness.numbered import Row, note
from harness.workspace import DUCKDB, parquet


def raw_rows(topic: Path) -> list[Row]:
    columns = "decode(_key), decode(payload) ->> 'sequence', decode(payload) ->> 'note'"
    return _rows(topic / "raw", columns)


def view_rows(topic: Path, view: str) -> list[Row]:
    return _rows(topic / "views" / view, "key, sequence, note")


def _rows(table: Path, columns: str) -> list[Row]:
    """By a glob and not by the manifests, so that a stray file counts."""
    query = f"SELECT _partition, _offset, {columns} FROM {parquet(table / '**/*.parquet')} ORDER BY 1, 2"
    done = subprocess.run([DUCKDB, "-csv", "-noheader", "-c", query], capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"DuckDB cannot read {table}: {done.stderr.strip()}")
    return [Row(int(p), int(o), key, int(n), text) for p, o, key, n, text in csv.reader(done.stdout.splitlines())]


def audit(rows: Sequence[Row], acknowledged: Counter[str], raw: Iterable[Row]) -> dict[str, int]:
    """Counts each kind of fault in rows that are in their reader's order. `raw` gives each message's place."""
    copies = Counter((row.key, row.sequence) for row in rows)
    offsets: defaultdict[int, set[int]] = defaultdict(set)
    latest: dict[str, Row] = {}
    reordered = 0
    for row in rows:
        offsets[row.partition].add(row.offset)
        before = latest.get(row.key, row)
        reordered += row.sequence < before.sequence or row.partition != before.partition
        latest[row.key] = row
    return {
        "lost": sum((key, n) not in copies for key, count in acknowledged.items() for n in range(count)),
        "doubled": len(rows) - len(copies),
        "reordered": reordered,
        "offset gaps": sum(max(each) + 1 - len(each) for each in offsets.values()),
        "offsets reused": len(rows) - sum(map(len, offsets.values())),
        "never sent": sum(r.sequence >= acknowledged[r.key] or r.note != note(r.key, r.sequence) for r in rows),
        "unlike raw": len(set(rows).difference(raw)),
    }


def manifest_rows(topic: Path) -> Counter[str]:
    """The rows that were committed to each kind of output, those that retention has removed included."""
    rows: Counter[str] = Counter()
    for manifest in topic.glob("commits/*.json"):
        for segment in json.loads(manifest.read_text())["segments"]:
            for artifact in segment["artifacts"]:
                rows[artifact["kind"]] += artifact["rows"]
    return rows
