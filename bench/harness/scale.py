"""More messages, more topics and more writers."""

from collections.abc import Iterator
from statistics import median

from harness import kafka, weir
from harness.cluster import Cluster, started
from harness.figures import Figure
from harness.processes import cpu_of_threads, cpu_seconds, free_port, peak_memory_mib
from harness.workspace import ROOT, Server, Workspace

SMALL = 2_000_000
LARGE = 20_000_000
TOPICS_RATE = 100_000
MANAGERS = ("taskmanager-1", "taskmanager-2")


def volume(workspace: Workspace) -> Iterator[Figure]:
    with workspace.folder() as folder:
        with weir.run(folder) as server:
            workspace.load(server, SMALL)
            first_peak = peak_memory_mib(server.pid)
            large = workspace.load(server, LARGE)
            last_peak = peak_memory_mib(server.pid)
            # Afterwards, so that the small runs have no more compiling to pay for than the large one.
            small = median(workspace.load(server, SMALL)["cpu"] for _ in range(3))
        weir.require_complete(folder, 4 * SMALL + LARGE)
    per_million = 1e6 * large["cpu"] / LARGE
    yield Figure("CPU s per million, of 20 million", per_million, ("2 million", 1e6 * small / SMALL), at_most=1.2)
    yield Figure("Peak MiB resident, after 20 million", last_peak, ("the first 2 million", first_peak), at_most=1.2)

    for label, messages, settings in (
        ("Kafka with its default batches", SMALL // 2, ()),
        ("Kafka with batches of 1 MB", 3 * SMALL, ("--producer=batch.size=1000000",)),
    ):
        with workspace.folder() as folder, kafka.run(folder, partitions=4) as server:
            theirs = workspace.load(server, messages, f"--warm-up={messages // 2}", *settings)
        name = "Messages a second until committed"
        yield Figure(name, large["per_second"], (label, theirs["per_second"]), at_least=1)


def topics(workspace: Workspace) -> Iterator[Figure]:
    """The same bursts at the same times, to one topic or to each of a hundred in turn."""
    head, _, topic = weir.CONFIG.partition("  clicks:\n")
    # What runs once for each commit takes a dozen commits to be compiled.
    warm_up, messages = 120 * TOPICS_RATE, 40 * TOPICS_RATE
    cores = {}
    for count in (1, 100):
        names = [f"clicks{index}" for index in range(count)]
        with workspace.folder() as folder:
            with weir.run(folder, head + "".join(f"  {name}:\n{topic}" for name in names), heap="2g") as server:
                paced = (f"--rate={TOPICS_RATE}", "--burst=1000", f"--warm-up={warm_up}")
                cores[count] = workspace.load(server, messages, *paced, "--topics=" + ",".join(names))["cores"]
            weir.require_complete(folder, warm_up + messages)
    yield Figure("Cores at 100,000/s, in 100 topics", cores[100], ("one topic", cores[1]), at_most=1.5)


def spread(workspace: Workspace) -> Iterator[Figure]:
    (one,), total_of_one = writers_on_cluster(workspace, 1)
    (less, more), total_of_two = writers_on_cluster(workspace, 2)
    yield Figure("Two writers on a cluster: CPU s of the busier", more, ("the other", less), at_most=1.1)
    yield Figure("CPU s of both writers", less + more, ("one writer", one))
    yield Figure("CPU s of both task managers", total_of_two, ("with one writer", total_of_one))


def writers_on_cluster(workspace: Workspace, writers: int) -> tuple[list[float], float]:
    """The CPU of each writer's thread, least first, and of both task managers."""
    warm_up = messages = 2 * SMALL
    with workspace.folder() as folder:
        cluster, address = Cluster(folder), f"127.0.0.1:{free_port()}"
        listen = f'listen: {{grpc: "{address}", http: "127.0.0.1:0"}}\n'
        (folder / "weir.yaml").write_text(f"{weir.CONFIG}{listen}parallelism: {{write: {writers}}}\n")
        with started(cluster, "jobmanager", *MANAGERS):
            cluster.call("flink", "run", "-d", ROOT / "job/target/weir-job.jar", "--config", folder / "weir.yaml")
            pids = [cluster.pid(manager) for manager in MANAGERS]

            def cpu_after(count: int) -> tuple[list[float], float]:
                workspace.load(Server(pids[0], address), count)
                return [cpu_of_threads(pid, "lake: Writer") for pid in pids], sum(map(cpu_seconds, pids))

            threads_before, total_before = cpu_after(warm_up)
            threads, total = cpu_after(messages)
        weir.require_complete(folder, warm_up + messages)
    busy = sorted(after - before for before, after in zip(threads_before, threads, strict=True) if after > before)
    if len(busy) != writers:
        raise SystemExit(f"{writers} writers should have a task manager each, and {len(busy)} did")
    return busy, total - total_before
