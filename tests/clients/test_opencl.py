"""OpenCL programs run through ROCm's ICD."""

from harness import HERE, ROCM7, TARGETS
from rocm_programs import opencl_cases


def test_kernels(profile):
    result = ROCM7.run(opencl_cases(), HERE / "opencl/kernels.cl", profile=profile)
    device, greeting = result.stdout.splitlines()
    assert device.split(":")[0] == TARGETS[profile]
    assert greeting == "hello from 70"
