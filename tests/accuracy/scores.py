"""How well modelled times agree with real ones."""

import itertools
import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Callable, Iterable, Sequence

# Real times that are closer than this are not held to an order.
DISTINCT = 1.2


@dataclass(frozen=True)
class Row:
    """One solver's milliseconds on one problem."""

    key: str
    solver: str
    real: float
    model: float

    @property
    def ratio(self) -> float:
        return self.model / self.real


@dataclass(frozen=True)
class Scores:
    problems: int
    pairs: int
    ordered_pairs: int
    median_error: float  # a factor of 1 or more, in either direction
    median_ratio: float
    pick_costs: list[float]  # for each problem, the real time of the model's pick over the best


@dataclass(frozen=True)
class Residual:
    solver: str
    count: int
    quartiles: list[float]  # of model / real


def grouped(rows: Iterable[Row], name: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[name(row)].append(row)
    return groups


def pick_cost(rows: Sequence[Row]) -> float:
    # A tie goes against the model.
    pick = min(rows, key=lambda row: (row.model, -row.real))
    return pick.real / min(row.real for row in rows)


def score(rows: Sequence[Row]) -> Scores:
    """A problem with only one row counts towards the medians alone."""
    problems = [sorted(group, key=lambda row: row.real)
                for group in grouped(rows, lambda row: row.key).values() if len(group) >= 2]
    pairs = [(fast, slow) for problem in problems for fast, slow in itertools.combinations(problem, 2)
             if slow.real / fast.real >= DISTINCT]
    return Scores(len(problems), len(pairs), sum(fast.model < slow.model for fast, slow in pairs),
                  statistics.median(max(row.ratio, 1 / row.ratio) for row in rows),
                  statistics.median(row.ratio for row in rows), list(map(pick_cost, problems)))


def quartiles(values: list[float]) -> list[float]:
    return statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3


def residuals(rows: Iterable[Row]) -> list[Residual]:
    return [Residual(solver, len(group), quartiles([row.ratio for row in group]))
            for solver, group in sorted(grouped(rows, lambda row: row.solver).items())]
