"""The outside suites: on which GPUs each runs, and how large its sample is."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Callable

import hipblaslt
import llama_cpp
import miopen_driver
import miopen_gtest
import rccl
import rocblas
import rocfft
import rocprim
import rocrand
import rocrtst
import rocsolver
import rocsparse
import rocwmma
from job import Job
from outcome import Outcomes


@dataclass
class Suite:
    run: Callable[[Job], Outcomes]
    profiles: list[str]
    quick_profiles: list[str]
    sample_size: int = 1
    gibibytes: float = 6


EVERY_CASE = sys.maxsize
PROFILES = ["mi300x", "rx7900xtx", "strix-halo", "rx9070xt"]

SUITES = {
    "miopen_gtest": Suite(miopen_gtest.run, ["mi300x", "rx6800xt", "rx7900xtx", "rx9070xt"],
                          ["mi300x", "rx9070xt"]),
    "MIOpenDriver": Suite(miopen_driver.run, PROFILES, ["mi300x"]),
    "rocRAND": Suite(rocrand.run, ["mi300x", "rx6800xt", "rx9070xt"], ["mi300x", "rx6800xt"]),
    "rocBLAS": Suite(rocblas.run, ["mi300x", "rx7900xtx", "rx9070xt"], ["mi300x", "rx7900xtx"], 3),
    "rocSOLVER": Suite(rocsolver.run, ["mi300x", "rx7900xtx"], ["mi300x", "rx7900xtx"], 2),
    "hipBLASLt": Suite(hipblaslt.run, ["mi210", "rx7900xtx", "rx9070xt"], ["mi210"]),
    "rocWMMA": Suite(rocwmma.run, ["mi300x", "rx7900xtx", "rx9070xt"], ["mi300x"], 4),
    # HIP unpacks the 3.4 GB of kernels in test_device_scan, and copies them.
    "rocPRIM": Suite(rocprim.run, ["mi300x", "rx9070xt"], ["mi300x"], gibibytes=12),
    "rocSPARSE": Suite(rocsparse.run, ["mi300x", "rx7900xtx"], ["mi300x"]),
    "rocFFT": Suite(rocfft.run, ["mi300x", "rx9070xt"], ["mi300x"]),
    "RCCL-2": Suite(partial(rccl.run, gpus=2), ["mi300x", "rx7900xtx"], ["mi300x"]),
    "RCCL-4": Suite(partial(rccl.run, gpus=4), ["mi300x"], ["mi300x"], gibibytes=12),
    "llama.cpp": Suite(llama_cpp.run, ["rx7900xtx"], ["mi210"], EVERY_CASE),
    "rocrtst": Suite(rocrtst.run, ["mi300x", "rx7900xtx"], ["mi300x"]),
}
