"""The rows for what the modelled clock and the counters cost on the benchmark's kernels."""

import statistics
from typing import Iterator

from kernels import KERNELS, on_gpu, on_pocl
from session import Session
from table import Row, Target, at_most, time_row


def compare(session: Session, what: str, target: Target | None, **settings: object) -> Iterator[Row]:
    if session.small:
        on_pocl(session, " ".join(KERNELS))
        on_gpu(session, " ".join(KERNELS), session.profiles[0], **settings)
        return
    for kernel in KERNELS:
        on_pocl(session, kernel)
    for profile in session.profiles:
        ratios = []
        for kernel in KERNELS:
            row = time_row(f"`{kernel}` {what} on `{profile}`", on_gpu(session, kernel, profile, **settings),
                           on_gpu(session, kernel, profile), target)
            ratios.append(row.figure)
            yield row
        yield Row(f"**Geometric mean of {what} time on `{profile}`**", statistics.geometric_mean(ratios), target)


def clock(session: Session) -> Iterator[Row]:
    yield from compare(session, "modelled", at_most(3), KMD_CLOCK="model")
    if not session.small:
        on_pocl(session, "empty")
        modelled, plain = (on_gpu(session, "empty", session.profiles[0], KMD_CLOCK=clock)
                           for clock in ("model", "host"))
        yield time_row("Empty launch and wait, modelled", modelled, plain, at_most(3))


def counters(session: Session) -> Iterator[Row]:
    yield from compare(session, "counted", None, KMD_COUNTERS=session.scratch / "counters.json")


GROUPS = {"clock": clock, "counters": counters}
