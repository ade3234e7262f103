#!/usr/bin/env python3
"""Times a full scan in Trino and in Flink, before and after `weir compact`, beside the same rows written by DuckDB.

It takes the folder that bench/freshness.py has left, and compacts its topic `decayed`.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import trino, weir
from harness.cluster import Cluster, started
from harness.figures import HEADING
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import DUCKDB, ROOT, count, parquet

OFFLINE = "Written once by DuckDB"
# Every column but the list, which Flink's own format reads only in part.
COLUMNS = {
    "id": ("varchar", "STRING"),
    "ts": ("timestamp(6)", "TIMESTAMP_LTZ(6)"),
    "user_id": ("bigint", "BIGINT"),
    "country": ("varchar", "STRING"),
    "action": ("varchar", "STRING"),
    "page": ("varchar", "STRING"),
    "os": ("varchar", "STRING"),
    "mobile": ("boolean", "BOOLEAN"),
    "amount": ("decimal(10,2)", "DECIMAL(10,2)"),
    "latency_ms": ("integer", "INT"),
    "score": ("double", "DOUBLE"),
}


def compare(name: str, rounds: int, scan: Callable[[str], float], ours: str, theirs: str) -> None:
    def side(table: str) -> Callable[[], Reading]:
        return lambda: {"seconds": scan(table)}

    sides = {WEIR: side(ours), OFFLINE: side(theirs)}
    for each, turn in sides.items():
        take(f"warm-up of {each}", turn)
    print(in_turns(rounds, sides).figure(name, "seconds", OFFLINE), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    config = (folder / "weir.yaml").read_text().replace(weir.ANY_PORTS, "")
    rows = parquet(folder / "lake/topics/decayed/views/events/**/*.parquet")
    expected = count(rows)
    with tempfile.TemporaryDirectory(prefix="weir-scans-") as name, weir.run(folder, config) as server:
        work = Path(name)
        layout = "FORMAT parquet, COMPRESSION zstd, PARTITION_BY ts_day"
        copy = f"COPY (FROM {rows} ORDER BY _ingested_at) TO '{work}/duck' ({layout})"
        subprocess.run([DUCKDB, "-c", copy], check=True)
        cluster = Cluster(work)
        cluster.add_parquet()
        with (
            trino.started(work, server.http, "weir.decayed.events") as in_trino,
            started(cluster, "jobmanager", "taskmanager-1"),
        ):
            in_trino("CREATE SCHEMA hive.offline")
            declared = ", ".join(f"{name} {types[0]}" for name, types in COLUMNS.items())
            in_trino(
                f"CREATE TABLE hive.offline.events ({declared})"
                f" WITH (format = 'PARQUET', external_location = 'file://{work}/duck')"
            )

            def by_trino(table: str) -> float:
                began = time.monotonic()
                if (
                    in_trino(f"SELECT count(*), {', '.join(f'max({name})' for name in COLUMNS)} FROM {table}")[0][0]
                    != expected
                ):
                    raise RuntimeError(f"{table} should have {expected} rows")
                return time.monotonic() - began

            def by_flink(table: str) -> float:
                columns = ", ".join(f"`{name}` {types[1]}" for name, types in COLUMNS.items())
                (work / "scan.sql").write_text(f"""
                    ADD JAR '{ROOT}/sql/target/weir-flink-sql.jar';
                    SET 'execution.runtime-mode' = 'batch';
                    SET 'table.dml-sync' = 'true';
                    CREATE CATALOG weir WITH ('type' = 'weir', 'lake' = '{folder}/lake');
                    CREATE TABLE offline ({columns})
                        WITH ('connector' = 'filesystem', 'path' = '{work}/duck', 'format' = 'parquet');
                    CREATE TABLE sink ({columns}) WITH ('connector' = 'blackhole');
                    INSERT INTO sink SELECT {", ".join(f"`{name}`" for name in COLUMNS)} FROM {table};
                """)
                cluster.sql(work / "scan.sql")
                return cluster.last_job_seconds()

            print(f"{expected:,} rows\n{HEADING}")
            for when in ("before", "after"):
                if when == "after":
                    weir.command(folder, "compact", "decayed", "--server", server.address)
                compare(
                    f"Scan in Trino {when} `weir compact`, s", 5, by_trino, "weir.decayed.events", "hive.offline.events"
                )
                compare(f"Scan in Flink {when} `weir compact`, s", 3, by_flink, "weir.decayed.events", "offline")


if __name__ == "__main__":
    main()
