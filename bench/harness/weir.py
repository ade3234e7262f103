"""Runs Weir, and checks what it has written."""

import json
import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.processes import next_line, running
from harness.workspace import BENCH, ROOT, Server, require_rows

WEIR = ROOT / "bin/weir"
CONFIG = (BENCH / "weir.yaml").read_text()
ANY_PORTS = 'listen: {grpc: "127.0.0.1:0", http: "127.0.0.1:0"}\n'
ENVIRONMENT = {**os.environ, "WEIR_NO_BUILD": "1", "AWS_EC2_METADATA_DISABLED": "true"}


@contextmanager
def run(folder: Path, config: str = CONFIG, heap: str = "1g") -> Iterator[Server]:
    (folder / "weir.yaml").write_text(config + ANY_PORTS)
    options = f"-Xmx{heap} " + os.environ.get("WEIR_JAVA_OPTS", "")
    environment = {**ENVIRONMENT, "WEIR_JAVA_OPTS": options, "WEIR_LOG_DIR": str(folder / "logs")}
    with running([WEIR, "run"], cwd=folder, env=environment, stdout=subprocess.PIPE) as server:
        yield Server(server.pid, next_line(server).split("grpc ")[1].split(",")[0])


def command(folder: Path, *arguments: str) -> None:
    subprocess.run([WEIR, *arguments], cwd=folder, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)


def require_complete(folder: Path, expected: int) -> Counter[str]:
    """Each output must have every message, by the manifests and by DuckDB. Returns the bytes of each."""
    rows: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for manifest in folder.glob("lake/topics/*/commits/*.json"):
        for segment in json.loads(manifest.read_text())["segments"]:
            for artifact in segment["artifacts"]:
                rows[artifact["kind"]] += artifact["rows"]
                sizes[artifact["kind"]] += artifact["bytes"]
    if rows != Counter(segment=expected, raw=expected, view=expected):
        raise SystemExit(f"each output should have {expected} rows, and the manifests count {dict(rows)}")
    for table in ("raw", "views"):
        require_rows(f"{folder}/lake/topics/*/{table}/**/*.parquet", expected)
    return sizes
