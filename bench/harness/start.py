"""How soon Weir is there, and what it costs while nothing happens."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import weir
from harness.campaign import wait_until
from harness.cost import OTHER_BUILD
from harness.figures import Figure
from harness.processes import cpu_seconds
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import ROOT, Workspace

CONFIG = weir.with_commit_interval(10)
FIRST = "first"


def turn(workspace: Workspace, build: Path, cache: str = "") -> Reading:
    with workspace.folder() as folder:
        with (folder / "clicks.ndjson").open() as events:
            (folder / "few.ndjson").write_text("".join(next(events) for _ in range(100)))
        launched = time.monotonic()
        with weir.run(folder, CONFIG, build=build, cache=cache) as server:
            ready = time.monotonic() - launched
            weir.command(folder, "publish", "clicks", "few.ndjson", "--server", server.address, build=build)
        launched = time.monotonic()
        query = "SELECT country, count(*) FROM clicks.events GROUP BY country"
        weir.command(folder, "sql", query, build=build, cache=cache)
        return {"ready": ready, "sql": time.monotonic() - launched}


def start(workspace: Workspace) -> Iterator[Figure]:
    size, other = workspace.size, OTHER_BUILD if workspace.other_build else ""
    with workspace.folder() as cache:
        sides = {WEIR: partial(turn, workspace, ROOT, str(cache)), FIRST: partial(turn, workspace, ROOT)}
        if workspace.other_build:
            sides[other] = partial(turn, workspace, workspace.other_build)
        take("the start that saves its classes", sides[WEIR])
        wait_until(lambda: not any(cache.glob("*.classes*")), 300, "the archives of classes")
        if len(list(cache.glob("*.jsa"))) != 2:
            raise RuntimeError(f"run and sql should each have an archive, and there are {list(cache.iterdir())}")
        rounds = in_turns(size.rounds, sides)
    for side, when in ((WEIR, ""), (FIRST, ", with no saved classes")):
        yield rounds.figure(f"Seconds from `run` until ready{when}", "ready", other, side)
        yield rounds.figure(f"Seconds for a small `weir sql`{when}", "sql", other, side)
    with workspace.folder() as folder, weir.run(folder, CONFIG) as server:
        time.sleep(10 * size.time_scale)
        idle = [busy_percent(server.pid, 5 * size.time_scale) for _ in range(size.few_rounds)]
    yield Figure("Idle CPU, % of a core", idle)


def busy_percent(pid: int, seconds: float) -> float:
    before = cpu_seconds(pid)
    time.sleep(seconds)
    return 100 * (cpu_seconds(pid) - before) / seconds
