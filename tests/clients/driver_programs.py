"""The HIP program of the driver's tests."""

import re
from pathlib import Path

from harness import CLIENTS, ROCM7, Result
from rocm_programs import build


def hip_driver() -> Path:
    """The program made from hip_driver/main.hip, for mi300x and rx7900xtx."""
    return build("hip-driver", CLIENTS / "hip_driver",
                 ["hipcc", "-std=c++20", "-O1", str(CLIENTS / "hip_driver/main.hip"),
                  "--offload-arch=gfx942,gfx1100"])


def run_hip(case: str, profile: str = "mi300x", status: int | None = 0, **env: object) -> Result:
    return ROCM7.run(hip_driver(), case, profile=profile, env=env, status=status)


def our_lines(result: Result) -> list[str]:
    """What the library printed."""
    return re.findall("^libkmd: (.*)", result.stderr, re.M)
