#!/usr/bin/env python3
"""Strikes `weir run` with random faults under load, and checks that no message is lost, doubled or reordered.

The faults are kills, pauses and a full store, and on MinIO also errors, dropped connections, lost replies and stalls.
The seed fixes their kinds and lengths, but not what Weir is doing when they strike. It needs Linux and
`.ci/engines duckdb flink minio`. Each fault goes to standard error. If a check fails, it keeps the lake and exits 1.
"""

import random
import signal
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

from harness import campaign, read_back
from harness.campaign import Failure, tally, wait_until
from harness.numbered import Deliveries, Publishers, Row, publishing, subscribed
from harness.service import Service, serving
from harness.stores import STORES, Store, Strike

VIEW = "numbered"
TOPIC = """\
    partitions: 4
    key: $.key
    views:
      numbered:
        columns:
          - {name: key, type: string not null}
          - {name: sequence, type: long not null}
          - {name: note, type: string not null}
"""
KILL = "kill -9"
KILL_SHARE = 0.1
SHORT_SECONDS = (0.2, 1.2)
# These outlast the S3 client's own retries, and at times its time-out of 15 s.
LONG_SECONDS = (6, 18)
LONG_SHARE = 0.03
RECOVERY_SECONDS = 120
# Acks come back sooner than commits do, so without a wait for one, few faults would meet a commit.
FAULTS_BETWEEN_COMMITS = 10


def kill(strike: Strike) -> None:
    strike.service.kill()
    strike.service.start()


def pause(strike: Strike) -> None:
    strike.service.process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(strike.seconds)
    finally:
        strike.service.process.send_signal(signal.SIGCONT)


def await_ack(service: Service, publishers: Publishers, after: str) -> float:
    """Returns how long it took."""
    start = time.monotonic()

    def is_back() -> bool:
        service.require_alive()
        return publishers.acknowledged_since(start)

    wait_until(is_back, RECOVERY_SECONDS, f"an ack after {after}")
    return time.monotonic() - start


def await_commit(service: Service, publishers: Publishers, after: str) -> None:
    start, messages, topics = time.monotonic(), publishers.sender.messages, publishers.topics
    wait_until(lambda: service.committed(*topics) >= messages, RECOVERY_SECONDS, f"a commit after {after}", pause=0.2)
    print(f"  what was acknowledged is committed {time.monotonic() - start:.1f} s later", file=sys.stderr)


def inject(service: Service, store: Store, publishers: Publishers, count: int, seed: int) -> None:
    chance = random.Random(seed)
    passing = {"pause": pause, **store.faults}
    faults = {KILL: kill, **passing}
    # Dealt and not drawn, so that a short run has every kind too.
    kills = round(count * KILL_SHARE)
    kinds = [KILL] * kills + [list(passing)[n % len(passing)] for n in range(count - kills)]
    chance.shuffle(kinds)
    await_ack(service, publishers, "the start")
    start, slowest = time.monotonic(), (0.0, "")
    for number, kind in enumerate(kinds, 1):
        # A kill waits longer, to fall anywhere between two commits.
        time.sleep(chance.uniform(0, 1.5 if kind == KILL else 0.5))
        seconds = chance.uniform(*(LONG_SECONDS if chance.random() < LONG_SHARE else SHORT_SECONDS))
        service.require_alive()
        struck = time.monotonic()
        faults[kind](Strike(service, seconds, share=chance.choice((0.5, 1, 1))))
        name = f"fault {number}, {kind} for {time.monotonic() - struck:.1f} s"
        recovery = await_ack(service, publishers, name)
        print(f"  {name}: an ack {recovery:.1f} s later", file=sys.stderr)
        slowest = max(slowest, (recovery, name))
        if number % FAULTS_BETWEEN_COMMITS == 0:
            await_commit(service, publishers, name)
    print(f"{count} faults in {time.monotonic() - start:.0f} s: {tally(Counter(kinds))}")
    print(f"longest wait for an ack after a fault: {slowest[0]:.1f} s, after {slowest[1]}")


def await_deliveries(deliveries: Deliveries, count: int) -> list[str]:
    """Its failure must not keep the lake from being checked."""
    try:
        ended = deliveries.process.poll
        wait_until(lambda: len(deliveries.first) >= count or ended() is not None, RECOVERY_SECONDS, "the subscriber")
    except Failure as failure:
        return [str(failure)]
    return [] if ended() is None else [f"the subscriber ended by itself, with exit code {ended()}"]


def of_topic(topic: str, acknowledged: Counter[str]) -> Counter[str]:
    return Counter({key: count for key, count in acknowledged.items() if key.startswith(f"{topic}/")})


def compare(folder: Path, topics: list[str], delivered: list[Row], acknowledged: Counter[str]) -> list[str]:
    totals = {name: Counter[str]() for name in ("raw", "view", "subscriber")}
    for topic in topics:
        if not (sent := of_topic(topic, acknowledged)):
            raise Failure(f"the campaign was too short to send anything to {topic}")
        raw = read_back.raw_rows(folder / topic)
        readers = {"raw": raw, "view": read_back.view_rows(folder / topic, VIEW)}
        for name, rows in ({**readers, "subscriber": delivered} if topic == topics[0] else readers).items():
            totals[name].update(messages=len(rows), **read_back.audit(rows, sent, raw))
    wrong = []
    for name, counts in totals.items():
        print(f"{name}:", ", ".join(f"{count:,} {what}" for what, count in counts.items()))
        wrong += [f"{name}: {count} {what}" for what, count in counts.items() if count and what != "messages"]
    return wrong


def run(weir: Path, kind: str, count: int, seed: int, topic_count: int, folder: Path) -> list[str]:
    topics = [f"events{index}" for index in range(topic_count)]
    config = "commit_interval: 1s\ntopics:\n" + "".join(f"  {topic}:\n{TOPIC}" for topic in topics)
    with STORES[kind](folder) as store, serving(weir, folder, store.config + config, "512m") as service:
        print(f"seed {seed}, on {store.description}", flush=True)
        with subscribed(service, topics[0]) as deliveries, publishing(service, topics, seed) as publishers:
            inject(service, store, publishers, count, seed)
            acknowledged = publishers.finish()
            wrong = await_deliveries(deliveries, of_topic(topics[0], acknowledged).total())
        service.stop()
        sender = publishers.sender
        if store.struck:
            print(f"requests to the store that were struck: {tally(store.struck)}")
        print(f"acknowledged: {sender.messages:,} messages in {sender.requests:,} requests")
        print(f"resends: {tally(sender.retries)}; {sender.found_stored} found their messages already stored")
        print(f"restarts of the job within a process: {service.job_restarts()}")
        print(f"deliveries that came again, as they may: {deliveries.repeats:,}")
        return wrong + service.verify() + compare(store.topics(), topics, list(deliveries.first), acknowledged)


def main() -> int:
    parser = campaign.parser(__doc__)
    parser.add_argument("--store", choices=STORES, default="folder", help="default: folder")
    parser.add_argument("--faults", type=int, default=200, help="default: 200")
    parser.add_argument("--topics", type=int, default=50, help="they share one log; default: 50")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    options = parser.parse_args()
    if min(options.faults, options.topics) < 1:
        parser.error("--faults and --topics must be at least 1")
    return campaign.conduct(
        "faults", partial(run, options.weir, options.store, options.faults, options.seed, options.topics)
    )


if __name__ == "__main__":
    sys.exit(main())
