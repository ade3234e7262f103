"""The same load on one topic and on a thousand."""

from collections.abc import Iterator
from functools import partial

from harness import load, weir
from harness.figures import Figure
from harness.processes import thread_counts
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import Workspace

RATE = 100_000
ONE = "Weir, one topic"
# The default. A turn begins after one commit, and ends with the next.
COMMIT_SECONDS = 60
SENDING_SECONDS = 30


def topics(workspace: Workspace) -> Iterator[Figure]:
    scale = workspace.size.time_scale
    names = [f"clicks{index}" for index in range(round(1000 * scale))]
    config = weir.with_topics(weir.with_commit_interval(round(COMMIT_SECONDS * scale)), names)
    with workspace.folder() as folder, weir.run(folder, config) as server:

        def turn(count: int) -> Reading:
            options = ("--burst=1000", "--topics=" + ",".join(names[:count]))
            with thread_counts(server.pid) as threads:
                reading = load.pace(workspace, server, RATE, SENDING_SECONDS, *options, lead_in=0)
            return {**reading, "threads": max(threads)}

        sides = {WEIR: partial(turn, len(names)), ONE: partial(turn, 1)}
        take("warm-up", sides[WEIR])
        rounds = in_turns(workspace.size.few_rounds, sides)
        weir.require_complete(folder, server.messages)
    yield rounds.figure("CPU s per million at 100,000/s, over 1,000 topics", "cpu", ONE)
    yield rounds.figure("Most threads meanwhile", "threads", ONE)
    yield rounds.figure("Ack meanwhile, p50 ms", "ack_p50", ONE)
