"""How a case ended."""

import re
from dataclasses import dataclass

PASSED, FAILED, SKIPPED, STOPPED = VERDICTS = ("passed", "failed", "skipped", "stopped")


@dataclass(frozen=True)
class Outcome:
    verdict: str
    output: str = ""  # what the case printed, then why it was stopped or how its process died


Outcomes = dict[str, Outcome]


class CannotRun(Exception):
    """A suite did not get as far as its cases."""


def with_silent_skips(outcomes: Outcomes, message: str) -> Outcomes:
    """Some programs report a case as passed though it only printed that it could not run."""
    return {case: Outcome(SKIPPED, outcome.output)
            if outcome.verdict == PASSED and re.search(message, outcome.output) else outcome
            for case, outcome in outcomes.items()}
