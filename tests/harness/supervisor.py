"""Runs a program under caps on its time and its memory."""

import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Caps:
    seconds: float
    gibibytes: float


class Stopped(Exception):
    """A program reached a cap."""


class OutOfMemory(Stopped):
    """It was the cap on memory."""


def resident_bytes(session: int) -> int:
    """The memory that a session's processes hold. No rlimit fits: ROCm reserves terabytes."""
    pages = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # The process has ended.
            if os.getsid(int(pid)) == session:
                pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE")


class Supervised:
    """A running program. Leaving the `with` block ends it and its children."""

    def __init__(self, command: list[str], caps: Caps) -> None:
        self.caps = caps
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT, start_new_session=True)
        self.next_poll = time.monotonic() + POLL_SECONDS
        self.restart_clock()

    def __enter__(self) -> "Supervised":
        return self

    def __exit__(self, *_: object) -> None:
        with self.process, suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def restart_clock(self) -> None:
        self.deadline = time.monotonic() + self.caps.seconds

    def enforce_caps(self) -> None:
        now = time.monotonic()
        if now > self.deadline:
            raise Stopped(f"stopped after {self.caps.seconds:g} s")
        if now > self.next_poll:
            self.next_poll = now + POLL_SECONDS
            if resident_bytes(self.process.pid) > self.caps.gibibytes * (1 << 30):
                raise OutOfMemory(f"stopped at {self.caps.gibibytes:g} GiB of memory")

    def lines(self) -> Iterator[str]:
        """Its standard output and error, until it has ended. Raises Stopped at a cap."""
        assert self.process.stdout
        rest = b""
        while True:
            self.enforce_caps()
            if select.select([self.process.stdout], [], [], POLL_SECONDS)[0]:
                chunk = os.read(self.process.stdout.fileno(), 1 << 16)
                if not chunk:
                    break
                *lines, rest = (rest + chunk).split(b"\n")
                yield from (line.decode(errors="replace") for line in lines)
        yield rest.decode(errors="replace")
        while self.process.returncode is None:
            self.enforce_caps()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(POLL_SECONDS)
