"""Draws a seeded sample that has cases from every group."""

import random
from collections import defaultdict
from dataclasses import dataclass
from typing import Callable, Iterable, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Sample:
    seed: str
    size: int  # cases from each group

    def at_most(self, size: int) -> "Sample":
        return Sample(self.seed, min(self.size, size))

    def times(self, factor: int) -> "Sample":
        return Sample(self.seed, self.size * factor)

    def draw(self, cases: Iterable[T], group: Callable[[T], object],
             cost: Callable[[T], float] = lambda _: 0, cheap: float = 0) -> list[T]:
        """Draws from the cheap cases of each group, or from its cheapest if none is.

        A larger sample with the same seed holds all of a smaller one.
        """
        groups: dict[object, list[tuple[float, T]]] = defaultdict(list)
        for case in cases:
            groups[group(case)].append((cost(case), case))
        drawn = []
        for name, members in groups.items():
            limit = max(cheap, min(price for price, _ in members))
            affordable = [case for price, case in members if price <= limit]
            random.Random(f"{self.seed} {name}").shuffle(affordable)
            drawn += affordable[:self.size]
        return drawn
