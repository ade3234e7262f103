"""The rows of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

HEADING = "| Figure | Weir | Beside | Its figure | Ratio | Rounds |\n|---|---|---|---|---|---|"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def with_spread(values: Sequence[float]) -> str:
    if len(values) < 2:
        return "".join(map(number, values))
    return f"{number(median(values))} ({number(min(values))} to {number(max(values))})"


@dataclass(frozen=True)
class Figure:
    """A value for each round. Ratios are taken within a round, where the machine's drift cancels."""

    name: str
    ours: Sequence[float]
    peer: str = ""
    theirs: Sequence[float] = ()
    void: str = ""

    def __str__(self) -> str:
        pairs = zip(self.ours, self.theirs, strict=True) if self.peer and all(self.theirs) else ()
        ratios = [ours / theirs for ours, theirs in pairs]
        rounds = f"{len(self.ours)}, and {self.void}" if self.void else str(len(self.ours))
        cells = (self.name, with_spread(self.ours), self.peer, with_spread(self.theirs), with_spread(ratios), rounds)
        return f"| {' | '.join(cells)} |"
