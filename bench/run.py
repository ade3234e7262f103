#!/usr/bin/env python3
"""Runs Weir and its baselines in turn, checks that every output is complete, and prints a table of ratios.

It needs Linux, a JDK, Maven, micromamba and 15 GB of disk, and should have the machine to itself for 35 minutes.
docs/performance.md gives the method. It exits 1 if an output is incomplete, and 0 whether or not a target is met.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import cost, latency, scale
from harness.figures import HEADING
from harness.workspace import BENCH, ROOT, Workspace

PARTS = {
    "cpu": cost.cpu,
    "loops": cost.loops,
    "start": cost.start,
    "volume": scale.volume,
    "topics": scale.topics,
    "spread": scale.spread,
    "latency": latency.beside_kafka,
    "s3": latency.on_s3,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--events", type=Path, help="the output of clicks.py, to save making 2 million again")
    parser.add_argument("--no-build", action="store_true", help="use the build of the last run")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part {part}")

    subprocess.run([ROOT / ".ci/engines", "duckdb", "flink", "minio"], check=True, stdout=sys.stderr)
    if not options.no_build:
        build = ["mvn", "-B", "-q", "-Dquick", "-DskipTests", "-Pbench,release", "package"]
        subprocess.run(build, cwd=ROOT, check=True, stdout=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as name:
        events = options.events or Path(name, "clicks.ndjson")
        if not options.events:
            with events.open("wb") as out:
                subprocess.run([sys.executable, BENCH / "clicks.py", "2000000"], stdout=out, check=True)
        workspace = Workspace(Path(name), events.resolve())
        figures = []
        for part in options.parts or PARTS:
            for figure in PARTS[part](workspace):
                print(figure, file=sys.stderr)
                figures.append(figure)
    print(HEADING, *figures, sep="\n")


if __name__ == "__main__":
    main()
