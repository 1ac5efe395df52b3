"""llama.cpp's test-backend-ops, which compares each of ggml's operations with the CPU's."""

import csv
import platform
import re

from job import Job
from outcome import FAILED, PASSED, SKIPPED, STOPPED, CannotRun, Outcome, Outcomes
from supervisor import Stopped, Supervised

PROGRAM = f"/usr/libexec/{platform.machine()}-linux-gnu/ggml/test-backend-ops"
VERDICTS = {"OK": PASSED, "FAIL": FAILED, "not supported": SKIPPED}
# Not anchored: an error's size comes first on the line.
RESULT = re.compile(r"  ([A-Z]\w+\(.*\)): (?:\x1b\[[\d;]+m)?(OK|FAIL|not supported)")
# Those of many gigabytes run apart: only a first process that goes on to its end reaches all fusions.
ALL_BUT_THE_LARGEST = "^(?!.*n=8400000,)"
LOST_FUSIONS = "(the fused cases that the first process did not reach)"
NAMES_PER_PROCESS = 400  # They share one argument, which Linux limits to 128 KiB.


def command(job: Job, mode: str, *options: str) -> list[str]:
    return job.command(PROGRAM, mode, "-b", "ROCm0", *options, stack="sid")


def list_cases(job: Job) -> dict[str, bool]:
    """Whether the back end has each case, in their order. Those that fuse operations are missing."""
    with Supervised(command(job, "support", "--output", "csv"), job.caps) as program:
        lines = list(program.lines())
    rows = csv.reader(line for line in lines if line.startswith('"ROCm0"'))
    cases = {f"{operation}({parameters})": supported == "1"
             for _, operation, parameters, _, supported, *_ in rows}
    if not cases:
        raise CannotRun("\n".join([*lines, "it lists no case"]))
    return cases


def run_once(job: Job, expected: list[str], *options: str) -> tuple[Outcomes, bool]:
    """The outcomes of one process, and whether it ended early.

    A case's name comes only with its result, so a bad end is put down to the next one expected.
    """
    outcomes: Outcomes = {}
    output: list[str] = []
    with Supervised(command(job, "test", *options), job.caps) as program:
        try:
            for line in program.lines():
                print(line, file=job.log)
                output.append(line)
                if result := RESULT.search(line):
                    name, verdict = result[1], VERDICTS[result[2]]
                    if name not in outcomes or verdict == FAILED:  # Some cases come twice.
                        outcomes[name] = Outcome(verdict, "\n".join(output))
                    output = []
                    program.restart_clock()
            any_failed = any(outcome.verdict == FAILED for outcome in outcomes.values())
            if program.process.returncode == int(any_failed) and outcomes.keys() >= set(expected):
                return outcomes, False
            verdict, reason = FAILED, f"ended with status {program.process.returncode}"
        except Stopped as cap:
            verdict, reason = STOPPED, str(cap)
    print(reason, file=job.log)
    culprit = next((name for name in expected if name not in outcomes), "(outside any listed case)")
    return outcomes | {culprit: Outcome(verdict, "\n".join([*output, reason]))}, True


def run(job: Job) -> Outcomes:
    listed = list_cases(job)
    job.available = len(listed)
    outcomes: Outcomes = {}
    if job.only:
        wanted = set(filter(job.wants, listed))
    elif job.sample.size < len(listed):
        supported = (name for name in listed if listed[name])
        wanted = set(job.sample.draw(supported, lambda name: name.partition("(")[0]))
    else:
        wanted = set(listed)
        outcomes, interrupted = run_once(job, [name for name in listed if re.match(ALL_BUT_THE_LARGEST, name)],
                                         "-p", ALL_BUT_THE_LARGEST)
        if interrupted:
            outcomes[LOST_FUSIONS] = Outcome(FAILED, "they are not listed, so no later process runs them")
    while names := [name for name in listed if name in wanted and name not in outcomes][:NAMES_PER_PROCESS]:
        outcomes |= run_once(job, names, "-o", ",".join(names))[0]
    return outcomes
