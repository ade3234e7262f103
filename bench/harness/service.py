"""A `weir run` that keeps its ports through kills and restarts."""

import http.client
import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from harness.campaign import Failure, wait_until
from harness.processes import free_port, java_tool

# The first start may build Weir.
START_SECONDS = 600
RESTART_SECONDS = 120
# A stop commits the whole backlog, which may be as large as limits.log.
STOP_SECONDS = 900


class Service:
    def __init__(self, weir: Path, folder: Path, config: str, heap: str) -> None:
        self.weir = weir
        self.folder = folder
        self.heap = heap
        self.grpc_port, self.http_port = free_port(), free_port()
        self.starts = 0
        self.process: subprocess.Popen[bytes]
        listen = f'listen: {{grpc: "127.0.0.1:{self.grpc_port}", http: "127.0.0.1:{self.http_port}"}}\n'
        (folder / "weir.yaml").write_text(config + listen)
        (folder / "tmp").mkdir()

    def environment(self, name: str) -> dict[str, str]:
        """Each process has its own folder of logs, as Weir deletes all but the newest of a folder."""
        logs = self.folder / "logs" / name
        logs.mkdir(parents=True, exist_ok=True)
        # A killed process leaves its temporary files behind.
        java = f"-Xmx{self.heap} -Djava.io.tmpdir={self.folder / 'tmp'} {os.environ.get('WEIR_JAVA_OPTS', '')}"
        # Sources that change during a campaign must not change the build under test.
        build = {"WEIR_NO_BUILD": "1"} if self.starts else {}
        own = {"WEIR_JAVA_OPTS": java, "WEIR_LOG_DIR": str(logs), "AWS_EC2_METADATA_DISABLED": "true"}
        return {**os.environ, **build, **own, "WEIR_CACHE_DIR": ""}

    def start(self) -> None:
        name = f"run-{self.starts:03}"
        environment = self.environment(name)
        terminal = self.folder / "logs" / name / "terminal.txt"
        with terminal.open("wb") as out:
            self.process = subprocess.Popen(
                [self.weir, "run"], cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=out
            )
        self.starts += 1

        def is_ready() -> bool:
            self.require_alive()
            return b"weir is ready" in terminal.read_bytes()

        wait_until(is_ready, START_SECONDS if self.starts == 1 else RESTART_SECONDS, "weir run to be ready")

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise Failure(f"weir run ended by itself, with exit code {self.process.returncode}")

    def committed(self, *names: str) -> int:
        """The number of these topics' committed messages, or 0 if the status does not tell."""
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=30)
        with closing(connection), suppress(OSError, http.client.HTTPException, KeyError):
            connection.request("GET", "/v1/status")
            topics = json.load(connection.getresponse())["topics"]
            return sum(sum(topic["committed"]["next_offsets"]) for topic in topics if topic["name"] in names)
        return 0

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """Weir then commits all that it has acknowledged."""
        self.require_alive()
        self.process.terminate()
        wait_until(lambda: self.process.poll() is not None, STOP_SECONDS, "weir run to stop")
        if self.process.returncode != 0:
            raise Failure(f"weir run answered SIGTERM with exit code {self.process.returncode}")

    def verify(self) -> list[str]:
        """Prints what `weir verify` says, and returns what went wrong."""
        environment = self.environment("verify")
        done = subprocess.run([self.weir, "verify"], cwd=self.folder, env=environment, capture_output=True, text=True)
        for line in (done.stderr + done.stdout).splitlines():
            print(f"weir verify: {line}")
        return [] if done.returncode == 0 and done.stdout.splitlines()[-1:] == ["ok"] else ["weir verify is not ok"]

    def dump_threads(self) -> None:
        if self.process.poll() is None:
            with (self.folder / "logs/threads.txt").open("wb") as out, suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run([java_tool("jcmd"), str(self.process.pid), "Thread.print"], stdout=out, timeout=30)

    def _lines(self, files: str) -> Iterator[str]:
        for log in sorted(self.folder.glob(f"logs/run-*/{files}")):
            with log.open(errors="replace") as lines:
                yield from lines

    def job_restarts(self) -> int:
        """Only Flink's log tells of them, as the front door stays open."""
        states = [found[1] for line in self._lines("*.log*") if (found := re.search(r"Job weir .* to (\w+)\.$", line))]
        if not states:
            raise Failure("the log has no changes of the job's state, so restarts cannot be counted")
        return states.count("RESTARTING")

    def out_of_memory_lines(self) -> int:
        return sum("OutOfMemoryError" in line for line in self._lines("*"))

    def warnings(self) -> Counter[str]:
        """Those on the terminal, with their numbers masked so that like ones add up."""
        lines = (line.strip() for line in self._lines("terminal.txt"))
        routine = ("weir is ready", "weir: committing what was acknowledged")
        return Counter(re.sub(r"\d+", "N", line)[:200] for line in lines if not line.startswith(routine))


@contextmanager
def serving(weir: Path, folder: Path, config: str, heap: str) -> Iterator[Service]:
    service = Service(weir, folder, config, heap)
    try:
        service.start()
        yield service
    except Failure:
        service.dump_threads()
        raise
    finally:
        if service.starts:
            service.kill()
