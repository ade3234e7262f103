"""Places for a lake that can be made to fail."""

import errno
import os
import re
import resource
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.bucket import Bucket
from harness.cluster import Cluster, started
from harness.faulty_link import Trouble, faulty_link
from harness.service import Service

DISK_MIB = 512
# Only this much of the ballast goes after a fault, so that the next one fills the disk at once.
ROOM_MIB = 96


@dataclass(frozen=True)
class Strike:
    service: Service
    seconds: float
    # Of the requests to the store, where a fault can pick among them.
    share: float


Fault = Callable[[Strike], None]


@dataclass(frozen=True)
class Store:
    description: str
    config: str
    faults: dict[str, Fault]
    # Gives a local folder with the lake's topics.
    topics: Callable[[], Path]
    struck: Counter[str] = field(default_factory=Counter)


@contextmanager
def folder_store(folder: Path) -> Iterator[Store]:
    disk = folder / "disk"
    disk.mkdir()
    store = partial(Store, config="lake: ./disk/lake\n", topics=lambda: disk / "lake/topics")
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MIB}m", "tmpfs", disk], capture_output=True)
    if mount.returncode != 0:
        description = "a folder; mounting a tmpfs is not permitted, so a limit on file size stands for a full disk"
        yield store(description, faults={"file size limit": _limit_file_size})
        return
    try:
        yield store(f"a folder on a tmpfs of {DISK_MIB} MiB", faults={"full disk": partial(_fill, disk / "ballast")})
    finally:
        try:
            # The lake is evidence, and would go with its disk.
            shutil.copytree(disk, folder / "disk-copy", ignore=shutil.ignore_patterns("ballast"))
        finally:
            subprocess.run(["umount", disk], check=True)


def _fill(ballast: Path, strike: Strike) -> None:
    """It goes on writing, to take the room that Weir frees."""
    block = bytes(1 << 20)
    end = None
    try:
        with ballast.open("ab", buffering=0) as out:
            while end is None or time.monotonic() < end:
                try:
                    out.write(block)
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                    end = end or time.monotonic() + strike.seconds
                    time.sleep(0.005)
    finally:
        os.truncate(ballast, max(0, ballast.stat().st_size - (ROOM_MIB << 20)))


def _limit_file_size(strike: Strike) -> None:
    pid = strike.service.process.pid
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))
    time.sleep(strike.seconds)
    strike.service.require_alive()
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def minio_store(folder: Path) -> Iterator[Store]:
    cluster = Cluster(folder)
    with started(cluster, "minio"), faulty_link(cluster.s3_port) as link:
        config = "".join((cluster.folder / "weir.yaml").read_text().splitlines(keepends=True)[:2])
        name, prefix = re.findall(r"s3://([^/]+)/(\S+)", config)[0]
        bucket = Bucket(cluster.s3_port, name, *re.findall(r"access_key: (\S+), secret_key: (\S+)}", config)[0])

        def disturb(trouble: Trouble, strike: Strike) -> None:
            link.disturb(trouble, strike.seconds, strike.share)

        def topics() -> Path:
            bucket.download(f"{prefix}/topics/", folder / "topics")
            return folder / "topics"

        proxied = config.replace(f":{cluster.s3_port}", f":{link.server_port}")
        faults: dict[str, Fault] = {trouble.value: partial(disturb, trouble) for trouble in Trouble}
        yield Store("MinIO behind a proxy", proxied, faults, topics, link.struck)


STORES = {"folder": folder_store, "minio": minio_store}
