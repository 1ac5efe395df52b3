"""The rows that compare KMD_CHECK=all with Oclgrind: what each finds, and how fast it runs."""

import re
import statistics
from dataclasses import replace
from typing import Iterator

import kernels
from checks.corpus import OPENCL_SOURCE, Bug, opencl_bugs
from checks.findings import Finding, findings_in
from checks.opencl_runs import opencl_program, run_opencl
from harness import HOST
from session import Failure, Session, compile_program, install
from table import Row, Target, TextRow, duration

OCLGRIND = ("oclgrind", "--data-races", "--uninitialized")
# GCC would make the random inputs of a kernel in another order than the GPU's side does.
HOST_COMPILER = "clang++-19"
# Our check for each kind of Oclgrind's messages.
CHECK_OF_MESSAGE = {"Invalid|Unaligned": "memory", "[Uu]ninitialized": "init", "data race": "race",
                    "divergence": "barrier"}
# Oclgrind takes up to seconds for each of these at its small size. It crashes in `nbody`, and
# reports `unit_vectors` falsely.
TIMED_KERNELS = ("triad", "reduce", "scan", "mandelbrot", "histogram", "sparse", "ode_f64", "max_pool")
TIME_TARGET = Target("at least", 20)


def found_by_oclgrind(side: str, bug: Bug) -> list[Finding]:
    # A process for each case, as it stops reporting after 1,000 messages.
    errors = HOST.run(*OCLGRIND, opencl_program(HOST, HOST_COMPILER), OPENCL_SOURCE, side, bug.name,
                      preload=False, status=None).stderr
    if f"case {bug.name}\n" not in errors:
        raise Failure(f"could not run {bug.name} under Oclgrind: {errors}")
    return [Finding(check, re.sub(r"( address)? 0x\w+", "", headline),
                    frozenset((name, int(line)) for line, name
                              in re.findall(r"At line (\d+) .*of (\S+):", details)))
            for headline, details in re.findall(r"^(\S.*)\n((?:\t.*\n)+)", errors, re.M)
            for pattern, check in CHECK_OF_MESSAGE.items() if re.search(pattern, headline)]


def found_by_libkmd(side: str, bug: Bug, profile: str) -> list[Finding]:
    errors = run_opencl(profile, side, [bug]).stderr
    if f"case {bug.name}\n" not in errors:
        raise Failure(f"could not run {bug.name} on {profile}: {errors}")
    return findings_in(errors)


def describe(bug: Bug, findings: list[Finding]) -> str:
    """The first finding of the bug's kind at one of its lines, or nothing."""
    for finding in findings:
        if finding.check == bug.check and finding.places & bug.places:
            lines = sorted(line for name, line in finding.places if name == OPENCL_SOURCE.name)
            return f"{finding.headline}, at {' and '.join(map(str, lines))}"
    return ""


def bug_rows(session: Session) -> Iterator[Row | TextRow]:
    profile = session.profiles[0]
    we_find_too: dict[Bug, bool] = {}
    for bug in opencl_bugs():
        ours = describe(bug, found_by_libkmd("bugs", bug, profile))
        theirs = describe(bug, found_by_oclgrind("bugs", bug))
        if theirs:
            we_find_too[bug] = bool(ours)
        yield TextRow(f"`{bug.name}`", ours or "nothing", theirs or "nothing",
                      bug.check + ("" if bug.is_in_machine_code else ", only in the source"))
    visible = [found for bug, found in we_find_too.items() if bug.is_in_machine_code]
    for which, found in (("", list(we_find_too.values())), (" that machine code shows", visible)):
        yield Row(f"**Share of Oclgrind's bugs{which}, on `{profile}`**", 100 * statistics.mean(found),
                  Target("at least", 100, "%"), str(sum(found)), str(len(found)))
    yield TextRow("**Correct twins that draw a report**",
                  str(sum(bool(found_by_libkmd("twins", bug, profile)) for bug in opencl_bugs())),
                  str(sum(bool(found_by_oclgrind("twins", bug)) for bug in opencl_bugs())))


def on_oclgrind(session: Session, kernel: str) -> float:
    """Also leaves the result that later runs of the kernel must have."""
    program = compile_program("opencl-host", "opencl/main.cpp", HOST_COMPILER, "-lOpenCL", stack=HOST)
    _, *arguments = kernels.command(session, kernel, "oclgrind", "save")
    return session.run(*OCLGRIND, "--num-threads", session.threads, program, *arguments, profile=None,
                       stack=HOST).best()


def speed_rows(session: Session) -> Iterator[Row]:
    """The program times its launches after a warm-up, so start-up and compiling are left out."""
    session = replace(session, small=True, repetitions=min(session.repetitions, 2))
    profile = session.profiles[0]
    ratios = []
    for kernel in TIMED_KERNELS:
        theirs = on_oclgrind(session, kernel)
        ours = kernels.on_gpu(session, kernel, profile, KMD_CHECK="all")
        ratios.append(theirs / ours)
        yield Row(f"Speed of `{kernel}` checked on `{profile}`, against Oclgrind", ratios[-1],
                  TIME_TARGET, duration(ours), duration(theirs))
    yield Row("**Geometric mean of speed against Oclgrind**", statistics.geometric_mean(ratios),
              TIME_TARGET)


def compare(session: Session) -> Iterator[Row | TextRow]:
    install("oclgrind")
    yield from bug_rows(session)
    yield from speed_rows(session)


GROUPS = {"oclgrind": compare}
