"""rocBLAS: a sample of each function, in each of its types."""

import math
import re
from functools import cache
from typing import NamedTuple

from argument_table import Layout, Table
from job import Job
from outcome import Outcomes, with_silent_skips

LAYOUT = Layout("usr/share/librocblas*-tests/data/rocblas_gtest.data", b"ROCblas\0", 576, {
    "function": (0, "64s"), "category": (128, "64s"), "strides": (288, "48s"),
    "m": (344, "q"), "n": (352, "q"), "k": (360, "q"), "lda": (384, "q"), "ldb": (392, "q"),
    "ldc": (400, "q"), "incx": (416, "q"), "incy": (424, "q"), "batch_count": (432, "q"),
    "types": (480, "20s"),
})
UNUSED_SIZE = 128  # what the table holds for a size that a function does not have
CHEAP = 1 << 17
TOO_LARGE = b"atomics_mode"  # Its one case holds three copies of a 2 GB matrix.
UNWRITTEN_INPUTS = "*bad_arg*:*logging_mode*"  # These compute on buffers that nothing wrote.


class Arguments(NamedTuple):
    position: int
    function: bytes
    category: bytes
    strides: bytes
    m: int
    n: int
    k: int
    lda: int
    ldb: int
    ldc: int
    incx: int
    incy: int
    batch_count: int
    types: bytes


@cache
def level_of(function: bytes) -> int:
    if re.match(rb"asum|axpy|copy|dot|iam|nrm2|rot|scal|swap|set_get_vector", function):
        return 1
    return 2 if re.match(rb"..(mv|sv)|(ge|he|hp|sp|sy)r[2uc]?[_\0]", function) else 3


def cost(case: Arguments) -> float:
    """About the elements of its largest operand."""
    if min(case.m, case.n, case.k, case.batch_count) <= 0:  # It returns at once.
        return math.inf
    level = level_of(case.function)
    if level == 1:
        elements = case.n * max(abs(case.incx), abs(case.incy), 1)
    else:
        size = max((size for size in (case.m, case.n, case.k) if size != UNUSED_SIZE), default=1)
        elements = size * max(size, case.lda, case.ldb, case.ldc, abs(case.incx), abs(case.incy))
    elements = max(elements, *memoryview(case.strides).cast("q")) * case.batch_count
    return elements / 16 if level == 2 else elements


def run(job: Job) -> Outcomes:
    table = Table(LAYOUT)
    job.available = len(table)
    # The other categories need tens of GB or several GPUs, or are known to fail.
    cases = (case for case in map(Arguments._make, table.records())
             if case.category.startswith((b"quick", b"pre_checkin", b"nightly", b"HMM"))
             and not case.function.startswith(TOO_LARGE))
    drawn = job.sample.draw(cases, lambda case: (case.function, case.types), cost, CHEAP)
    table.write([case.position for case in drawn], job.directory / "cases.data")
    # A process reports each place once, so those cases would hide the findings of others.
    apart = job.checked and not job.only
    outcomes: Outcomes = {}
    for pattern in [f"*-{UNWRITTEN_INPUTS}", UNWRITTEN_INPUTS] if apart else ["*"]:
        # Its own signal handler would go on after a GPU fault, on a queue that has stopped.
        outcomes |= job.gtest(pattern, "GTEST_LISTENER=PASS_LINE_IN_LOG", "ROCBLAS_TEST_NO_SIGACTION=1",
                              "rocblas-test", "--data", "cases.data")
    return with_silent_skips(outcomes, "Skipped test due to")
