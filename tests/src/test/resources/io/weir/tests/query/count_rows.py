"""Prints the rows of load.numbers, and how many of them differ. Takes the catalog's properties as NAME=VALUE."""

import sys

from pyiceberg.catalog.rest import RestCatalog

catalog = RestCatalog("weir", **dict(argument.split("=", 1) for argument in sys.argv[1:]))
rows = catalog.load_table("load.numbers").scan().to_arrow().to_pylist()
print(len(rows), len({(row["publisher"], row["n"]) for row in rows}))
