"""The buggy kernels, with what the comments in their sources say that each report must name."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from .findings import Finding, Place

HIP = Path(__file__).resolve().parent / "hip"
OPENCL = HIP.with_name("opencl")

MARKER = re.compile(r"\S +// \[(\w+)\]$")


@dataclass(frozen=True)
class Bug:
    name: str
    check: str
    places: frozenset[Place]
    may_fault: bool

    def is_among(self, findings: Iterable[Finding]) -> bool:
        return any(finding.check == self.check and self.places <= finding.places
                   for finding in findings)


def hip_bugs_of(source: Path) -> list[Bug]:
    """A case has the markers above it, or else shares those of the case before it."""
    bugs: list[Bug] = []
    check = ""
    places: set[Place] = set()
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if marker := MARKER.search(line):
            check = marker[1]
            places.add((source.name, number))
        elif case := re.match(r"(\w*)TWINS(?:_IF)?\((\w+)", line):
            bugs.append(Bug(case[2], check, frozenset(places or bugs[-1].places),
                            may_fault=case[1] == "FAULTING_"))
            places = set()
    return bugs


def hip_bugs() -> list[Bug]:
    return [bug for source in sorted(HIP.glob("*.hpp")) for bug in hip_bugs_of(source)]
