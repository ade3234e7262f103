"""The rows of the table."""

from dataclasses import dataclass

HEADING = "| Figure | Weir | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


@dataclass(frozen=True)
class Figure:
    """A target bounds the ratio if there is a baseline, and else the value."""

    name: str
    value: float
    baseline: tuple[str, float] | None = None
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        judged, baseline, ratio, times = self.value, "", "", ""
        if self.baseline:
            label, other = self.baseline
            judged = self.value / other
            baseline, ratio, times = f"{number(other)}, {label}", f"{judged:.2f}", "×"
        target = met = ""
        if self.at_most is not None:
            target, met = f"≤ {self.at_most:g}{times}", "yes" if judged <= self.at_most else "**no**"
        if self.at_least is not None:
            target, met = f"≥ {self.at_least:g}{times}", "yes" if judged >= self.at_least else "**no**"
        return f"| {self.name} | {number(self.value)} | {baseline} | {ratio} | {target} | {met} |"
