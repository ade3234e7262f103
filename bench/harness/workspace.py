"""Where things are, and the load generator."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.processes import cpu_seconds, java_tool, next_line, running

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
ENGINES = Path(os.environ.get("WEIR_ENGINES") or Path.home() / ".cache/weir/engines")
DUCKDB = ENGINES / "duckdb/bin/duckdb"


def java(*arguments: str | Path) -> list[str | Path]:
    classpath = f"{BENCH}/target/classes:{(BENCH / 'target/classpath').read_text()}"
    return [java_tool("java"), "-cp", classpath, *arguments]


def require_rows(files: str, expected: int) -> None:
    quoted = files.replace("'", "''")
    query = f"SELECT count(*) FROM read_parquet('{quoted}')"
    found = int(subprocess.check_output([DUCKDB, "-noheader", "-list", "-c", query]))
    if found != expected:
        raise SystemExit(f"{files} has {found} rows, and should have {expected}")


@dataclass(frozen=True)
class Server:
    pid: int
    address: str
    is_kafka: bool = False


class Workspace:
    def __init__(self, root: Path, events: Path) -> None:
        self.root = root
        self.events = events
        with events.open("rb") as lines:
            self.messages = sum(1 for _ in lines)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Has only clicks.ndjson. Its deletion is flushed, so that the next run does not wait for it."""
        with tempfile.TemporaryDirectory(dir=self.root) as name:
            Path(name, "clicks.ndjson").symlink_to(self.events)
            os.sync()
            yield Path(name)
        os.sync()

    def load(self, server: Server, messages: int, *options: str) -> dict[str, float]:
        """Load.java's figures, and the server's `cores` while the load lasted and `cpu` until it was committed."""
        command = java(
            *("-Xms1g", "-Xmx1g", "io.weir.bench.Load", "--events", self.events, "--server", server.address),
            *(f"--messages={messages}", *options, *(["--kafka"] if server.is_kafka else [])),
        )
        with running(command, stdout=subprocess.PIPE) as client:
            next_line(client)
            cpu, started = cpu_seconds(server.pid), time.monotonic()
            next_line(client)
            cores = (cpu_seconds(server.pid) - cpu) / (time.monotonic() - started)
            figures = json.loads(next_line(client))
            return {**figures, "cores": cores, "cpu": cpu_seconds(server.pid) - cpu}
