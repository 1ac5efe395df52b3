"""HIP computes rightly with host pages of 16 and 64 KiB."""

import pytest

from clients.case_programs import hip_cases
from harness import ROCM7


@pytest.mark.parametrize("profile", ["mi300x", "rx7900xtx"])
def test_cases(profile):
    # ROCr rounds SVM ranges to 4 KiB, which libhsakmt then refuses, so hipMallocManaged would fail.
    result = ROCM7.run(hip_cases(profile), profile=profile, env={"HSA_USE_SVM": 0}, timeout=600)
    assert result.stdout == ROCM7.run(hip_cases(profile), "--list", profile=profile).stdout
    assert result.stderr == ""


@pytest.mark.parametrize("case", ["copies_of_any_size_and_alignment", "registered_memory"])
def test_host_memory_through_svm(case):
    assert ROCM7.run(hip_cases("mi300x"), case, profile="mi300x").stderr == ""
