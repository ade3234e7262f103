"""Drives the load generator, Load.java."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.processes import ask, cpu_seconds, next_line, running
from harness.turns import Reading
from harness.workspace import Workspace, java


@dataclass
class Server:
    pid: int
    address: str
    http: str = ""
    # All that it was sent.
    messages: int = 0


@contextmanager
def generator(workspace: Workspace) -> Iterator[subprocess.Popen[str]]:
    command = java("-Xms2g", "-Xmx2g", "io.weir.bench.Load", workspace.events)
    with running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        yield client


def send(workspace: Workspace, server: Server, messages: int, *options: str, lead_in: int = 0) -> Reading:
    """Load.java's figures, with the server's `cores` while the load lasted and `cpu` per million until committed."""
    client = workspace.shared(generator)
    ask(client, f"--server={server.address}", f"--messages={messages}", f"--lead-in={lead_in}", *options)
    cpu, started = cpu_seconds(server.pid), time.monotonic()
    next_line(client)
    cores = (cpu_seconds(server.pid) - cpu) / (time.monotonic() - started)
    figures = json.loads(next_line(client))
    server.messages += lead_in + messages
    return {**figures, "cores": cores, "cpu": (cpu_seconds(server.pid) - cpu) * 1e6 / messages}


def pace(workspace: Workspace, server: Server, rate: int, seconds: float, *options: str, lead_in: float = 1) -> Reading:
    """The lead-in, in seconds, keeps the opening of connections out of the figures."""
    messages, before = (round(length * workspace.size.time_scale * rate) for length in (seconds, lead_in))
    return send(workspace, server, messages, f"--rate={rate}", *options, lead_in=before)
