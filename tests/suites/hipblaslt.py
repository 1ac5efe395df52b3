"""hipBLASLt: a sample of each of its named tests, in each of its types."""

import math
import re
from typing import NamedTuple

from argument_table import Layout, Table
from gtest import Case
from job import Job
from outcome import Outcomes, with_silent_skips

LAYOUT = Layout("usr/share/hipblaslt/*/test/hipblaslt_gtest.data", b"HIPblaslT\0", 4072, {
    "function": (0, "64s"), "name": (64, "64s"), "m": (1552, "q"), "n": (1808, "q"), "k": (2064, "q"),
    "lda": (2320, "q"), "batch_count": (3600, "i"), "types": (3624, "20s"), "targets": (3660, "16s"),
    "grouped_count": (3696, "i"), "transpose_a": (3709, "c"),
})
CHEAP = 1 << 23
BUILT_IN_SHARE = 20  # The tests outside the table are few, and have thousands of cases.


class Arguments(NamedTuple):
    position: int
    function: bytes
    name: bytes
    m: int
    n: int
    k: int
    lda: int
    batch_count: int
    types: bytes
    targets: bytes  # a regular expression for what follows "gfx"
    grouped_count: int
    transpose_a: bytes

    @property
    def products(self) -> int:
        return self.m * self.n * self.k * self.batch_count * max(self.grouped_count, 1)

    @property
    def is_affordable(self) -> bool:
        elements_of_a = self.lda * (self.k if self.transpose_a == b"N" else self.m)
        return self.products <= 1 << 30 and elements_of_a <= 1 << 26


def write_table(job: Job) -> None:
    table = Table(LAYOUT)
    target = job.target().removeprefix("gfx")
    cases = [case for case in map(Arguments._make, table.records())
             if re.search(case.targets.rstrip(b"\0").decode(), target)]
    drawn = job.sample.draw((case for case in cases if case.is_affordable),
                            lambda case: (case.function, case.name, case.types),
                            lambda case: case.products if case.products > 0 else math.inf, CHEAP)
    table.write([case.position for case in drawn], job.directory / "cases.data")
    job.available += len(cases) - len(drawn)  # The program lists the rest.


def run(job: Job) -> Outcomes:
    def draw(cases: list[Case]) -> list[Case]:
        from_table = [case for case in cases if case.suite.startswith("_/")]
        built_in = [case for case in cases if not case.suite.startswith("_/")]
        return from_table + job.sample.times(BUILT_IN_SHARE).draw(built_in, lambda case: case.family)

    write_table(job)
    outcomes = job.gtest_sample(draw, "GTEST_LISTENER=PASS_LINE_IN_LOG", "hipblaslt-test",
                                "--data", "cases.data")
    return with_silent_skips(outcomes, "Skipped test due to")
