"""The same load on one topic and on a thousand."""

import os
import signal
from collections.abc import Iterator, Sequence
from functools import partial

from harness import load, weir
from harness.processes import thread_counts
from harness.figures import Figure
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import Workspace

RATE = 100_000
ONE = "Weir, one topic"
# The default. The measured load begins after one commit, and ends shortly before the second after it.
COMMIT_SECONDS = 60
WARM_UP_SECONDS = 25
SENDING_SECONDS = 100


def turn(workspace: Workspace, count: int, kinds: Sequence[str]) -> Reading:
    """Each has its own server, or the merges that one leaves would count for the next."""
    scale = workspace.size.time_scale
    names = [f"clicks{index}" for index in range(max(1, round(count * scale)))]
    config = weir.with_commit_interval(round(COMMIT_SECONDS * scale), weir.CONFIG if "view" in kinds else weir.SEGMENTS)
    with workspace.folder() as folder, weir.run(folder, weir.with_topics(config, names)) as server:

        def send(seconds: float) -> Reading:
            return load.pace(workspace, server, RATE, seconds, "--burst=1000", "--topics=" + ",".join(names), lead_in=0)

        take("warm-up", partial(send, WARM_UP_SECONDS))
        with thread_counts(server.pid) as threads:
            reading = send(SENDING_SECONDS)
        os.kill(server.pid, signal.SIGKILL)
        weir.require_complete(folder, server.messages, kinds)
    return {**reading, "threads": max(threads)}


def topics(workspace: Workspace) -> Iterator[Figure]:
    for outputs, kinds in (("segments alone", ("segment",)), ("all outputs", ("segment", "raw", "view"))):
        rounds = in_turns(1, {WEIR: partial(turn, workspace, 1000, kinds), ONE: partial(turn, workspace, 1, kinds)})
        yield rounds.figure(f"CPU s per million at 100,000/s over 1,000 topics, {outputs}", "cpu", ONE)
        yield rounds.figure("Most threads meanwhile", "threads", ONE)
        yield rounds.figure("Ack meanwhile, p50 ms", "ack_p50", ONE)
