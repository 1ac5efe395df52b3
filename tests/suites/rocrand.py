"""rocRAND: all tests of its generators, from the host and from kernels."""

from job import Job, of_program, programs_of
from outcome import Outcomes


def run(job: Job) -> Outcomes:
    patterns = ["kernel_philox4x32_10"] if job.quick else ["basic", "generate", "generate_*", "kernel_*"]
    outcomes: Outcomes = {}
    for pattern in patterns:
        for program in programs_of("librocrand*-tests", f"test_rocrand_{pattern}"):
            outcomes |= of_program(program, job.gtest_sample(list, program))
    return outcomes
