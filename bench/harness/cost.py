"""What one message costs, and what none does."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import weir
from harness.cluster import Cluster, started
from harness.figures import Figure
from harness.processes import Command, cpu_of_command, cpu_seconds
from harness.workspace import BENCH, DUCKDB, Workspace, java, require_rows

WARM_UPS = 4
ROUNDS = 5
IDLE_SECONDS = 30

# For each of Weir's outputs: its name, the command that makes it offline, and what that writes.
OFFLINE: dict[str, tuple[str, Command, str]] = {
    "segment": ("`zstd -1`", [DUCKDB.with_name("zstd"), "-q", "-1", "-f", "clicks.ndjson"], "clicks.ndjson.zst"),
    "raw": ("DuckDB", [DUCKDB, "-f", BENCH / "duckdb-raw.sql"], "duck_raw.parquet"),
    "view": ("DuckDB", [DUCKDB, "-f", BENCH / "duckdb-view.sql"], "duck_view"),
}


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def cpu(workspace: Workspace) -> Iterator[Figure]:
    """Weir and the offline baseline take turns, so that a machine whose speed drifts treats them alike."""
    millions = workspace.messages / 1e6
    rounds: list[float] = []
    offline: list[float] = []
    with workspace.folder() as folder:
        with weir.run(folder) as server:
            for turn in range(WARM_UPS + ROUNDS):
                before = cpu_seconds(server.pid)
                weir.command(folder, "publish", "clicks", "clicks.ndjson", "--wait", "--server", server.address)
                if turn >= WARM_UPS:
                    offline.append(sum(cpu_of_command(made, folder) for _, made, _ in OFFLINE.values()) / millions)
                # Read last, so that what follows a commit, such as Iceberg's metadata, is counted.
                rounds.append((cpu_seconds(server.pid) - before) / millions)
        print("Weir:", *(f"{r:.2f}" for r in rounds), "offline:", *(f"{r:.2f}" for r in offline), file=sys.stderr)
        sizes = weir.require_complete(folder, workspace.messages * len(rounds))
        require_rows(f"{folder}/duck_raw.parquet", workspace.messages)
        require_rows(f"{folder}/duck_view/*/*.parquet", workspace.messages)
        for kind, (program, _, output) in OFFLINE.items():
            baseline = (program, size_of(folder / output) / workspace.messages)
            size = sizes[kind] / len(rounds) / workspace.messages
            yield Figure(f"Bytes for a message: {kind}", size, baseline, at_most=None if kind == "segment" else 1.1)
    warm = median(rounds[WARM_UPS:])
    name = "CPU s per million, all outputs"
    yield Figure(name, warm, ("DuckDB and `zstd`", median(offline)), at_most=1)
    yield Figure(name, warm, ("Flink SQL, the view alone", flink_sql(workspace) / millions), at_most=0.5)
    yield Figure("The same in the first round, while Java compiles", rounds[0], ("DuckDB and `zstd`", median(offline)))


def flink_sql(workspace: Workspace) -> float:
    """The task manager's CPU, in the better of two runs after the first."""
    with workspace.folder() as folder:
        script = folder / "view.sql"
        script.write_text((BENCH / "flink-view.sql").read_text().replace("${DIR}", str(folder)))
        cluster = Cluster(folder)
        cluster.add_parquet()
        rounds = []
        with started(cluster, "jobmanager", "taskmanager-1"):
            for _ in range(3):
                before = cpu_seconds(cluster.pid("taskmanager-1"))
                cluster.sql(script)
                rounds.append(cpu_seconds(cluster.pid("taskmanager-1")) - before)
                require_rows(f"{folder}/flink_view/*/part-*", workspace.messages)
                shutil.rmtree(folder / "flink_view")
        return min(rounds[1:])


def loops(workspace: Workspace) -> Iterator[Figure]:
    with workspace.folder() as folder:
        shutil.copy(BENCH / "weir.yaml", folder)
        jmh = java("org.openjdk.jmh.Main", "-foe", "true", "-v", "SILENT", "-rf", "json", "-rff", "jmh.json")
        subprocess.run(jmh, cwd=folder, check=True)
        results = json.loads((folder / "jmh.json").read_text())
    micros = {result["benchmark"].rpartition(".")[2]: result["primaryMetric"]["score"] for result in results}
    jackson = ("Jackson's tokens", micros["jacksonTokens"])
    zstd = ("zstd level 1", micros["zstdLevel1"])
    yield Figure("JMH, µs: the check on publish", micros["checkOnPublish"], jackson)
    yield Figure("JMH, µs: the view, to its file", micros["view"], jackson)
    yield Figure("JMH, µs: the segment, to its file", micros["segment"], zstd)
    yield Figure("JMH, µs: raw Parquet, to its file", micros["rawParquet"], zstd)


def start(workspace: Workspace) -> Iterator[Figure]:
    with workspace.folder() as folder:
        launched = time.monotonic()
        with weir.run(folder) as server:
            yield Figure("Seconds from `run` until ready", time.monotonic() - launched, at_most=10)
            time.sleep(10)
            before = cpu_seconds(server.pid)
            time.sleep(IDLE_SECONDS)
            yield Figure("Idle CPU, % of a core", 100 * (cpu_seconds(server.pid) - before) / IDLE_SECONDS, at_most=3)
