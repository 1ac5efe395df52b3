"""RCCL: its unit tests on several GPUs, which talk over the loopback interface only."""

from gtest import Case
from job import Job
from outcome import Outcomes

LOOPBACK_ONLY = ["NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1"]


def run(job: Job, gpus: int) -> Outcomes:
    def draw(cases: list[Case]) -> list[Case]:
        return job.sample.draw(cases, lambda case: case.suite)

    return job.gtest_sample(draw, *LOOPBACK_ONLY, f"KMD_GPUS={gpus}", f"UT_MIN_GPUS={gpus}",
                            "rccl-UnitTests")
