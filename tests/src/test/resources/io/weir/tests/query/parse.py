"""Parses a file of statements in a dialect, and prints each table or view that it makes, with its number of columns."""

import sys
from pathlib import Path

import sqlglot
from sqlglot import exp

dialect, file = sys.argv[1:]
for statement in sqlglot.parse(Path(file).read_text(), dialect=dialect):
    # What sqlglot does not understand, it passes as a Command.
    assert not isinstance(statement, exp.Command), statement
    if isinstance(statement, exp.Create) and statement.kind in ("TABLE", "VIEW"):
        table = statement.this.find(exp.Table)
        columns = statement.expression.selects if statement.kind == "VIEW" else statement.this.expressions
        print(f"{table.db}.{table.name}".lower(), len(columns))
