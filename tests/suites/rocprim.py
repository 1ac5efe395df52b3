"""rocPRIM: a sample of the types and block sizes of each test, in each of its programs."""

import re

from gtest import Case
from job import Job, directory_of, of_program, programs_of
from outcome import Outcomes

# These go through 2^30 to 2^37 elements, to overflow 32-bit indices.
TOO_LARGE = r"GraphReduceByKey|LargeIndices|LargeInput|LargeSegmentCount|LargeSizes|Over4G"


def run(job: Job) -> Outcomes:
    def draw(cases: list[Case]) -> list[Case]:
        affordable = (case for case in cases if not re.search(TOO_LARGE, case.name))
        return job.sample.draw(affordable, lambda case: case.family)

    # Each case would otherwise repeat itself with several random inputs.
    settings = ["ROCPRIM_TEST_RUNS=1", f"LD_LIBRARY_PATH={directory_of('test_linking')}"]
    outcomes: Outcomes = {}
    for program in programs_of("librocprim-tests", "test_warp_*" if job.quick else "test_*"):
        outcomes |= of_program(program, job.gtest_sample(draw, *settings, program))
    return outcomes
