"""rocWMMA: a sample of each test suite, in each of its programs."""

from gtest import Case
from job import Job, of_program, programs_of
from outcome import Outcomes, with_silent_skips

# A GEMM's size is not in the listing, but its cases go through the same seven in turn.
SIZES = 7
SMALLEST, SMALLEST_FOR_ANY_TILE = 0, 3  # 64 x 64 x 1024 and 256 x 256 x 1024


def is_small(case: Case) -> bool:
    if case.suite.startswith("Dlrm"):
        return "(1024, 1024," not in case.parameters
    return int(case.test.partition("/")[2]) % SIZES in (SMALLEST, SMALLEST_FOR_ANY_TILE)


def run(job: Job) -> Outcomes:
    def draw(cases: list[Case]) -> list[Case]:
        return job.sample.draw(filter(is_small, cases), lambda case: case.suite)

    outcomes: Outcomes = {}
    for program in programs_of("librocwmma*", "dlrm_*" if job.quick else "*-validate"):
        outcomes |= of_program(program, job.gtest_sample(draw, program))
    return with_silent_skips(outcomes, r", SKIPPED\n")
