"""How a case ended."""

from dataclasses import dataclass

PASSED, FAILED, SKIPPED, STOPPED = VERDICTS = ("passed", "failed", "skipped", "stopped")


@dataclass(frozen=True)
class Outcome:
    verdict: str
    output: str = ""  # what the case printed, then why it was stopped or how its process died


Outcomes = dict[str, Outcome]
