"""Runs the benchmark's programs in the rocm7 root, and reads the samples that they print."""

import functools
import hashlib
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

from harness import BUILD, ROCM7
from rocm_programs import build

HERE = Path(__file__).resolve().parent
KEPT = BUILD / "bench"
TIMEOUT = 600


@functools.cache
def compile_program(name: str, source: str, compiler: str, *flags: str) -> Path:
    # build() watches only the program's own directory.
    timing = hashlib.sha256((HERE / "timing.hpp").read_bytes()).hexdigest()
    return build(f"bench-{name}", (HERE / source).parent,
                 [compiler, "-std=c++20", "-O3", f"-DTIMING_HPP={timing}",
                  str(HERE / source), *flags])


class Failure(Exception):
    """A program failed, or its result is not the baseline's."""


@dataclass(frozen=True)
class Samples:
    """A program's lines of `NAME WALL CPU`."""

    output: str
    cpu_time: bool

    def all(self, name: str, column: int) -> list[float]:
        lines = (line.split() for line in self.output.splitlines())
        return [float(words[column]) for words in lines if words[:1] == [name]]

    def best(self, name: str = "time") -> float:
        """Other work on the machine only ever adds time."""
        return min(self.all(name, 2 if self.cpu_time else 1))


@dataclass(frozen=True)
class Session:
    """The settings of one run."""

    profiles: Sequence[str]
    repetitions: int
    threads: int
    cpu_time: bool
    small: bool
    wrapper: Sequence[str]
    verbose: bool
    scratch: Path

    @property
    def size(self) -> str:
        return "small" if self.small else "full"

    def run(self, *arguments: object, profile: str | None,
            env: Mapping[str, object] = {}) -> Samples:
        """Runs a program on an emulated GPU, or with no library if there is no profile."""
        command = ROCM7.command(*arguments, profile=profile, preload=bool(profile),
                              env={"KMD_THREADS": self.threads, **env})
        if profile:
            command = [*self.wrapper, *command]
        if self.verbose:
            print(shlex.join(command), file=sys.stderr)
        try:
            result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                    text=True, timeout=TIMEOUT, check=True)
        except subprocess.SubprocessError as error:
            status = getattr(error, "returncode", "a time-out")
            raise Failure(f"ended with {status}: {shlex.join(command)}") from None
        return Samples(result.stdout, self.cpu_time)
