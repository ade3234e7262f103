"""Prints the table of every type through PyIceberg, in the form that the SQL engines' probe gives."""

import sys
from datetime import datetime, timezone
from typing import Any

from pyiceberg.catalog import load_catalog


def text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc).strftime("%Y-%m-%d %H:%M:%S.%f")
    return str(value)


def probe(row: dict[str, Any]) -> list[Any]:
    times, counts, trip, clock = row["times"], row["counts"], row["trip"] or {}, row["clock"]
    return [
        row["id"],
        row["label"],
        row["flag"],
        row["big"],
        row["ratio"] and int(row["ratio"] * 100),
        row["share"] and int(row["share"] * 100),
        row["price"],
        row["total"],
        row["huge"],
        row["body"],
        row["born"],
        clock and clock.isoformat(timespec="milliseconds"),
        row["seen"],
        row["doc"],
        None if times is None else len(times),
        times[0] if times else None,
        times[1] if times else None,
        None if counts is None else len(counts),
        dict(counts or []).get("a"),
        dict(counts or []).get("b"),
        trip.get("began"),
        trip["stops"][0]["city"] if trip else None,
        row["_offset"],
        row["_ingested_at"],
    ]


endpoint, keyed_uri, *catalogs = sys.argv[1:]
keyed = load_catalog("keyed", type="rest", uri=keyed_uri)
for view in ("latest", "earliest", "recent", "items", "late"):
    for n in keyed.load_table(f"t.{view}").scan().to_arrow()["n"].to_pylist():
        print(f"keyed/{view}/{n}")
for uri in catalogs:
    # With a credential it signs in by the catalog's OAuth route.
    catalog = load_catalog("weir", type="rest", uri=uri, credential="weir:any", **{"s3.endpoint": endpoint})
    for name in ("my_shop.things", "my_shop.compacted"):
        assert catalog.table_exists(name)
        for found in catalog.load_table(name).scan().to_arrow().to_pylist():
            print("row|" + "|".join(text(value) for value in probe(found)))
