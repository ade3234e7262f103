"""Starts processes, and reads what they cost from Linux's /proc."""

import os
import re
import resource
import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


@contextmanager
def running(command: Command, **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, text=True, **{"stdin": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
        finally:
            process.terminate()


def next_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout is not None
    line = process.stdout.readline()
    if not line:
        raise RuntimeError(f"a process ended early, with exit code {process.wait()}")
    return str(line)


def ask(process: subprocess.Popen[str], *words: str) -> str:
    """Writes a line, and returns the first of the answer."""
    print(*words, file=process.stdin, flush=True)
    return next_line(process)


def java_tool(name: str) -> str:
    home = os.environ.get("JAVA_HOME")
    return f"{home}/bin/{name}" if home else name


def _cpu_in(stat: Path) -> float:
    fields = stat.read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pid: int) -> float:
    """User and system time, of all its threads."""
    return _cpu_in(Path(f"/proc/{pid}/stat"))


def cpu_of_threads(pid: int, name: str) -> float:
    total = 0.0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        try:
            if (thread / "comm").read_text().startswith(name):
                total += _cpu_in(thread / "stat")
        except (FileNotFoundError, ProcessLookupError):
            pass  # It has just ended.
    return total


def cpu_of_command(command: Command, folder: Path, environment: Mapping[str, str] | None = None) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_memory_mib(pid: int) -> float:
    """The most that was ever resident, heap and all else."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


@contextmanager
def thread_counts(pid: int) -> Iterator[list[int]]:
    """Counts them ten times a second."""
    counts: list[int] = []
    ended = threading.Event()

    def count() -> None:
        while not ended.wait(0.1):
            counts.append(len(os.listdir(f"/proc/{pid}/task")))

    threading.Thread(target=count, daemon=True).start()
    try:
        yield counts
    finally:
        ended.set()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def await_port(port: int, server: subprocess.Popen[str]) -> None:
    while server.poll() is None:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionRefusedError:
            time.sleep(0.2)
    raise RuntimeError(f"the server for port {port} ended with exit code {server.returncode}")
