#!/usr/bin/env python3
"""Measures CPU seconds per million messages: Weir's server, then DuckDB and zstd making the same outputs offline.

Usage: bench/cpu.py [--messages N] [--input FILE]     Linux only. It needs duckdb and zstd on PATH.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent
WEIR = str(BENCH.parent / "bin" / "weir")
ROUNDS = 3


def cpu_of_process(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_of_command(folder: Path, *command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_weir(folder: Path) -> list[float]:
    """The server's CPU for each round, from its first message until its last is in a manifest."""
    config = (BENCH / "weir.yaml").read_text() + 'listen: {grpc: "127.0.0.1:0", http: "127.0.0.1:0"}\n'
    (folder / "weir.yaml").write_text(config)
    environment = {"WEIR_JAVA_OPTS": "-Xmx1g", **os.environ}
    with subprocess.Popen([WEIR, "run"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = server.stdout.readline().split("grpc ")[1].split(",")[0]
            rounds = []
            for _ in range(1 + ROUNDS):
                before, started = cpu_of_process(server.pid), time.monotonic()
                cpu_of_command(folder, WEIR, "publish", "clicks", "clicks.ndjson", "--wait", "--server", address)
                rounds.append(cpu_of_process(server.pid) - before)
                print(f"round of {time.monotonic() - started:.1f} s: {rounds[-1]:.1f} CPU s", file=sys.stderr)
            return rounds
        finally:
            server.terminate()


def check_complete(folder: Path, expected: int) -> dict[str, int]:
    """Fails unless every output has every message. Returns the bytes of each."""
    topic = folder / "lake" / "topics" / "clicks"
    rows = dict.fromkeys(("segment", "raw", "view"), 0)
    size = dict(rows)
    for manifest in (topic / "commits").iterdir():
        for segment in json.loads(manifest.read_text())["segments"]:
            for artifact in segment["artifacts"]:
                rows[artifact["kind"]] += artifact["rows"]
                size[artifact["kind"]] += artifact["bytes"]
    for table in ("raw", "views"):
        query = f"SELECT count(*) FROM read_parquet('{topic / table}/**/*.parquet')"
        rows[f"{table} in DuckDB"] = int(subprocess.check_output(["duckdb", "-noheader", "-list", "-c", query]))
    if set(rows.values()) != {expected}:
        sys.exit(f"expected {expected} rows in each output, and found {rows}")
    return size


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=2_000_000)
    parser.add_argument("--input", type=Path, help="the output of clicks.py, to save making it again")
    arguments = parser.parse_args()
    for program in ("duckdb", "zstd"):
        if not shutil.which(program):
            sys.exit(f"cannot find {program} on PATH")

    with tempfile.TemporaryDirectory(prefix="weir-bench") as name:
        folder = Path(name)
        events = folder / "clicks.ndjson"
        if arguments.input:
            shutil.copy(arguments.input, events)
        else:
            with events.open("wb") as out:
                subprocess.run([sys.executable, BENCH / "clicks.py", str(arguments.messages)], stdout=out, check=True)
        with events.open("rb") as lines:
            messages = sum(1 for _ in lines)

        cold, *warm = measure_weir(folder)
        sizes = check_complete(folder, messages * (1 + ROUNDS))
        offline = {
            "segment": (("zstd", "-q", "-1", "-f", "clicks.ndjson"), "clicks.ndjson.zst"),
            "raw": (("duckdb", "-c", (BENCH / "duckdb-raw.sql").read_text()), "duck_raw.parquet"),
            "view": (("duckdb", "-c", (BENCH / "duckdb-view.sql").read_text()), "duck_view"),
        }
        per_million = 1e6 / messages
        baseline = 0.0
        print("| Run | CPU s per million | Weir's files, as a share of these |\n|---|---|---|")
        for kind, (command, output) in offline.items():
            cpu = statistics.median(cpu_of_command(folder, *command) for _ in range(ROUNDS)) * per_million
            baseline += cpu
            share = sizes[kind] / (1 + ROUNDS) / size_of(folder / output)
            print(f"| {command[0]}: {kind} | {cpu:.2f} | {share:.2f} |")
        weir = statistics.median(warm) * per_million
        print(f"| Offline baseline, those three | {baseline:.2f} | |")
        print(f"| Weir, warm | {weir:.2f} ({weir / baseline:.2f} of the baseline) | |")
        print(f"| Weir, first round | {cold * per_million:.2f} | |")


if __name__ == "__main__":
    main()
