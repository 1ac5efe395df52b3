"""Builds opencl/main.cpp, and runs it with every check on."""

from pathlib import Path
from typing import Iterable

from harness import ROCM7, Result, Stack
from rocm_programs import build

from .corpus import OPENCL_SOURCE, Bug


def opencl_program(stack: Stack = ROCM7, compiler: str = "clang++") -> Path:
    return build(f"checks-opencl-{stack}", OPENCL_SOURCE.parent,
                 [compiler, "-std=c++20", str(OPENCL_SOURCE.with_name("main.cpp")), "-lOpenCL"], stack)


def run_opencl(profile: str, side: str, bugs: Iterable[Bug]) -> Result:
    # The program cannot pass -g itself, as Oclgrind refuses it.
    return ROCM7.run(opencl_program(), OPENCL_SOURCE, side, *(bug.name for bug in bugs), profile=profile,
                     env={"KMD_CHECK": "all", "AMD_OCL_BUILD_OPTIONS_APPEND": "-g"}, status=None)
