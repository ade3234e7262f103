"""What the same events cost as Avro and as Protobuf, beside JSON."""

import json
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from harness import load, weir
from harness.figures import Figure
from harness.turns import in_turns, take
from harness.workspace import BENCH, Workspace

TOPIC = weir.CONFIG.partition("    views:\n")[0]
SCHEMAS = {"Avro": BENCH / "click.avsc", "Protobuf": BENCH / "click.proto"}
# The table that the two others get with no YAML.
VIEW = """\
    views:
      events:
        columns:
          - {name: id, type: string}
          - {name: ts, type: timestamp}
          - {name: user, type: "row<id long, country string>"}
          - {name: action, type: string}
          - {name: page, type: string}
          - {name: device, type: "row<os string, mobile boolean>"}
          - {name: amount, type: double}
          - {name: latency_ms, type: int}
          - {name: score, type: double}
          - {name: tags, type: list<string>}
          - {name: trace, type: string}
"""


def register(server: load.Server, name: str) -> None:
    body = json.dumps({"schemaType": name.upper(), "schema": SCHEMAS[name].read_text()}).encode()
    address = f"http://{server.http}/registry/subjects/clicks-value/versions"
    urllib.request.urlopen(urllib.request.Request(address, body, {"Content-Type": "application/json"})).close()


def formats(workspace: Workspace) -> Iterator[Figure]:
    with ExitStack() as stack:
        sides, lakes = {}, []
        for name in ("JSON", *SCHEMAS):
            folder = stack.enter_context(workspace.folder())
            rest = f"    format: {name.lower()}\n" if name in SCHEMAS else VIEW
            server = stack.enter_context(weir.run(folder, TOPIC + rest + "compaction: off\n"))
            options = [f"--schema={SCHEMAS[name]}"] if name in SCHEMAS else []
            if name in SCHEMAS:
                register(server, name)
            sides[name] = partial(load.send, workspace, server, 2 * workspace.size.events, *options)
            lakes.append((folder, server))
        for _ in range(workspace.size.warm_ups // 2):
            for name, turn in sides.items():
                take(f"warm-up of {name}", turn)
        rounds = in_turns(workspace.size.rounds, sides).valid
        for folder, server in lakes:
            weir.require_complete(folder, server.messages)
    for name in SCHEMAS:
        ours, theirs = ([readings[side]["cpu"] for readings in rounds] for side in (name, "JSON"))
        yield Figure(f"CPU s per million as {name}, all outputs", ours, "As JSON", theirs)
