"""The rows of the report, and their Markdown."""

from dataclasses import dataclass

HEADER = ("| Work | libkmd | Baseline | Ratio | Target | Met in this run | Notes |\n"
          "|---|--:|--:|--:|---|---|---|")


@dataclass(frozen=True)
class Target:
    relation: str
    limit: float
    unit: str = "x"

    def __str__(self) -> str:
        return f"{self.relation} {self.limit:g}{self.unit}"

    def is_met(self, figure: float) -> bool:
        return {"at most": figure <= self.limit, "at least": figure >= self.limit,
                "under": figure < self.limit}[self.relation]


def at_most(limit: float) -> Target:
    return Target("at most", limit)


def duration(seconds: float) -> str:
    scale, unit = next(pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns"))
                       if seconds * pair[0] >= 0.9995 or pair[1] == "ns")
    return f"{seconds * scale:.3g} {unit}"


@dataclass(frozen=True)
class Row:
    work: str
    figure: float  # what the target is about
    target: Target | None
    ours: str = ""
    baseline: str = ""
    notes: str = ""

    def __str__(self) -> str:
        unit = self.target.unit if self.target else "x"
        met = "" if not self.target else "yes" if self.target.is_met(self.figure) else "**no**"
        cells = (self.work, self.ours, self.baseline, f"{self.figure:.2f}{unit}",
                 self.target or "", met, self.notes)
        return "| " + " | ".join(map(str, cells)) + " |"


@dataclass(frozen=True)
class TextRow:
    """Compares two results that have no ratio."""

    work: str
    ours: str
    baseline: str
    notes: str = ""

    def __str__(self) -> str:
        return f"| {self.work} | {self.ours} | {self.baseline} | | | | {self.notes} |"


def time_row(work: str, ours: float, baseline: float, target: Target | None, notes: str = "") -> Row:
    return Row(work, ours / baseline, target, duration(ours), duration(baseline), notes)
