"""Reads what the checks print."""

import re
from dataclasses import dataclass
from pathlib import PurePath

CHECKS = ("memory", "init", "race", "wait", "barrier")
STATUS_WITH_FINDINGS = 66

Place = tuple[str, int]  # a file's name and a line


@dataclass(frozen=True)
class Finding:
    check: str
    headline: str
    places: frozenset[Place]


def findings_in(errors: str) -> list[Finding]:
    return [Finding(check, headline, frozenset((PurePath(path).name, int(line)) for path, line
                                               in re.findall(r" at (\S+?):(\d+)", details)))
            for headline, check, details
            in re.findall(r"^libkmd: (.*) \[(\w+)\]\n((?: .*\n)*)", errors, re.M)]


def split_by_case(errors: str) -> dict[str, str]:
    """What follows each line of `case NAME`, with which the programs announce a case."""
    _, *parts = re.split(r"^case (\w+)\n", errors, flags=re.M)
    return dict(zip(parts[::2], parts[1::2]))
