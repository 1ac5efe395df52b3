"""The other tests use every way of running that this CPU has. This one says which it lacks."""

import platform
from pathlib import Path

import pytest
from executor import ARM64_BUILD, AVX2, AVX512, BASELINE, NEON, WAYS, host_ways

# The widths of this kind of CPU, and the flags that each needs.
FLAGS = {NEON: set[str]()} if ARM64_BUILD or platform.machine() == "aarch64" else {
    BASELINE: set[str](), AVX2: {"avx2", "fma", "bmi2"}, AVX512: {"avx512vl", "avx512bw", "avx512dq"}}


@pytest.mark.parametrize("way", [way for way in WAYS if WAYS[way][0] in FLAGS])
def test_a_way_is_run_if_the_cpu_has_it(way):
    has_it = FLAGS[WAYS[way][0]] <= set(Path("/proc/cpuinfo").read_text().split())
    assert (way in host_ways()) == has_it
    if not has_it:
        pytest.skip(f"this CPU cannot run {way}, so no instruction was tested that way")
