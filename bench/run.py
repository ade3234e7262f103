#!/usr/bin/env python3
"""Measures Weir in turns with its peers, checks that every output is complete, and prints the table of figures.

It needs Linux, a JDK, Maven, micromamba and 20 GB of disk, and should have the machine to itself for 40 minutes.
docs/performance.md gives the method. Rows are printed as each part ends, and every reading goes to standard error.
A part that fails does not stop the others, and makes the exit code 1.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from harness import compaction, cost, formats, history, kafka_tools, latency, live, loops, scale, start, topics
from harness.figures import HEADING
from harness.workspace import BENCH, FULL, ROOT, TINY, Workspace

# These use the same warm servers. `release` is first, so that both builds have had the same load.
SHARING = {
    "release": cost.release,
    "cpu": cost.cpu,
    "throughput": scale.throughput,
    "latency": latency.beside_kafka,
    "volume": scale.volume,
}
PARTS = {
    **SHARING,
    "kafka": kafka_tools.beside_kafka,
    "formats": formats.formats,
    "loops": loops.loops,
    "start": start.start,
    "s3": latency.on_s3,
    "topics": topics.topics,
    "spread": scale.spread,
    "compaction": compaction.compaction,
    "history": history.history,
    "fresh": live.fresh,
    "backfill": live.backfill,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="another built Weir, for `release` and `start`")
    parser.add_argument("--tiny", action="store_true", help="only check that the parts work; the figures mean nothing")
    parser.add_argument("--no-build", action="store_true", help="use the build of the last run")
    parser.add_argument("--prepare", action="store_true", help="only install the engines, build, and make the events")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part {part}")
    if options.against:
        options.against = options.against.resolve()
        if not (options.against / "bin/weir").is_file():
            parser.error(f"--against: {options.against} has no bin/weir")
    elif "release" in options.parts:
        parser.error("the part release needs --against")
    wanted = options.parts or [part for part in PARTS if part != "release" or options.against]
    options.parts = [part for part in PARTS if part in wanted]
    return options


def make_events(count: int) -> Path:
    """They are the same on every run, so they are kept."""
    events = BENCH / f"target/clicks-{count}.ndjson"
    if not events.exists():
        unfinished = events.with_suffix(".part")
        with unfinished.open("wb") as out:
            subprocess.run([sys.executable, BENCH / "clicks.py", str(count)], stdout=out, check=True)
        unfinished.rename(events)
    return events


def measure(part: str, workspace: Workspace) -> bool:
    """Returns whether the part succeeded."""
    if part not in SHARING:
        workspace.stop_shared()
    print(f"{part}:", file=sys.stderr)
    started = time.monotonic()
    try:
        for figure in PARTS[part](workspace):
            print(figure, flush=True)
        return True
    except Exception:
        traceback.print_exc()
        workspace.stop_shared()
        return False
    finally:
        print(f"{part} took {time.monotonic() - started:.0f} s", file=sys.stderr)


def main() -> None:
    options = parse_options()
    size = TINY if options.tiny else FULL
    subprocess.run([ROOT / ".ci/engines", "duckdb", "flink", "kafka", "minio"], check=True, stdout=sys.stderr)
    if not options.no_build:
        build = ["mvn", "-B", "-q", "-Dquick", "-DskipTests", "-Pbench,release", "package"]
        subprocess.run(build, cwd=ROOT, check=True, stdout=sys.stderr)
    events = make_events(size.events)
    if options.prepare:
        return
    # So that a kill, like Ctrl-C, stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as name:
        workspace = Workspace(Path(name), events, size, options.against)
        print(HEADING, flush=True)
        try:
            failed = [part for part in options.parts if not measure(part, workspace)]
        finally:
            workspace.stop_shared()
    if failed:
        raise SystemExit(f"these parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
