"""Where things are, how large a run is, and the processes that its parts share."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from harness.processes import java_tool

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
ENGINES = Path(os.environ.get("WEIR_ENGINES") or Path.home() / ".cache/weir/engines")
DUCKDB = ENGINES / "duckdb/bin/duckdb"

Process = TypeVar("Process")


@dataclass(frozen=True)
class Size:
    events: int
    warm_ups: int
    rounds: int
    # For the slowest comparisons, and the figures that have no peer.
    few_rounds: int
    # Multiplies every length of time.
    time_scale: float


FULL = Size(events=1_000_000, warm_ups=4, rounds=5, few_rounds=3, time_scale=1)
TINY = Size(events=20_000, warm_ups=1, rounds=2, few_rounds=1, time_scale=0.05)


def java(*arguments: str | Path) -> list[str | Path]:
    classpath = f"{BENCH}/target/classes:{(BENCH / 'target/classpath').read_text()}"
    return [java_tool("java"), "-cp", classpath, *arguments]


def count(rows: str) -> int:
    """The number of rows that a query or table function gives in DuckDB."""
    return int(subprocess.check_output([DUCKDB, "-noheader", "-list", "-c", f"SELECT count(*) FROM {rows}"]))


def parquet(files: str | Path) -> str:
    quoted = str(files).replace("'", "''")
    return f"read_parquet('{quoted}')"


def require_rows(files: str, expected: int) -> None:
    if (found := count(parquet(files))) != expected:
        raise RuntimeError(f"{files} has {found} rows, and should have {expected}")


class Workspace:
    def __init__(self, root: Path, events: Path, size: Size, other_build: Path | None) -> None:
        self.root = root
        self.events = events
        self.size = size
        self.other_build = other_build
        self._shared: dict[object, Any] = {}
        self._stops = ExitStack()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Has only clicks.ndjson. Its deletion is flushed, so that the next run does not wait for it."""
        with tempfile.TemporaryDirectory(dir=self.root) as name:
            Path(name, "clicks.ndjson").symlink_to(self.events)
            os.sync()
            yield Path(name)
        os.sync()

    def shared(self, start: Callable[["Workspace"], AbstractContextManager[Process]]) -> Process:
        """Starts a process on first use and keeps it until stop_shared, so that it is warmed up only once."""
        if start not in self._shared:
            self._shared[start] = self._stops.enter_context(start(self))
        return self._shared[start]

    def stop_shared(self) -> None:
        self._shared.clear()
        self._stops.close()
