"""The microbenchmarks, in microseconds for a message."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial

from harness.figures import Figure
from harness.processes import ask, running
from harness.turns import Reading, in_turns, take
from harness.workspace import BENCH, Workspace, count, java, parquet

# In the order of their turns, which keeps each next to its library.
LOOPS = (
    *("HotLoops.checkOnPublish", "HotLoops.jacksonTokens", "HotLoops.view"),
    *("HotLoops.segment", "HotLoops.zstdLevel1", "HotLoops.rawParquet"),
    *("ParquetWriters.weir", "ParquetWriters.parquetJava"),
)
ROWS = (
    ("the check on publish", "HotLoops.checkOnPublish", "Jackson's tokens", "HotLoops.jacksonTokens"),
    ("the view, to its file", "HotLoops.view", "Jackson's tokens", "HotLoops.jacksonTokens"),
    ("the segment, to its file", "HotLoops.segment", "zstd level 1", "HotLoops.zstdLevel1"),
    ("raw Parquet, to its file", "HotLoops.rawParquet", "zstd level 1", "HotLoops.zstdLevel1"),
    ("the view's Parquet writer", "ParquetWriters.weir", "parquet-java", "ParquetWriters.parquetJava"),
)


def loops(workspace: Workspace) -> Iterator[Figure]:
    size = workspace.size
    with workspace.folder() as folder:
        shutil.copy(BENCH / "weir.yaml", folder)
        command = java("-Xms2g", "-Xmx2g", "io.weir.bench.LoopTurns")
        with running(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as jmh:

            def turn(loop: str) -> Reading:
                return {"micros": float(ask(jmh, loop, str(round(600 * size.time_scale))))}

            for loop in LOOPS * size.warm_ups:
                take(f"warm-up of {loop}", partial(turn, loop))
            rounds = in_turns(size.rounds, {loop: partial(turn, loop) for loop in LOOPS})
        ours, theirs = (parquet(folder / f"{writer}.parquet") for writer in ("weir", "parquet-java"))
        if count(f"(FROM {ours} EXCEPT ALL FROM {theirs})") or count(ours) != count(theirs):
            raise RuntimeError("the two Parquet writers wrote different rows")
    micros = {loop: [readings[loop]["micros"] for readings in rounds.valid] for loop in LOOPS}
    for name, loop, library, its_loop in ROWS:
        yield Figure(f"JMH, µs: {name}", micros[loop], library, micros[its_loop])
