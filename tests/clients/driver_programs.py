"""The HIP program of the driver's tests."""

import re
import zlib
from pathlib import Path

from harness import HERE, ROCM7, Result
from rocm_programs import build


def hip_driver() -> Path:
    """The program made from hip_driver/main.hip, for mi300x and rx7900xtx."""
    shared_header = zlib.crc32((HERE / "hip/cases.hpp").read_bytes())
    return build("hip-driver", HERE / "hip_driver",
                 ["hipcc", "-std=c++20", "-O1", str(HERE / "hip_driver/main.hip"),
                  "--offload-arch=gfx942,gfx1100", f"-DREBUILD_WITH={shared_header}"])


def run_hip(case: str, profile: str = "mi300x", status: int | None = 0, **env: object) -> Result:
    return ROCM7.run(hip_driver(), case, profile=profile, env=env, status=status)


def our_lines(result: Result) -> list[str]:
    """What the library printed."""
    return re.findall("^libkmd: (.*)", result.stderr, re.M)
