"""HIP's textures and surfaces and OpenCL's images agree with the host."""

import pytest
from harness import HERE, ROCM7, TARGETS
from rocm_programs import hip_images, opencl_images

# The MI300X has no image instructions.
pytestmark = pytest.mark.parametrize("card", [name for name in TARGETS if name != "mi300x"])


def test_hip(card):
    result = ROCM7.run(hip_images(card), profile=card)
    assert (len(result.stdout.splitlines()), result.stderr) == (7, "")


def test_opencl(card):
    result = ROCM7.run(opencl_images(), HERE / "images/kernels.cl", profile=card)
    formats = [int(line.split()[1]) for line in result.stdout.splitlines()[1:]]
    # OpenCL 2.0 requires 36 formats of each type.
    assert len(formats) == 7 and min(formats) >= 36
    assert result.stderr == ""
