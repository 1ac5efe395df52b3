"""MIOpen: a sample of each test of its Smoke/GPU suites. It compiles their kernels as it runs."""

import math
import re

from gtest import Case
from job import Job
from outcome import Outcomes

QUICK = ["Smoke/GPU_UnitTestConvSolverDirectNaiveFwd_FP32*", "GPU_SoftmaxFind20_FP16*",
         "Smoke/GPU_UnitTestConvSolverGemmFwdRestFwd_FP16*"]
CHEAP = 1 << 20
# Debian's frugally-deep cannot read the model that would choose this solver's parameters.
NO_MODEL = "MIOPEN_DEBUG_CONV_DIRECT_ASM_1X1U_AI_HEUR=0"
# All that these would tune is assembly kernels that Debian leaves out.
ASSEMBLY_TUNING = "*Conv2dTuning*_ConvAsmImplicitGemmGTC*"


def elements(case: Case) -> int:
    """The product of the sizes that its parameters name, or else of the first list among them."""
    sizes = re.findall(r"\b[NCDHWKk]: ?(\d+)", case.parameters)
    first_list = re.search(r"\{[\d, ]+\}", case.parameters)
    if not sizes and first_list:
        sizes = re.findall(r"\d+", first_list[0])
    return math.prod(map(int, sizes))


def run(job: Job) -> Outcomes:
    if job.quick:
        return job.gtest(":".join(QUICK), "miopen_gtest")

    def draw(cases: list[Case]) -> list[Case]:
        return job.sample.draw(cases, lambda case: case.suite, elements, CHEAP)

    return job.gtest_sample(draw, NO_MODEL, "miopen_gtest",
                            pattern=f"Smoke/GPU*:GPU_SoftmaxFind20*-{ASSEMBLY_TUNING}")
