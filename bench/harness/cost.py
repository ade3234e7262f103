"""What one message costs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from harness import weir
from harness.cluster import Cluster, started
from harness.figures import Figure
from harness.processes import Command, cpu_of_command, cpu_seconds
from harness.turns import WEIR, Reading, Turn, in_turns, take
from harness.workspace import BENCH, DUCKDB, Workspace, require_rows

OTHER_BUILD = "The other build"
DUCKDB_AND_ZSTD = "DuckDB and `zstd`, offline"
FLINK_SQL = "Flink SQL, the view alone"
FLINK_COPIES = 2

# For each of Weir's outputs: its name, the command that makes it offline, and what that writes.
OFFLINE: dict[str, tuple[str, Command, str]] = {
    "segment": ("`zstd -1`", [DUCKDB.with_name("zstd"), "-q", "-1", "-f", "clicks.ndjson"], "clicks.ndjson.zst"),
    "raw": ("DuckDB", [DUCKDB, "-f", BENCH / "duckdb-raw.sql"], "duck_raw.parquet"),
    "view": ("DuckDB", [DUCKDB, "-f", BENCH / "duckdb-view.sql"], "duck_view"),
}


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def release(workspace: Workspace) -> Iterator[Figure]:
    assert workspace.other_build is not None
    workspace.shared(weir.instance)
    with weir.instance(workspace, workspace.other_build) as other:
        ours = weir.warm(workspace, other)
        rounds = in_turns(workspace.size.rounds, {WEIR: ours.publish, OTHER_BUILD: other.publish})
        other.require_complete()
    ours.require_complete()
    yield rounds.figure("CPU s per million, all outputs", "cpu", OTHER_BUILD)
    yield rounds.figure("CPU s per million, of `weir publish`", "client_cpu", OTHER_BUILD)


def cpu(workspace: Workspace) -> Iterator[Figure]:
    ours, size = weir.warm(workspace), workspace.size
    with workspace.folder() as folder:
        rounds = in_turns(size.rounds, {WEIR: ours.publish, DUCKDB_AND_ZSTD: partial(offline, folder, size.events)})
        theirs = {kind: size_of(folder / output) / size.events for kind, (_, _, output) in OFFLINE.items()}
    sizes = ours.require_complete()
    theirs_cpu = [median(readings[DUCKDB_AND_ZSTD]["cpu"] for readings in rounds.valid)]
    yield Figure(
        "CPU s for the first million, while Java compiles", [ours.warm_ups[0]["cpu"]], DUCKDB_AND_ZSTD, theirs_cpu
    )
    for kind, (program, _, _) in OFFLINE.items():
        yield Figure(f"Bytes for a message: {kind}", [sizes[kind] / ours.server.messages], program, [theirs[kind]])
    yield rounds.figure("CPU s per million, all outputs", "cpu", DUCKDB_AND_ZSTD)

    with workspace.folder() as folder, flink_sql(folder, size.events) as flink:
        take(f"warm-up of {FLINK_SQL}", flink)
        rounds = in_turns(size.few_rounds, {WEIR: ours.publish, FLINK_SQL: flink})
    ours.require_complete()
    yield rounds.figure("CPU s per million, all outputs", "cpu", FLINK_SQL)


def offline(folder: Path, events: int) -> Reading:
    seconds = {kind: cpu_of_command(command, folder) * 1e6 / events for kind, (_, command, _) in OFFLINE.items()}
    require_rows(f"{folder}/duck_raw.parquet", events)
    require_rows(f"{folder}/duck_view/*/*.parquet", events)
    os.sync()  # Or the next side's fsyncs would wait for these files.
    return {"cpu": sum(seconds.values()), **seconds}


@contextmanager
def flink_sql(folder: Path, events: int) -> Iterator[Turn]:
    """Only the task manager's CPU counts. A job reads the events twice over, so that its start weighs less."""
    (folder / "events").mkdir()
    for copy in range(FLINK_COPIES):
        (folder / f"events/{copy}.ndjson").symlink_to(folder / "clicks.ndjson")
    rows = FLINK_COPIES * events
    script = folder / "view.sql"
    script.write_text((BENCH / "flink-view.sql").read_text().replace("${DIR}", str(folder)))
    cluster = Cluster(folder)
    cluster.add_parquet()

    def turn() -> Reading:
        before = cpu_seconds(cluster.pid("taskmanager-1"))
        cluster.sql(script)
        seconds = cpu_seconds(cluster.pid("taskmanager-1")) - before
        require_rows(f"{folder}/flink_view/*/part-*", rows)
        shutil.rmtree(folder / "flink_view")
        return {"cpu": seconds * 1e6 / rows}

    with started(cluster, "jobmanager", "taskmanager-1"):
        yield turn
