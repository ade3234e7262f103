"""Measures the sides of a comparison in turns, so that a machine whose speed drifts treats them alike."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness.figures import Figure, number

Reading = dict[str, float]
Turn = Callable[[], Reading]

WEIR = "Weir"
SPARE_ROUNDS = 3


def take(side: str, turn: Turn) -> Reading:
    """Every reading is logged, also those that do not count."""
    reading = turn()
    print(f"  {side}:", *(f"{key}={number(value)}" for key, value in reading.items()), file=sys.stderr)
    return reading


@dataclass(frozen=True)
class Rounds:
    """Each round has a reading for each side."""

    valid: list[dict[str, Reading]]
    void: str

    def figure(self, name: str, key: str, peer: str = "", side: str = WEIR) -> Figure:
        theirs = [readings[peer][key] for readings in self.valid] if peer else []
        return Figure(name, [readings[side][key] for readings in self.valid], peer, theirs, self.void)


def in_turns(count: int, sides: Mapping[str, Turn], fell_behind: Callable[[Reading], bool] | None = None) -> Rounds:
    """A round in which any side fell behind is void for all, and is repeated while spare rounds last."""
    valid: list[dict[str, Reading]] = []
    behind: Counter[str] = Counter()
    void = 0
    while len(valid) < count and len(valid) + void < count + SPARE_ROUNDS:
        readings = {side: take(side, turn) for side, turn in sides.items()}
        late = [side for side in sides if fell_behind and fell_behind(readings[side])]
        if late:
            behind.update(late)
            void += 1
        else:
            valid.append(readings)
    if not fell_behind:
        return Rounds(valid, "")
    blame = " and ".join(f"{side.partition(',')[0]} in {times}" for side, times in behind.items())
    return Rounds(valid, f"{void} void: {blame}" if void else "none void")
