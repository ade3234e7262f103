"""What merging costs a job that is under load."""

from collections.abc import Iterator
from functools import partial

from harness import load, weir
from harness.figures import Figure
from harness.processes import cpu_seconds
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import Workspace

WITHOUT = "`compaction: off`"
COPIES = 3
RATE = 100_000
TURN_SECONDS = 12


def compaction(workspace: Workspace) -> Iterator[Figure]:
    spent: dict[int, float] = {}

    def full_load(server: load.Server) -> Reading:
        """Merges that ran after its last turn count in this one."""
        messages = COPIES * workspace.size.events
        reading = load.send(workspace, server, messages)
        before, spent[server.pid] = spent.get(server.pid, 0), cpu_seconds(server.pid)
        return {**reading, "cpu": (spent[server.pid] - before) * 1e6 / messages}

    with (
        workspace.folder() as merging,
        workspace.folder() as plain,
        weir.run(merging) as on,
        weir.run(plain, weir.WITHOUT_COMPACTION) as off,
    ):
        servers = {WEIR: on, WITHOUT: off}
        for side, server in servers.items():
            take(f"warm-up of {side}", partial(full_load, server))
        cpu = in_turns(workspace.size.rounds, {side: partial(full_load, each) for side, each in servers.items()})
        paced = {side: partial(load.pace, workspace, each, RATE, TURN_SECONDS) for side, each in servers.items()}
        acks = in_turns(workspace.size.few_rounds, paced)
        weir.require_complete(merging, on.messages)
        if workspace.size.time_scale == 1 and not any(merging.glob("lake/topics/*/merged")):
            raise RuntimeError("nothing was merged")
    yield cpu.figure("CPU s per million at full load, with compaction", "cpu", WITHOUT)
    yield acks.figure(f"Ack at {RATE:,}/s with compaction, p99 ms", "ack_p99", WITHOUT)
