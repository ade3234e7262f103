#!/usr/bin/env python3
"""Overloads one topic of a `weir run` with a small heap, and checks that the job stays up and quick for others.

The load is, in turns: a million tiny messages in one body; bodies of 7 messages of 8 MiB, two at a time; and 16 bodies
of 60 MiB at once. All limits are the defaults. Meanwhile 2,000 slow uploads stay open, and /healthz and a publish to a
second topic are timed. It needs Linux, and up to 15 GB of disk. Each step goes to standard error. It exits 1 if the job
restarted or ran out of memory, a probe failed or took over a second, or the lake lacks an acknowledged message.
"""

import base64
import itertools
import math
import random
import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import campaign
from harness.campaign import tally
from harness.probes import PUBLISH, Sample, probing
from harness.processes import peak_memory_mib
from harness.read_back import manifest_rows
from harness.sender import Sender
from harness.service import Service, serving
from harness.slow_uploads import allow_open_files, slow_uploads

BUSY = "busy"
QUIET = "quiet"
# Retention bounds the disk. The manifests stay, and count what it removes.
CONFIG = """\
lake: ./lake
commit_interval: 3s
topics:
  busy:
    retention: {segments: 10s, raw: 10s, views: 10s}
    views:
      texts:
        columns:
          - {name: text, type: string not null}
  quiet: {}
"""
MIB = 1 << 20
SLOW_UPLOADS = 2000
PROBE_LIMIT_SECONDS = 1
# Longer than Weir's waits for memory and for the answer together.
TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Step:
    name: str
    body: bytes
    messages: int
    bodies: int
    at_once: int


def body(messages: int, size: int) -> bytes:
    """Messages of exactly that size. Their text is random, so it shrinks only by a quarter."""
    chance = random.Random(size)
    length = size - len('{"text":""}')
    texts = (base64.b64encode(chance.randbytes(length))[:length] for _ in range(messages))
    return b"".join(b'{"text":"%b"}\n' % text for text in texts)


def make_steps() -> list[Step]:
    return [
        Step("a million tiny messages", body(1_000_000, 15), 1_000_000, bodies=1, at_once=1),
        Step("bodies of 7 messages of 8 MiB", body(7, 8 * MIB), 7, bodies=4, at_once=2),
        Step("16 bodies of 60 MiB", body(60 * 1024, 1023), 60 * 1024, bodies=16, at_once=16),
    ]


def load(service: Service, sender: Sender, steps: list[Step], minutes: float) -> list[tuple[float, str]]:
    """The step that is under way at the end is finished. Returns when each began, and its name."""
    begun: list[tuple[float, str]] = []
    end = time.monotonic() + 60 * minutes
    for step in itertools.cycle(steps):
        if (start := time.monotonic()) >= end:
            break
        service.require_alive()
        begun.append((start, step.name))
        with ThreadPoolExecutor(step.at_once) as pool:
            sends = [pool.submit(sender.send, step.body, step.messages, TIMEOUT_SECONDS) for _ in range(step.bodies)]
            try:
                for send in as_completed(sends):
                    send.result()
            except BaseException:
                sender.abandon()
                raise
        print(f"  {step.name}: {time.monotonic() - start:.1f} s", file=sys.stderr)
    return begun


def judge_probe(name: str, samples: list[Sample], begun: list[tuple[float, str]]) -> list[str]:
    millis = sorted(1000 * sample.seconds for sample in samples)
    p50, p99 = (millis[math.ceil(share * len(millis)) - 1] for share in (0.5, 0.99))
    slow = sum(sample.seconds > PROBE_LIMIT_SECONDS for sample in samples)
    failed = sum(bool(sample.failure) for sample in samples)
    verdict = f"{slow} over {PROBE_LIMIT_SECONDS} s, {failed} failed"
    print(f"{name}: {len(samples)} probes, p50 {p50:.1f} ms, p99 {p99:.1f} ms, max {millis[-1]:.1f} ms; {verdict}")
    for sample in [each for each in samples if each.failure or each.seconds > PROBE_LIMIT_SECONDS][:10]:
        _, step = max((each for each in begun if each[0] <= sample.at), default=begun[0])
        print(f"  at {sample.at - begun[0][0]:.1f} s, during {step}: {sample.seconds:.2f} s {sample.failure}".rstrip())
    return [f"{name}: {verdict}"] if slow or failed else []


def judge_job(service: Service) -> list[str]:
    counts = {
        "restarts of the job": service.job_restarts(),
        "lines with OutOfMemoryError": service.out_of_memory_lines(),
    }
    print(", ".join(f"{what}: {count}" for what, count in counts.items()))
    for warning, count in service.warnings().most_common(10):
        print(f"  {count} times: {warning}")
    return [f"{what}: {count}" for what, count in counts.items() if count]


def judge_topic(topic: Path, outputs: list[str], acknowledged: int, in_doubt: int = 0) -> list[str]:
    """A request that failed may have been stored all the same."""
    rows = manifest_rows(topic)
    print(f"topic {topic.name}: {acknowledged:,} acknowledged; by the manifests, {tally(rows)}")
    wrong = [kind for kind in outputs if not acknowledged <= rows[kind] <= acknowledged + in_doubt]
    return [f"topic {topic.name}: {kind} has {rows[kind]:,} rows, and not {acknowledged:,}" for kind in wrong]


def overload(service: Service, minutes: float) -> list[str]:
    steps = make_steps()
    sender = Sender(service.http_port, BUSY)
    # The first publish loads classes, which is no effect of the load.
    Sender(service.http_port, QUIET).send(b"{}", 1, TIMEOUT_SECONDS)
    with slow_uploads(service.http_port, BUSY, SLOW_UPLOADS) as uploads, probing(service.http_port, QUIET) as probes:
        begun = load(service, sender, steps, minutes)
        seconds = time.monotonic() - begun[0][0]
    service.require_alive()
    print(f"{seconds:.0f} s with a heap of {service.heap}: {tally(Counter(name for _, name in begun))}")
    print(f"acknowledged: {sender.bytes / MIB:,.0f} MiB, {sender.messages:,} messages, {sender.requests} requests")
    print(f"retries: {tally(sender.retries)}")
    print(
        f"slow uploads: {uploads.count:,} held, never fewer than {uploads.fewest:,}; reopened: {tally(uploads.ended)}"
    )
    print(f"peak resident memory: {peak_memory_mib(service.process.pid):,.0f} MiB")
    wrong = [line for name, samples in probes.items() for line in judge_probe(name, samples, begun)]
    backlog, stopping = sender.messages - service.committed(BUSY), time.monotonic()
    service.stop()
    print(f"stopped in {time.monotonic() - stopping:.0f} s, with {backlog:,} messages still to commit")
    topics = service.folder / "lake/topics"
    failed = sum(bool(sample.failure) for sample in probes[PUBLISH])
    wrong += judge_topic(topics / BUSY, ["segment", "raw", "view"], sender.messages)
    wrong += judge_topic(topics / QUIET, ["segment", "raw"], 1 + len(probes[PUBLISH]) - failed, failed)
    return wrong + service.verify()


def run(weir: Path, heap: str, minutes: float, folder: Path) -> list[str]:
    try:
        with serving(weir, folder, CONFIG, heap) as service:
            try:
                wrong = overload(service, minutes)
            except campaign.Failure as failure:
                # The log may well tell why, so it is judged all the same.
                service.dump_threads()
                wrong = [str(failure)]
            return wrong + judge_job(service)
    finally:
        for large in ("lake", "tmp"):
            shutil.rmtree(folder / large, ignore_errors=True)


def main() -> int:
    parser = campaign.parser(__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="default: 5")
    parser.add_argument("--heap", default="512m", help="as for Java's -Xmx; default: 512m")
    options = parser.parse_args()
    if options.minutes <= 0:
        parser.error("--minutes must be above 0")
    allow_open_files(SLOW_UPLOADS + 256)
    return campaign.conduct("overload", partial(run, options.weir, options.heap, options.minutes))


if __name__ == "__main__":
    sys.exit(main())
