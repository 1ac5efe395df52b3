"""HIP's textures and surfaces and OpenCL's images agree with the host."""

import pytest
from case_programs import hip_images, opencl_images
from harness import CLIENTS, ROCM7, TARGETS

CARDS = [name for name in TARGETS if name != "mi300x"]  # which has no image instructions
# The quick run gives each card one of the two interfaces.
QUICK_WITH_OPENCL = ["rx6800xt", "strix-halo"]
QUICK_WITH_HIP = [name for name in CARDS if name not in QUICK_WITH_OPENCL]


def cards(quick):
    return [pytest.param(name, marks=[] if name in quick else [pytest.mark.full]) for name in CARDS]


@pytest.mark.parametrize("card", cards(QUICK_WITH_HIP))
def test_hip(card):
    result = ROCM7.run(hip_images(card), profile=card)
    assert (len(result.stdout.splitlines()), result.stderr) == (7, "")


@pytest.mark.parametrize("card", cards(QUICK_WITH_OPENCL))
def test_opencl(card):
    result = ROCM7.run(opencl_images(), CLIENTS / "images/kernels.cl", profile=card)
    formats = [int(line.split()[1]) for line in result.stdout.splitlines()[1:]]
    # OpenCL 2.0 requires 36 formats of each type.
    assert len(formats) == 7 and min(formats) >= 36
    assert result.stderr == ""
