"""More messages and more writers."""

from collections.abc import Iterator
from functools import partial

from harness import kafka, load, weir
from harness.cluster import Cluster, started
from harness.figures import Figure, number
from harness.processes import cpu_of_threads, free_port, peak_memory_mib
from harness.turns import WEIR, Reading, in_turns, take
from harness.workspace import ROOT, Workspace

MANAGERS = ("taskmanager-1", "taskmanager-2")


def throughput(workspace: Workspace) -> Iterator[Figure]:
    ours, broker, events = weir.warm(workspace), workspace.shared(kafka.broker), workspace.size.events
    send = partial(load.send, workspace)
    take("warm-up of Kafka", partial(send, broker, 2 * events, *kafka.FOR_THROUGHPUT[-1].options()))
    trials = {
        settings: take(f"trial of {settings}", partial(send, broker, events, *settings.options()))
        for settings in kafka.FOR_THROUGHPUT
    }
    best = max(trials, key=lambda settings: trials[settings]["per_second"])
    take("warm-up of Weir's client", partial(send, ours.server, events))
    with workspace.folder() as folder, weir.run(folder, weir.SEGMENTS) as lean:
        take("warm-up of segments alone", partial(send, lean, 6 * events))
        # Long turns, as Weir's end by waiting for a commit.
        sides = {
            WEIR: partial(send, ours.server, 4 * events),
            "segments": partial(send, lean, 4 * events),
            str(best): partial(send, broker, 4 * events, *best.options()),
        }
        rounds = in_turns(workspace.size.rounds, sides)
        weir.require_complete(folder, lean.messages, ("segment",))
    ours.require_complete()
    for outputs, side in (("all outputs", WEIR), ("segments alone", "segments")):
        yield rounds.figure(f"Messages a second until committed, {outputs}", "per_second", str(best), side)
        yield rounds.figure("Server's CPU s per million at that rate", "cpu", str(best), side)


def volume(workspace: Workspace) -> Iterator[Figure]:
    """What the earlier parts sent counts, so this mostly has nothing to send."""
    ours = weir.warm(workspace)
    if (missing := 20 * workspace.size.events - ours.server.messages) > 0:
        load.send(workspace, ours.server, missing)
    ours.require_complete()
    name = f"Peak MiB resident, after {number(ours.server.messages / 1e6)} million"
    yield Figure(name, [peak_memory_mib(ours.server.pid)], "Weir, after its warm-up", [ours.warm_ups[-1]["peak_mib"]])


def spread(workspace: Workspace) -> Iterator[Figure]:
    size = workspace.size
    with workspace.folder() as folder:
        cluster, address = Cluster(folder), f"127.0.0.1:{free_port()}"
        listen = f'listen: {{grpc: "{address}", http: "127.0.0.1:0"}}\n'
        (folder / "weir.yaml").write_text(f"{weir.CONFIG}{listen}parallelism: {{write: 2}}\n")
        with started(cluster, "jobmanager", *MANAGERS):
            cluster.call("flink", "run", "-d", ROOT / "job/target/weir-job.jar", "--config", folder / "weir.yaml")
            pids = [cluster.pid(manager) for manager in MANAGERS]
            server = load.Server(pids[0], address)

            def turn(messages: int) -> Reading:
                before = [cpu_of_threads(pid, "lake: Writer") for pid in pids]
                load.send(workspace, server, messages)
                after = [cpu_of_threads(pid, "lake: Writer") for pid in pids]
                less, more = sorted((end - start) * 1e6 / messages for start, end in zip(before, after, strict=True))
                if less <= 0:
                    raise RuntimeError("each task manager should have a busy writer, and one has none")
                return {"less": less, "more": more}

            take("warm-up", partial(turn, 2 * size.events))
            rounds = in_turns(size.few_rounds, {WEIR: partial(turn, size.events)})
        weir.require_complete(folder, server.messages)
    more, less = ([readings[WEIR][key] for readings in rounds.valid] for key in ("more", "less"))
    yield Figure("Two writers on a cluster: the busier's CPU s per million", more, "The other writer", less)
