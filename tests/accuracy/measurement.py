"""Has MIOpen time solvers on an emulated card, and outlives the runner's crashes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Iterator, Sequence

from convolution import parse_key
from database import CARDS, Problem, Timing, installed
from harness import ROCM7
from rocm_programs import build
from scores import Row
from supervisor import Caps, Stopped, Supervised

RUNNER = Path(__file__).resolve().parent / "runner"
SETTINGS = {
    "KMD_CLOCK": "model", "KMD_KERNELS": "sample",
    # A key that MIOpen spells otherwise must find no solver.
    "MIOPEN_DEBUG_CONV_IMMED_FALLBACK": 0,
    "MIOPEN_DEBUG_GCN_ASM_KERNELS": 0, "MIOPEN_DEBUG_CONV_WINOGRAD": 0, "MIOPEN_DEBUG_CONV_IMPLICIT_GEMM": 0,
}


@dataclass(frozen=True)
class Failure:
    """A solver that has a real time and no modelled one."""

    key: str
    solver: str
    real: float
    reason: str


@dataclass(frozen=True)
class Case:
    key: str
    timing: Timing
    tag: int  # see write_databases

    def request(self) -> str:
        """A line of the runner's input."""
        shape = parse_key(self.key)
        sizes = shape.x + shape.w + shape.y + shape.padding + shape.stride + shape.dilation
        return " ".join(map(str, (self.key, self.timing.solver, self.tag, shape.direction, shape.type,
                                  shape.layout, shape.groups, *sizes)))

    def failure(self, reason: str) -> Failure:
        return Failure(self.key, self.timing.solver, self.timing.milliseconds, reason)

    def result(self, milliseconds: float) -> Row | Failure:
        if milliseconds <= 0:
            return self.failure("MIOpen measured zero or less")
        return Row(self.key, self.timing.solver, self.timing.milliseconds, milliseconds)


def cases_of(problem: Problem) -> list[Case]:
    return [Case(problem.key, timing, tag) for tag, timing in enumerate(problem.timings, 1)]


def write_databases(directory: Path, card: str, problems: Sequence[Problem]) -> None:
    """Makes a system find database that has tags in place of times, beside AMD's tuned parameters.

    MIOpen's API gives a solver's number and recorded time, but not its name. Asking it for the solver
    with a tag also proves that it builds the same key, and that it still finds the solver applicable.
    """
    with open(directory / f"{card}.HIP.fdb.txt", "w") as file:
        for problem in problems:
            entries = (f"{case.timing.solver}:{case.tag},0,{case.timing.algorithm}" for case in cases_of(problem))
            print(problem.key, ";".join(entries), sep="=", file=file)
    parameters = installed(f"{card}.db.txt")
    if parameters.exists():  # gfx1030 has none
        (directory / parameters.name).symlink_to(parameters)


def run_until_crash(command: list[str], cases: Sequence[Case], caps: Caps,
                    log: IO[str]) -> Iterator[Row | Failure]:
    """The outcomes of the first case and of those after it, up to one that ends the runner."""
    remaining = iter(cases)
    last_words = ""
    with Supervised(command, caps) as runner:
        try:
            for line in filter(None, runner.lines()):
                print(line, file=log, flush=True)
                if line.startswith("accuracy: took "):
                    yield next(remaining).result(float(line.split()[2]))
                elif line.startswith("accuracy: failed: "):
                    yield next(remaining).failure(line.removeprefix("accuracy: failed: "))
                else:
                    last_words = line
                    continue
                runner.restart_clock()
            reason = f"status {runner.process.returncode} after: {last_words[:200]}"
        except Stopped as cap:
            reason = str(cap)
    if case := next(remaining, None):
        yield case.failure(reason)


def measure(profile: str, problems: Sequence[Problem], cache: Path, caps: Caps,
            log: IO[str]) -> Iterator[Row | Failure]:
    """One outcome for each solver of each problem."""
    runner = build("accuracy", RUNNER,
                   ["clang++", "-std=c++20", "-O1", str(RUNNER / "main.cpp"), "-lMIOpen", "-lamdhip64"])
    cases = []
    for problem in problems:
        try:
            parse_key(problem.key)
            cases += cases_of(problem)
        except ValueError as error:
            yield from (case.failure(str(error)) for case in cases_of(problem))

    with tempfile.TemporaryDirectory(prefix="kmd-accuracy-") as name:
        scratch = Path(name)
        write_databases(scratch, CARDS[profile], problems)
        command = ROCM7.command(runner, scratch / "requests", profile=profile, env={
            **SETTINGS, "MIOPEN_SYSTEM_DB_PATH": scratch, "MIOPEN_USER_DB_PATH": scratch / "user",
            "MIOPEN_CUSTOM_CACHE_DIR": cache})
        done = 0
        while remaining := cases[done:]:
            (scratch / "requests").write_text("".join(case.request() + "\n" for case in remaining))
            for outcome in run_until_crash(command, remaining, caps, log):
                done += 1
                yield outcome
