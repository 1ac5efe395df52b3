"""The rows for what KMD_CHECK=all costs: the time and the memory of the benchmark's kernels."""

import statistics
from typing import Iterator

from kernels import KERNELS, command, on_gpu, on_pocl
from overheads import PRELOAD, run_once
from session import Failure, Samples, Session
from table import Row, at_most, time_row

TIME_TARGET, MEMORY_TARGET = at_most(20), at_most(4)


def time_and_peak(session: Session, kernel: str, profile: str, *settings: str) -> tuple[float, float]:
    """The kernel's time, and the peak resident bytes of its process, shared memory included."""
    process = run_once(session, PRELOAD, f"KMD_PROFILE={profile}", *settings,
                       *command(session, kernel, profile, "check"))
    if process.status:
        raise Failure(f"{kernel} on {profile} ended with {process.status:g}")
    return Samples(process.output.decode(), session.cpu_time).best(), process.peak_bytes


def one_kernel(session: Session, kernel: str, profile: str) -> tuple[Row, Row]:
    plain_time, plain_peak = time_and_peak(session, kernel, profile)
    time, peak = time_and_peak(session, kernel, profile, "KMD_CHECK=all")
    return (time_row(f"`{kernel}` checked on `{profile}`", time, plain_time, TIME_TARGET),
            Row(f"Peak memory of `{kernel}` checked on `{profile}`", peak / plain_peak, MEMORY_TARGET,
                f"{peak / 1e6:.0f} MB", f"{plain_peak / 1e6:.0f} MB"))


def check_results(session: Session) -> None:
    """The kernels draw no finding, and compute the same as with no checks."""
    names = " ".join(KERNELS)
    on_pocl(session, names)
    for profile in session.profiles:
        on_gpu(session, names, profile, KMD_CHECK="all")


def cost(session: Session) -> Iterator[Row]:
    if session.small:
        check_results(session)
        return
    for kernel in KERNELS:
        on_pocl(session, kernel)
    for profile in session.profiles:
        # This keeps the code object, so that the compiler's memory is in no peak.
        on_gpu(session, "empty", profile)
        pairs = []
        for kernel in KERNELS:
            pairs.append(one_kernel(session, kernel, profile))
            yield from pairs[-1]
        for what, rows in zip(("time", "memory"), zip(*pairs)):
            yield Row(f"**Geometric mean of checked {what} on `{profile}`**",
                      statistics.geometric_mean(row.figure for row in rows), rows[0].target)


GROUPS = {"checks": cost}
