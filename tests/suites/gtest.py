"""Runs a googletest program to its end, past cases that crash or hang."""

import os
import re
import select
import signal
import subprocess
import tempfile
from typing import IO, Iterator

PASSED, FAILED, SKIPPED, TIMED_OUT = OUTCOMES = ("passed", "failed", "skipped", "timed out")
Outcomes = dict[str, str]

VERDICTS = {"OK": PASSED, "FAILED": FAILED, "SKIPPED": SKIPPED}
# Not anchored: a case's own output need not end its line.
MARKER = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+)")


def output_lines(process: "subprocess.Popen[bytes]", patience: float) -> Iterator[str]:
    """Raises TimeoutError once the process has been silent for that many seconds."""
    assert process.stdout
    rest = b""
    while select.select([process.stdout], [], [], patience)[0]:
        chunk = os.read(process.stdout.fileno(), 1 << 16)
        if not chunk:
            yield rest.decode(errors="replace")
            return
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.decode(errors="replace") for line in lines)
    raise TimeoutError


def run_once(command: list[str], patience: float, outcomes: Outcomes, log: IO[str]) -> bool:
    """Adds the outcomes of one process. Returns whether it stopped in a case."""
    current = None
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, start_new_session=True) as process:
        try:
            for line in output_lines(process, patience):
                print(line, file=log)
                marker = MARKER.search(line)
                if marker and marker[1] == "RUN":
                    current = marker[2]
                elif marker and marker[2] == current:
                    outcomes[marker[2]] = VERDICTS[marker[1]]
                    current = None
            # 1 is googletest's own status after a failed case.
            if current or process.wait() not in (0, int(FAILED in outcomes.values())):
                outcomes[current or "(outside any case)"] = FAILED
        except TimeoutError:
            outcomes[current or "(outside any case)"] = TIMED_OUT
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return current is not None


def run(command: list[str], pattern: str, patience: float, log: IO[str]) -> Outcomes:
    """Runs the cases that match a googletest filter."""
    outcomes: Outcomes = {}
    wanted, _, unwanted = pattern.partition("-")
    while True:
        with tempfile.NamedTemporaryFile("w") as flags:
            print(f"--gtest_filter={wanted}-{':'.join([unwanted, *outcomes])}", file=flags, flush=True)
            if not run_once([*command, f"--gtest_flagfile={flags.name}"], patience, outcomes, log):
                return outcomes or {"(no case matched)": FAILED}
