"""Reads the reports of libkmd's checks out of a suite's log."""

import re
from dataclasses import dataclass

MAX_PLACES = 1000  # that libkmd shows in one process
CHECKS = "memory|init|race|wait|barrier"
HIDDEN = "hidden"  # in place of a check, for findings that the log lacks

# Not anchored: a case's own output need not end its line.
HEADING = re.compile(rf"libkmd: .* \[(?P<check>{CHECKS})\]$", re.M)
EVENT = re.compile("|".join([
    rf"{HEADING.pattern}(?:\n  .*)*",
    r"libkmd: \d+ findings? at \d+ places?(?P<summary>.*(?:\n  .*)*)",
    r"\[ +RUN +\] (?P<case>[^\s,]+)",
    r"\[ +(?:OK|FAILED|SKIPPED) +\]",
    r"(?P<start>\[=+\] Running)",
]), re.M)


@dataclass(frozen=True)
class Finding:
    check: str
    case: str  # the first to reach it in its process; empty outside googletest's cases
    report: str


def findings_in(log: str) -> list[Finding]:
    findings = []
    case, shown = "", 0  # of the current process
    for event in EVENT.finditer(log):
        if event["check"]:
            findings.append(Finding(event["check"], case, event[0]))
            shown += 1
            # Counted here, as a process that dies prints no summary.
            if shown == MAX_PLACES:
                findings.append(Finding(HIDDEN, case, f"a process shows only {MAX_PLACES} places"))
        elif event["summary"] is not None:
            listed = len(re.findall(rf"^ +\d+ +(?:{CHECKS}) ", event["summary"], re.M))
            # Some cases capture their standard error.
            if listed > shown or ("not shown" in event["summary"] and shown < MAX_PLACES):
                findings.append(Finding(HIDDEN, case, f"the log lacks reports of this summary:\n{event[0]}"))
            shown = 0
        elif event["start"]:
            case, shown = "", 0
        else:
            case = event["case"] or ""
    return findings
