"""One suite's run on one machine, and the ways in which it starts programs."""

import os
import re
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Callable

import gtest
from gtest import Case
from outcome import Outcomes
from sampling import Sample
from supervisor import Caps

CHECKOUT = Path(__file__).resolve().parents[2]
STACK = str(CHECKOUT / "tools/stack")
# The references' idle threads would spin on the cores that run the kernels.
QUIET_REFERENCES = ["OMP_WAIT_POLICY=passive", "OPENBLAS_NUM_THREADS=1"]
# HIP unpacks and copies a library's kernels for every target, over 1 GB of them for RCCL.
FEWER_PAGE_FAULTS = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"
# Findings are judged from the log, and so must not fail their process.
ALL_CHECKS = ["KMD_CHECK=all", "KMD_CHECK_STATUS=0"]


def files_in_root(pattern: str) -> list[Path]:
    """The files of the rocm7 root that match a pattern, by their paths outside it."""
    return sorted(Path(os.environ["KMD_STACKS_DIR"], "rocm7").glob(pattern))


def programs_of(package: str, pattern: str) -> list[str]:
    """The names of a package's test programs, which are on the root's PATH."""
    return [path.name for path in files_in_root(f"usr/libexec/rocm/{package}/{pattern}")]


def directory_of(program: str) -> str:
    return os.path.dirname(subprocess.check_output([STACK, "rocm7", "which", program], text=True))


@dataclass
class Job:
    profile: str
    quick: bool
    only: str | None  # a shell pattern for the cases, in place of the sample
    sample: Sample
    caps: Caps
    directory: Path  # temporary, and the programs' home, so that no cache is shared
    log: IO[str]
    checked: bool = False
    available: int = 0  # the cases that the sample was drawn from

    def command(self, *arguments: str, stack: str = "rocm7") -> list[str]:
        """The arguments may start with assignments to variables."""
        return [STACK, "--profile", self.profile, stack, "env", f"--chdir={self.directory}",
                f"HOME={self.directory}", *QUIET_REFERENCES, FEWER_PAGE_FAULTS,
                *(ALL_CHECKS if self.checked else []), *arguments]

    def target(self) -> str:
        """The GPU's architecture, such as gfx942."""
        agents = subprocess.check_output(self.command("rocminfo"), text=True)
        return str(re.findall(r"Name: +(gfx\w+)", agents)[0])

    def wants(self, case: str) -> bool:
        return fnmatchcase(case, self.only or "*")

    def gtest(self, pattern: str, *arguments: str) -> Outcomes:
        return gtest.run(self.command(*arguments), self.only or pattern, self.caps, self.log)

    def list_cases(self, *arguments: str, pattern: str = "*") -> list[Case]:
        cases = gtest.list_cases(self.command(*arguments), pattern, self.caps)
        self.available += len(cases)
        return cases

    def gtest_sample(self, draw: Callable[[list[Case]], list[Case]], *arguments: str,
                     pattern: str = "*") -> Outcomes:
        """Runs what a function draws from those of a program's cases that match the pattern."""
        cases = self.list_cases(*arguments, pattern=self.only or pattern)
        names = [case.name for case in (cases if self.only else draw(cases))]
        return gtest.run_named(self.command(*arguments), names, self.caps, self.log)


def of_program(program: str, outcomes: Outcomes) -> Outcomes:
    """For a suite of several programs, whose cases may share names."""
    return {f"{program} {case}": outcome for case, outcome in outcomes.items()}
