"""How soon a fresh query has a row, and what a backfill costs."""

import json
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import quantiles

from harness import load, weir
from harness.cluster import Cluster, started
from harness.figures import Figure
from harness.processes import cpu_seconds, running
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import ROOT, Workspace

RATE = 10_000
TURN_SECONDS = 15
PROBE_SECONDS = 0.02
LIVE = "Writing the view live"
# It reads every row, and prints only the probes.
PROBES = "SELECT id FROM clicks.events WHERE id LIKE '%probe%'"


class Probes:
    """Publishes marked events beside the load, and times each from its ack until the query prints it."""

    def __init__(self, server: load.Server, query: subprocess.Popen[str]) -> None:
        self.server = server
        self.sent = 0
        self.printed: dict[str, float] = {}
        threading.Thread(target=self._listen, args=(query,), daemon=True).start()

    def _listen(self, query: subprocess.Popen[str]) -> None:
        for line in query.stdout or ():
            self.printed[json.loads(line)["id"]] = time.monotonic()

    def send(self) -> tuple[str, float]:
        self.sent += 1
        name = f"probe-{self.sent}"
        body = json.dumps({"id": name, "user": {"id": self.sent}}).encode()
        urllib.request.urlopen(f"http://{self.server.http}/v1/topics/clicks/messages", body).close()
        return name, time.monotonic()

    def delay(self, name: str, acknowledged: float) -> float:
        while name not in self.printed:
            if time.monotonic() > acknowledged + 120:
                raise RuntimeError(f"the query never printed {name}")
            time.sleep(0.05)
        return 1000 * (self.printed[name] - acknowledged)


def _turn(workspace: Workspace, probes: Probes) -> Reading:
    sender = threading.Thread(target=load.pace, args=(workspace, probes.server, RATE, TURN_SECONDS, "--no-commit"))
    sender.start()
    acks = []
    while sender.is_alive():
        acks.append(probes.send())
        time.sleep(PROBE_SECONDS)
    percentiles = quantiles([probes.delay(*ack) for ack in acks], n=100)
    return {"p50": percentiles[49], "p99": percentiles[98], "probes": len(acks)}


def _fresh_on(workspace: Workspace, folder: Path, config: str, place: str) -> Iterator[Figure]:
    command = [ROOT / "bin/weir", "sql", "--fresh", "--follow", "--format", "json", PROBES]
    with (
        weir.run(folder, config) as server,
        running(command, cwd=folder, env=weir.ENVIRONMENT, stdout=subprocess.PIPE) as query,
    ):
        probes = Probes(server, query)
        probes.delay(*probes.send())
        turn = partial(_turn, workspace, probes)
        take("warm-up", turn)
        rounds = in_turns(workspace.size.few_rounds, {WEIR: turn})
    for percentile in ("p50", "p99"):
        yield rounds.figure(f"From ack to a fresh query's row at {RATE:,}/s {place}, {percentile} ms", percentile)


def fresh(workspace: Workspace) -> Iterator[Figure]:
    config = weir.with_commit_interval(3600)
    with workspace.folder() as folder:
        yield from _fresh_on(workspace, folder, config, "in a folder")
    with workspace.folder() as folder:
        cluster = Cluster(folder)
        with started(cluster, "minio"):
            lake = "".join((cluster.folder / "weir.yaml").read_text().splitlines(keepends=True)[:2])
            yield from _fresh_on(workspace, folder, config.replace("lake: ./lake\n", lake), "on MinIO")


def backfill(workspace: Workspace) -> Iterator[Figure]:
    """One server has the view and one has not. The view's live cost is the difference between them."""
    plain, _, view = weir.WITHOUT_COMPACTION.removesuffix("compaction: off\n").partition("    views:\n")
    off = "compaction: off\n"
    messages = 2 * workspace.size.events
    versions = iter(range(1, 1000))

    def live() -> Reading:
        with_view, without = (load.send(workspace, servers[name], messages)["cpu"] for name in ("viewed", "plain"))
        return {"cpu": with_view - without, "with_view": with_view, "without": without}

    def fill() -> Reading:
        server, folder = servers["filled"], folders["filled"]
        declared = view.replace("        required: true\n", f"        version: {next(versions)}\n")
        (folder / "weir.yaml").write_text(plain + "    views:\n" + declared + off + weir.ANY_PORTS)
        weir.command(folder, "apply", "--server", server.address)
        before, began = cpu_seconds(server.pid), time.monotonic()
        weir.command(folder, "backfill", "clicks", "events", "--server", server.address)
        cpu = cpu_seconds(server.pid) - before
        return {"cpu": cpu * 1e6 / messages, "cores": cpu / (time.monotonic() - began)}

    with ExitStack() as stack:
        configs = {"viewed": weir.WITHOUT_COMPACTION, "plain": plain + off, "filled": plain + off}
        folders = {name: stack.enter_context(workspace.folder()) for name in configs}
        servers = {name: stack.enter_context(weir.run(folders[name], config)) for name, config in configs.items()}
        load.send(workspace, servers["filled"], messages)
        sides = {WEIR: fill, LIVE: live}
        for side, turn in sides.items():
            take(f"warm-up of {side}", turn)
        rounds = in_turns(workspace.size.few_rounds, sides)
    yield rounds.figure("CPU s per million to backfill the view", "cpu", LIVE)
    yield rounds.figure("Cores that a backfill with two write tasks uses, the command's start included", "cores")
