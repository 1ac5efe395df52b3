"""Reads AMD's times from MIOpen's find databases, and draws problems from them."""

import os
import random
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

# MIOpen names a database after the target and the number of compute units.
CARDS = {"mi210": "gfx90a68", "mi300x": "gfx942130", "rx6800xt": "gfx1030_36"}
# The values of a key's CRC-32, modulo 4.
KEY_SETS = {"fit": (0,), "validation": (2,), "odd": (1, 3)}
# Debian's MIOpen lacks the kernels of the others.
RUNNABLE = ("Gemm", "ConvOcl", "ConvDirectNaive")
# This one runs only in a fusion plan.
FUSED = "ConvOclDirectFwdFused"


@dataclass(frozen=True)
class Timing:
    solver: str
    algorithm: str
    milliseconds: float


@dataclass(frozen=True)
class Problem:
    key: str
    timings: tuple[Timing, ...]


@dataclass(frozen=True)
class Draw:
    problems: list[Problem]
    comparable: int  # problems that have two runnable solvers or more
    too_slow: int  # those of them that were left out


def installed(name: str) -> Path:
    """A file of MIOpen's databases, by its path outside the root."""
    return Path(os.environ["KMD_STACKS_DIR"], "rocm7/usr/share/miopen/db", name)


def parse_timing(entry: str) -> Timing:
    name, _, values = entry.partition(":")
    fields = values.split(",")
    if name.startswith("miopenConvolution"):  # gfx1030's older form
        return Timing(fields[0], name, float(fields[1]))
    return Timing(name, fields[2], float(fields[0]))


def comparable_problems(lines: Iterable[str], key_set: str) -> list[Problem]:
    problems = []
    for line in lines:
        key, _, entries = line.strip().partition("=")
        if zlib.crc32(key.encode()) % 4 not in KEY_SETS[key_set]:
            continue
        timings = tuple(timing for timing in map(parse_timing, entries.split(";"))
                        if timing.solver.startswith(RUNNABLE) and timing.solver != FUSED
                        and timing.milliseconds > 0)
        if len(timings) >= 2:
            problems.append(Problem(key, timings))
    return problems


def draw(problems: list[Problem], seed: str, count: int, longest: float) -> Draw:
    """Shuffles before it filters, so that a larger count or limit keeps the order of a smaller one."""
    shuffled = random.Random(seed).sample(problems, len(problems))
    quick = [problem for problem in shuffled
             if all(timing.milliseconds <= longest for timing in problem.timings)]
    return Draw(quick[:count], len(problems), len(problems) - len(quick))
