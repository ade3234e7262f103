"""Runs a build of Weir, and checks what it has written."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.load import Server
from harness.processes import cpu_of_command, cpu_of_threads, cpu_seconds, next_line, peak_memory_mib, running
from harness.turns import Reading, take
from harness.workspace import BENCH, ROOT, Workspace, require_rows

CONFIG = (BENCH / "weir.yaml").read_text()
WITHOUT_COMPACTION = CONFIG + "compaction: off\n"
SEGMENTS = CONFIG.partition("    outputs:")[0] + "    outputs: [segments]\n"
ANY_PORTS = 'listen: {grpc: "127.0.0.1:0", http: "127.0.0.1:0"}\n'
ENVIRONMENT = {**os.environ, "WEIR_NO_BUILD": "1", "AWS_EC2_METADATA_DISABLED": "true"}


def with_commit_interval(seconds: int, config: str = CONFIG) -> str:
    return re.sub(r"(?m)^commit_interval: .*", f"commit_interval: {seconds}s", config)


def with_topics(config: str, names: Sequence[str]) -> str:
    """Each is like the benchmark's topic."""
    head, _, topic = config.partition("  clicks:\n")
    return head + "".join(f"  {name}:\n{topic}" for name in names)


@contextmanager
def run(folder: Path, config: str = CONFIG, heap: str = "1g", build: Path = ROOT, cache: str = "") -> Iterator[Server]:
    (folder / "weir.yaml").write_text(config if "listen:" in config else config + ANY_PORTS)
    options = f"-Xmx{heap} " + os.environ.get("WEIR_JAVA_OPTS", "")
    environment = {
        **ENVIRONMENT,
        "WEIR_JAVA_OPTS": options,
        "WEIR_LOG_DIR": str(folder / "logs"),
        "WEIR_CACHE_DIR": cache,
    }
    with running([build / "bin/weir", "run"], cwd=folder, env=environment, stdout=subprocess.PIPE) as server:
        grpc, http = re.findall(r"127\.0\.0\.1:\d+", next_line(server))[:2]
        yield Server(server.pid, grpc, http)


def command(folder: Path, *arguments: str, build: Path = ROOT, cache: str = "") -> float:
    """Returns its CPU seconds."""
    return cpu_of_command([build / "bin/weir", *arguments], folder, {**ENVIRONMENT, "WEIR_CACHE_DIR": cache})


def require_complete(folder: Path, expected: int, kinds: Sequence[str] = ("segment", "raw", "view")) -> Counter[str]:
    """Each output must have every message, by the manifests and by DuckDB. Returns the bytes of each."""
    rows: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for manifest in folder.glob("lake/topics/*/commits/*.json"):
        for segment in json.loads(manifest.read_text())["segments"]:
            for artifact in segment["artifacts"]:
                rows[artifact["kind"]] += artifact["rows"]
                sizes[artifact["kind"]] += artifact["bytes"]
    if rows != dict.fromkeys(kinds, expected):
        raise RuntimeError(f"each output should have {expected} rows, and the manifests count {dict(rows)}")
    for kind, table in (("raw", "raw"), ("view", "views")):
        if kind in kinds:
            require_rows(f"{folder}/lake/topics/*/{table}/**/*.parquet", expected)
    return sizes


class Instance:
    """A server with the benchmark's topic, and the `weir publish` of the same build."""

    def __init__(self, workspace: Workspace, build: Path, folder: Path, server: Server) -> None:
        self.events = workspace.size.events
        self.build = build
        self.folder = folder
        self.server = server
        self.warm_ups: list[Reading] = []
        # A turn also pays for the merges since the one before.
        self.cpu_counted = cpu_seconds(server.pid)

    def publish(self) -> Reading:
        """CPU seconds per million: the server's, the part of it that shows how warm the JVM is, and the client's."""
        pid, address = self.server.pid, self.server.address
        before, compiled = self.cpu_counted, cpu_of_threads(pid, "C2 Compiler")
        arguments = ("publish", "clicks", "clicks.ndjson", "--wait", "--server", address)
        client = command(self.folder, *arguments, build=self.build)
        time.sleep(0.3)  # For what follows a commit, such as Iceberg's metadata.
        self.server.messages += self.events
        self.cpu_counted = cpu_seconds(pid)
        millions = self.events / 1e6
        return {
            "cpu": (self.cpu_counted - before) / millions,
            "compiling": (cpu_of_threads(pid, "C2 Compiler") - compiled) / millions,
            "client_cpu": client / millions,
            "peak_mib": peak_memory_mib(pid),
        }

    def require_complete(self) -> Counter[str]:
        return require_complete(self.folder, self.server.messages)


@contextmanager
def instance(workspace: Workspace, build: Path = ROOT) -> Iterator[Instance]:
    with workspace.folder() as folder, run(folder, build=build) as server:
        yield Instance(workspace, build, folder, server)


def warm(workspace: Workspace, *others: Instance) -> Instance:
    """Gives the shared instance. It and the others have then had the same warm-up, in turns."""
    ours = workspace.shared(instance)
    for turn in range(workspace.size.warm_ups):
        for each in (ours, *others):
            if len(each.warm_ups) == turn:
                each.warm_ups.append(take(f"warm-up of {each.build}", each.publish))
    return ours
