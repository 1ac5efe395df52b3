"""rocrtst, the HSA runtime's tests: each in a process of its own."""

import os
from dataclasses import replace

import gtest
from job import Job, directory_of
from outcome import Outcomes
from supervisor import Caps


def caps_for(job: Job, case: str) -> Caps:
    # Its four threads take turns by spinning, so with fewer CPUs it would run for hours.
    if "Queue_CAS_Write_Index" in case and len(os.sched_getaffinity(0)) < 4:
        return replace(job.caps, seconds=min(job.caps.seconds, 10))
    return job.caps


def run(job: Job) -> Outcomes:
    command = job.command(f"ROCRTST_KERNELS_PATH={directory_of('rocrtst64')}", "rocrtst64")
    cases = [case.name for case in job.list_cases("rocrtst64")]
    if job.quick:
        cases = [case for case in cases if case.startswith("rocrtstNeg.")]
    return {case: gtest.run_alone(command, case, caps_for(job, case), job.log)
            for case in filter(job.wants, cases)}
