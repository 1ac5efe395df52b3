"""The rows of llama.cpp's tensor library, ggml: its HIP back end against its CPU back end."""

import functools
import re
import statistics
from dataclasses import replace
from typing import Iterator, Sequence

from harness import LIBRARY, MACHINE, SID
from session import Failure, Samples, Session, compile_program, install
from table import Row, Target, at_most, duration, time_row

OPERATIONS = ("soft_max", "silu", "rms_norm", "rope", "add", "mul", "copy_f16", "get_rows",
              "mat_vec_f16", "mat_vec_q4_0", "mat_vec_q4_k", "mat_vec_q8_0", "mat_mul_q4_0",
              "mat_mul_batched")
BACKEND_TESTS = f"/usr/libexec/{MACHINE}-linux-gnu/ggml/test-backend-ops"
# The whole suite is too long. These have small cases, where a dispatch's fixed cost counts most.
TESTED_OPERATIONS = "SILU,GELU,NEG,RMS_NORM,NORM,SCALE,CLAMP,SQR,CONCAT"


def profiles(session: Session) -> Sequence[str]:
    """Debian's ggml has no code for an MI300X."""
    return session.chosen_profiles or ("mi210", "rx7900xtx")


def run(session: Session, operations: Sequence[str], profile: str) -> Samples:
    install("sid", "llama.cpp")
    program = compile_program("ggml", "ggml/main.cpp", "clang++", "-lggml", "-lggml-base", stack=SID)
    return session.run(program, session.threads, session.repetitions, session.size, *operations,
                       profile=profile, stack=SID)


def rows_of(session: Session, operations: Sequence[str], profile: str) -> list[Row]:
    samples = run(session, operations, profile)
    return [time_row(f"ggml's `{name}` on `{profile}`", samples.best(f"{name}-gpu"),
                     samples.best(f"{name}-cpu"), at_most(12)) for name in operations]


def one_operation(operation: str, session: Session) -> Iterator[Row]:
    for profile in profiles(session):
        yield from rows_of(session, [operation], profile)


def all_operations(session: Session) -> Iterator[Row]:
    for profile in profiles(session):
        rows = rows_of(session, OPERATIONS, profile)
        yield from rows
        yield Row(f"**Geometric mean of ggml on `{profile}`**",
                  statistics.geometric_mean(row.figure for row in rows), at_most(4))


def threads(session: Session) -> Iterator[Row]:
    """Unlike OpenCL's caller, HIP's spins while it waits."""
    name = "mat_mul_q4_0"
    # In turn, because a virtual machine's speed drifts.
    times = [run(replace(session, threads=count, cpu_time=False), [name],
                 profiles(session)[0]).best(f"{name}-gpu") for count in (1, 2) * 3]
    one, two = min(times[0::2]), min(times[1::2])
    yield Row("Two threads against one while HIP's caller waits", one / two, Target("at least", 1.6),
              duration(two), duration(one), f"ggml's `{name}`")


def is_library_call(stack: str) -> bool:
    """Whether one of perf's stacks is in a system call whose first caller outside libc is libkmd."""
    frames = re.findall(r"^\s*\w+ (.*) \((.*)\)$", stack, re.M)
    callers = (file for _, file in frames if not re.search(r"kernel\.kallsyms|/libc\.so|vdso", file))
    return (any(symbol.startswith("entry_SYSCALL") for symbol, _ in frames)
            and next(callers, "") == str(LIBRARY))


def system_calls(session: Session) -> Iterator[Row]:
    install("sid", "llama.cpp")
    profile, data = profiles(session)[0], session.scratch / "perf.data"
    record = ["perf", "record", "--quiet", "--no-buildid", "--event=cpu-clock", "--freq=299",
              "--call-graph=dwarf,1024", f"--output={data}"]
    tested = session.run(*record, "env", f"LD_PRELOAD={LIBRARY}", f"KMD_PROFILE={profile}",
                         BACKEND_TESTS, "test", "-b", "ROCm0", "-o",
                         "SILU" if session.small else TESTED_OPERATIONS, profile=None, stack=SID)
    cases = re.search(r"([1-9]\d*)/\1 tests passed", tested.output)
    if not cases:
        raise Failure("passed no case of test-backend-ops")
    script = session.run("perf", "script", "--no-inline", "--fields=ip,sym,dso", f"--input={data}",
                         profile=None, stack=SID).output
    if "entry_SYSCALL" not in script:
        raise Failure("needs perf to see the kernel: run as root, or lower kernel.perf_event_paranoid")
    stacks = script.strip().split("\n\n")
    yield Row("Share of `test-backend-ops`' CPU time in system calls made by the library",
              100 * sum(map(is_library_call, stacks)) / len(stacks), Target("under", 5, "%"),
              notes=f"{cases[1]} cases on `{profile}`")


GROUPS = {"ggml": all_operations, "hip-threads": threads, "system-calls": system_calls}
SINGLE_OPERATIONS = {f"ggml.{name}": functools.partial(one_operation, name) for name in OPERATIONS}
