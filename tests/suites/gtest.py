"""Runs a googletest program to its end, past cases that crash, hang or fill the memory."""

import re
import tempfile
from typing import IO

from outcome import FAILED, PASSED, SKIPPED, STOPPED, Outcome, Outcomes
from supervisor import Caps, Stopped, Supervised

VERDICTS = {"OK": PASSED, "FAILED": FAILED, "SKIPPED": SKIPPED}
# Not anchored: a case's own output need not end its line.
MARKER = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+)")
NO_CASE = "(outside any case)"


def run_once(command: list[str], caps: Caps, log: IO[str]) -> tuple[Outcomes, bool]:
    """The outcomes of one process, and whether it ended in the middle of a case."""
    outcomes: Outcomes = {}
    current = None
    output: list[str] = []

    def end_abnormally(verdict: str, reason: str) -> None:
        print(reason, file=log)
        outcomes[current or NO_CASE] = Outcome(verdict, "\n".join([*output, reason]))

    with Supervised(command, caps) as program:
        try:
            for line in program.lines():
                print(line, file=log)
                output.append(line)
                marker = MARKER.search(line)
                if marker and marker[1] == "RUN":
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
            end_abnormally(STOPPED, str(cap))
    return outcomes, current is not None


def run(command: list[str], pattern: str, caps: Caps, log: IO[str]) -> Outcomes:
    """Runs the cases that match a googletest filter, in as few processes as they allow."""
    outcomes: Outcomes = {}
    wanted, _, unwanted = pattern.partition("-")
    interrupted = True
    while interrupted:
        with tempfile.NamedTemporaryFile("w") as flags:
            print(f"--gtest_filter={wanted}-{':'.join([unwanted, *outcomes])}", file=flags, flush=True)
            more, interrupted = run_once([*command, f"--gtest_flagfile={flags.name}"], caps, log)
        outcomes |= more
    return outcomes or {"(no case matched)": Outcome(FAILED)}


def run_alone(command: list[str], case: str, caps: Caps, log: IO[str]) -> Outcome:
    """Runs one case in a process of its own, whose start and end count as part of the case."""
    outcomes, _ = run_once([*command, f"--gtest_filter={case}"], caps, log)
    return outcomes.get(NO_CASE) or outcomes.get(case) or Outcome(FAILED, "it did not run")


def cases_in(listing: str) -> list[str]:
    """The names in the output of --gtest_list_tests, without the disabled ones."""
    names = [suite + case for suite, cases in re.findall(r"^(\S+\.).*\n((?:  .*\n)+)", listing, re.M)
             for case in re.findall(r"^  (\S+)", cases, re.M)]
    return [name for name in names if "DISABLED_" not in name]
