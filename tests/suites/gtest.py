"""Runs a googletest program to its end, past cases that crash, hang or fill the memory."""

import os
import re
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from findings import HEADING, MAX_PLACES
from outcome import FAILED, PASSED, SKIPPED, STOPPED, CannotRun, Outcome, Outcomes
from supervisor import Caps, OutOfMemory, Stopped, Supervised

VERDICTS = {"OK": PASSED, "FAILED": FAILED, "SKIPPED": SKIPPED}
# Not anchored: a case's own output need not end its line.
MARKER = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+)")
NO_CASE = "(outside any case)"


@dataclass(frozen=True)
class Case:
    suite: str  # such as checkin_lapack/GETRF
    test: str  # such as __float/12
    parameters: str = ""  # its type and value, as the listing prints them

    @property
    def name(self) -> str:
        return f"{self.suite}.{self.test}"

    @property
    def family(self) -> str:
        """Its name without the numbers that stand for its types and values."""
        return re.sub(r"^Id\d+/|/\d+\b", "", self.name)

    @property
    def numbers(self) -> list[int]:
        """The integers among its parameters."""
        return [int(number) for number in re.findall(r"(?<![\w.])-?\d+(?![\w.])", self.parameters)]


def open_outside(session: int) -> set[str]:
    """The files that the processes of other sessions have open."""
    paths = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # The process has ended, or is another user's.
            for link in Path(f"/proc/{pid}/fd").iterdir() if os.getsid(int(pid)) != session else []:
                with suppress(OSError):
                    paths.add(os.readlink(link))
    return paths


def take_captured(session: int, start: float) -> list[str]:
    """What a case that died had written while it captured its own output.

    googletest keeps every program's captures in /tmp. Those of a neighbouring suite are still
    open, or were removed here when its case died.
    """
    paths = sorted(Path("/tmp").glob("gtest_captured_stream.*"))
    in_use = open_outside(session)
    texts = []
    for path in paths:
        with suppress(FileNotFoundError):  # A neighbour's capture has ended.
            if str(path) not in in_use and path.stat().st_uid == os.getuid() and path.stat().st_mtime >= start:
                texts.append(path.read_text(errors="replace"))
                path.unlink()
    return texts


def run_once(command: list[str], caps: Caps, log: IO[str]) -> tuple[Outcomes, bool]:
    """The outcomes of one process, and whether it ended before its last case did."""
    outcomes: Outcomes = {}
    current = None
    output: list[str] = []
    start = time.time()
    reports = 0

    def end_abnormally(verdict: str, reason: str) -> None:
        ending = [*take_captured(program.process.pid, start), reason]
        print(*ending, sep="\n", file=log)
        outcomes[current or NO_CASE] = Outcome(verdict, "\n".join([*output, *ending]))

    with Supervised(command, caps) as program:
        try:
            for line in program.lines():
                print(line, file=log)
                output.append(line)
                reports += bool(HEADING.search(line))
                marker = MARKER.search(line)
                if marker and marker[1] == "RUN":
                    # The next cases need room for their findings.
                    if outcomes and reports >= MAX_PLACES // 2:
                        print(f"{reports} reports: starting afresh", file=log)
                        return outcomes, True
                    current, output = marker[2], []
                    program.restart_clock()
                elif marker and marker[2] == current:
                    outcomes[marker[2]] = Outcome(VERDICTS[marker[1]], "\n".join(output))
                    current, output = None, []
                    program.restart_clock()
            # 1 is googletest's own status after a failed case.
            any_failed = any(outcome.verdict == FAILED for outcome in outcomes.values())
            if current or program.process.returncode not in (0, int(any_failed)):
                end_abnormally(FAILED, f"ended with status {program.process.returncode}")
        except Stopped as cap:
            if isinstance(cap, OutOfMemory) and current and outcomes:
                print(f"{cap}, which earlier cases may hold: starting afresh", file=log)
            else:
                end_abnormally(STOPPED, str(cap))
    return outcomes, current is not None


def run(command: list[str], pattern: str, caps: Caps, log: IO[str]) -> Outcomes:
    """Runs the cases that match a googletest filter, in as few processes as they allow."""
    outcomes: Outcomes = {}
    wanted, _, unwanted = pattern.partition("-")
    interrupted = True
    while interrupted:
        # rocblas-test overrides the file's filter unless some argument holds this word.
        with tempfile.NamedTemporaryFile("w", suffix="--yaml") as flags:
            print(f"--gtest_filter={wanted}-{':'.join([unwanted, *outcomes])}", file=flags, flush=True)
            more, interrupted = run_once([*command, f"--gtest_flagfile={flags.name}"], caps, log)
        if interrupted and more.keys() <= outcomes.keys():
            raise CannotRun("the program runs cases that its filter excludes")
        outcomes |= more
    return outcomes or {"(no case matched)": Outcome(FAILED)}


def run_named(command: list[str], names: list[str], caps: Caps, log: IO[str]) -> Outcomes:
    """Runs exactly these cases. One that the program passes over has failed."""
    outcomes = run(command, ":".join(names), caps, log) if names else {}
    return {name: Outcome(FAILED, "it did not run") for name in names} | outcomes


def run_alone(command: list[str], case: str, caps: Caps, log: IO[str]) -> Outcome:
    """Runs one case in a process of its own, whose start and end count as part of the case."""
    outcomes, _ = run_once([*command, f"--gtest_filter={case}"], caps, log)
    return outcomes.get(NO_CASE) or outcomes.get(case) or Outcome(FAILED, "it did not run")


def cases_in(listing: str) -> list[Case]:
    """The cases in the output of --gtest_list_tests, without the disabled ones."""
    suites = re.findall(r"^(\S+)\.(?:  # (.*))?\n((?:  .*\n)+)", listing, re.M)
    cases = [Case(suite, test, f"{kind} {value}".strip()) for suite, kind, tests in suites
             for test, value in re.findall(r"^  (\S+)(?:  # (.*))?$", tests, re.M)]
    return [case for case in cases if "DISABLED_" not in case.name]


def list_cases(command: list[str], pattern: str, caps: Caps) -> list[Case]:
    with Supervised([*command, "--gtest_list_tests", f"--gtest_filter={pattern}"], caps) as program:
        listing = "\n".join(program.lines())
        if program.process.returncode:
            raise CannotRun(f"{listing}\nlisting its cases ended with status {program.process.returncode}")
    return cases_in(listing)
