"""rocFFT: a sample of each test suite. It compiles the kernels of each transform as it runs."""

import math
import re

from gtest import Case
from job import Job
from outcome import Outcomes

CHEAP = 1 << 19
# Otherwise it spins in poll() while a second process compiles.
COMPILE_IN_PROCESS = "ROCFFT_RTC_PROCESS=0"


def elements(case: Case) -> int:
    sizes = re.search(r"_len_([\d_]+)_.*_batch_(\d+)", case.test)
    return math.prod(map(int, sizes[1].split("_"))) * int(sizes[2]) if sizes else 0


def run(job: Job) -> Outcomes:
    def draw(cases: list[Case]) -> list[Case]:
        return job.sample.draw(cases, lambda case: case.suite, elements, CHEAP)

    # The program's own seed picks which transforms with planar data or callbacks it has.
    # The tests of bitwise reproducibility need a database of an earlier run.
    return job.gtest_sample(draw, COMPILE_IN_PROCESS, "rocfft-test", "--seed", "1",
                            "--emulation_prob", "0.1", "--skip_runtime_fails", "false",
                            pattern="*-*bitwise_repro*")
