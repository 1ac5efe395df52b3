"""The other tests use every way of running that this CPU has. This one says which it lacks."""

from pathlib import Path

import pytest
from executor import WAYS, host_ways

FLAGS = {1: set[str](), 2: {"avx2", "fma", "bmi2"}, 3: {"avx512vl", "avx512bw", "avx512dq"}}


@pytest.mark.parametrize("way", WAYS)
def test_a_way_is_run_if_the_cpu_has_it(way):
    has_it = FLAGS[WAYS[way][0]] <= set(Path("/proc/cpuinfo").read_text().split())
    assert (way in host_ways()) == has_it
    if not has_it:
        pytest.skip(f"this CPU cannot run {way}, so no instruction was tested that way")
