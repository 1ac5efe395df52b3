"""The buggy kernels, with what the comments in their sources say that each report must name."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterable

from .findings import Finding, Place

HIP = Path(__file__).resolve().parent / "hip"
OPENCL_SOURCE = HIP.with_name("opencl") / "bugs.cl"

MARKER = re.compile(r"\S +// \[(\w+)( by source)?\]$")


@dataclass(frozen=True)
class Bug:
    name: str
    check: str
    places: frozenset[Place]
    may_fault: bool
    is_in_machine_code: bool = True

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


def opencl_bugs() -> list[Bug]:
    """A case has the markers inside it."""
    bugs: list[Bug] = []
    for number, line in enumerate(OPENCL_SOURCE.read_text().splitlines(), 1):
        if case := re.match(r"(\w*)CASE\((\w+)", line):
            bugs.append(Bug(case[2], "", frozenset(), may_fault=case[1] == "FAULTING_"))
        elif marker := MARKER.search(line):
            bugs[-1] = replace(bugs[-1], check=marker[1], is_in_machine_code=not marker[2],
                               places=bugs[-1].places | {(OPENCL_SOURCE.name, number)})
    return bugs
