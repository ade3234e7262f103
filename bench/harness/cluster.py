"""Runs parts of deploy/local-cluster."""

import json
import os
import shutil
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.processes import free_port
from harness.workspace import BENCH, ENGINES, ROOT


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "cluster"
        self.s3_port = free_port()
        self.rest_port = free_port()
        self.environment = {
            **os.environ,
            "WEIR_CLUSTER_DIR": str(self.folder),
            "WEIR_CLUSTER_PORTS": f"{self.s3_port} {self.rest_port} {free_port()}",
            "WEIR_CLUSTER_HEAP": "1g",
        }

    def call(self, *arguments: str | Path) -> None:
        command = [ROOT / "deploy/local-cluster", *arguments]
        subprocess.run(command, env=self.environment, check=True, stdout=subprocess.DEVNULL)

    def pid(self, part: str) -> int:
        return int((self.folder / part / "pid").read_text())

    def last_job_seconds(self) -> float:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.rest_port}/jobs/overview") as answer:
            return float(max(json.load(answer)["jobs"], key=lambda job: job["start-time"])["duration"]) / 1000

    def add_parquet(self) -> None:
        """A stock Flink has no Parquet format, which needs Hadoop in lib/ too."""
        lib = self.folder / "lib"
        shutil.copytree(ENGINES / "flink/lib", lib)
        shutil.copytree(BENCH / "target/flink-parquet", lib, dirs_exist_ok=True)
        self.environment["FLINK_LIB_DIR"] = str(lib)

    def sql(self, script: Path) -> None:
        """The client exits 0 when a statement fails."""
        folders = {"FLINK_CONF_DIR": str(self.folder / "conf"), "FLINK_LOG_DIR": str(self.folder / "logs")}
        command = [ENGINES / "flink/bin/sql-client.sh", "--history", self.folder / "history", "--file", script]
        client = subprocess.run(command, env={**self.environment, **folders}, capture_output=True, text=True)
        if client.returncode != 0 or "[ERROR]" in client.stdout:
            raise RuntimeError(client.stdout + client.stderr)


@contextmanager
def started(cluster: Cluster, *parts: str) -> Iterator[None]:
    try:
        cluster.call("start", *parts)
        yield
    finally:
        cluster.call("stop", *parts)
