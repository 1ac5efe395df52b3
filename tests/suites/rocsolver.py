"""rocSOLVER: a sample of each routine, in each of its types and batched forms."""

from gtest import Case
from job import Job
from outcome import Outcomes


def invalid_sizes(case: Case) -> int:
    """Many cases only check that a negative size is refused, or that an empty matrix is no work."""
    return sum(number < 0 for number in case.numbers) + (case.numbers[:1] == [0])


def run(job: Job) -> Outcomes:
    def draw(cases: list[Case]) -> list[Case]:
        small = [case for case in cases if case.suite.startswith("checkin_")]
        large = [case for case in cases if case.suite.startswith("daily_")]
        return (job.sample.draw(small, lambda case: case.family, invalid_sizes) +
                job.sample.at_most(1).draw(large, lambda case: case.suite,
                                           lambda case: max(case.numbers, default=0)))

    return job.gtest_sample(draw, "rocsolver-test")
