"""A program under a profiler runs on, and learns that there are no counters."""

from pathlib import Path

import pytest

from driver_programs import our_lines
from harness import ROCM7, program

LIBRARY = "libhsa-amd-aqlprofile64.so"


@pytest.mark.parametrize("profile", ["mi210", "mi300x", "rx6800xt", "rx7900xtx", "rx9070xt"])
def test_aqlprofile_reads_zeros(profile, tmp_path):
    # ROCr asks for the name without a version, which Debian has only in the -dev package.
    installed = Path(ROCM7.runtime()).with_name(f"{LIBRARY}.1")
    (tmp_path / LIBRARY).symlink_to(installed)
    result = ROCM7.run(program("hsa/counters"), profile=profile, env={"LD_LIBRARY_PATH": tmp_path})
    assert set(result.stdout.split()) == {"0"}
    [line] = our_lines(result)
    assert line.startswith("there are no performance counters")
