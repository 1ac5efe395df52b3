"""Runs the benchmark's programs in a Debian root, and reads the samples that they print."""

import functools
import hashlib
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

from harness import BUILD, CHECKOUT, ROCM7, Stack
from rocm_programs import build

HERE = Path(__file__).resolve().parent
KEPT = BUILD / "bench"
TIMEOUT = 600


class Failure(Exception):
    """A program failed, or its result is not the baseline's."""


@functools.cache
def install(*parts: str) -> None:
    if subprocess.run([CHECKOUT / "tools/setup", *parts], check=False).returncode:
        raise Failure(f"needs tools/setup {' '.join(parts)}, which failed")


@functools.cache
def compile_program(name: str, source: str, compiler: str, *flags: str, stack: Stack = ROCM7) -> Path:
    # build() watches only the program's own directory.
    headers = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(HERE.glob("*.hpp"))))
    return build(f"bench-{name}", (HERE / source).parent,
                 [compiler, "-std=c++20", "-O3", f"-DHEADERS={headers.hexdigest()}",
                  str(HERE / source), *flags], stack)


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

    chosen_profiles: Sequence[str]
    repetitions: int
    threads: int
    cpu_time: bool
    small: bool
    wrapper: Sequence[str]
    verbose: bool
    scratch: Path

    @property
    def profiles(self) -> Sequence[str]:
        return self.chosen_profiles or ("mi300x", "rx7900xtx")

    @property
    def size(self) -> str:
        return "small" if self.small else "full"

    def run(self, *arguments: object, profile: str | None, env: Mapping[str, object] = {},
            stack: Stack = ROCM7) -> Samples:
        """Runs a program on an emulated GPU, or with no library if there is no profile."""
        command = stack.command(*arguments, profile=profile, preload=bool(profile),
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
