"""OpenCL programs run through ROCm's ICD."""

from case_programs import opencl_cases
from harness import CLIENTS, ROCM7, TARGETS


def test_kernels(profile):
    result = ROCM7.run(opencl_cases(), CLIENTS / "opencl/kernels.cl", profile=profile)
    device, greeting = result.stdout.splitlines()
    assert device.split(":")[0] == TARGETS[profile]
    assert greeting == "hello from 70"
