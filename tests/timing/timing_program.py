"""The HIP program of the tests of the clock and the counters."""

from pathlib import Path

from harness import CLIENTS, TESTS
from rocm_programs import build

SOURCES = TESTS / "timing/hip"


def timing_cases() -> Path:
    """The program made from hip/main.hip, for mi210, mi300x and rx6800xt."""
    return build("timing", SOURCES,
                 ["hipcc", "-std=c++20", "-O2", "-Xarch_host", "-O0", str(SOURCES / "main.hip"),
                  "--offload-arch=gfx90a,gfx942,gfx1030"],
                 includes=[CLIENTS / "hip_ordering/chain.hpp"])
