"""The outside suites: what each runs, and on which GPUs."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Callable

import gtest
from gtest import Outcomes

HERE = Path(__file__).resolve().parent
STACK = str(HERE.parents[1] / "tools/stack")
PROGRAMS = "/usr/libexec/rocm"


@dataclass
class Job:
    """One suite's run on one GPU."""

    profile: str
    quick: bool
    patience: float  # seconds
    directory: Path  # temporary, and the programs' home, so that no cache is shared
    log: IO[str]

    def command(self, *arguments: str) -> list[str]:
        return [STACK, "--profile", self.profile, "sid", f"HOME={self.directory}", *arguments]

    def gtest(self, pattern: str, *arguments: str) -> Outcomes:
        return gtest.run(self.command(*arguments), pattern, self.patience, self.log)


def miopen_gtest(job: Job) -> Outcomes:
    patterns = ["Smoke/GPU_UnitTestConvSolverDirectNaive*", "Smoke/GPU_UnitTestConvSolverOclDirectFwd*",
                "Smoke/GPU_VecAddTest*", "Smoke/GPU_unaryTensorOps*", "GPU_SoftmaxFind20*"]
    if job.quick:
        patterns = ["Smoke/GPU_UnitTestConvSolverDirectNaiveFwd_FP32*", "GPU_SoftmaxFind20_FP16*",
                    "Smoke/GPU_UnitTestConvSolverOclDirectFwdFwd_FP16*"]
    return job.gtest(":".join(patterns), f"{PROGRAMS}/libmiopen1-tests/miopen_gtest")


def miopen_driver(job: Job) -> Outcomes:
    shape = "-n 2 -c 8 -H 14 -W 14 -k 16 -y 3 -x 3 -p 1 -q 1".split()
    directions = {"forward": "1", "backward-data": "2", "backward-weights": "4"}
    # rocBLAS ends the process on a GPU that it was not built for.
    has_gemm = int(job.profile in PREBUILT_PROFILES)
    outcomes = {}
    for kind in ["conv"] if job.quick else ["conv", "convfp16", "convbfp16"]:
        for direction, flag in directions.items():
            command = job.command("MIOPEN_DRIVER_USE_GPU_REFERENCE=0", f"MIOPEN_DEBUG_CONV_GEMM={has_gemm}",
                                  f"{PROGRAMS}/libmiopen1-tests/MIOpenDriver", kind, *shape,
                                  "-F", flag, "-i", "1", "-V", "1")
            try:
                result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                        text=True, errors="replace", timeout=job.patience)
            except subprocess.TimeoutExpired:
                outcomes[f"{kind}.{direction}"] = gtest.TIMED_OUT
                continue
            print(*command, "\n", result.stdout, file=job.log)
            verified = result.returncode == 0 and "Verifies OK on CPU reference" in result.stdout
            outcomes[f"{kind}.{direction}"] = gtest.PASSED if verified else gtest.FAILED
    return outcomes


def rocrand(job: Job) -> Outcomes:
    patterns = ["kernel_philox4x32_10"] if job.quick else ["basic", "generate", "generate_*", "kernel_*"]
    listing = "ls " + " ".join(f"{PROGRAMS}/librocrand1-tests/test_rocrand_{name}" for name in patterns)
    programs = subprocess.check_output([STACK, "sid", "sh", "-c", listing], text=True).split()
    return {f"{os.path.basename(program)} {case}": outcome
            for program in programs for case, outcome in job.gtest("*", program).items()}


def rocblas(job: Job) -> Outcomes:
    table = str(job.directory / "cases.data")
    subprocess.check_call([STACK, "sid", "python3", str(HERE / "rocblas_cases.py"), table,
                           "8" if job.quick else "200"])
    # Its own signal handler would go on after a GPU fault, on a queue that has stopped.
    return job.gtest("*", "GTEST_LISTENER=PASS_LINE_IN_LOG", "ROCBLAS_TEST_NO_SIGACTION=1",
                     f"{PROGRAMS}/librocblas4-tests/rocblas-test", "--data", table)


@dataclass
class Suite:
    run: Callable[[Job], Outcomes]
    profiles: list[str]
    quick_profiles: list[str]


MIOPEN_PROFILES = ["mi300x", "rx7900xtx", "strix-halo", "rx9070xt"]
# Debian builds these two libraries for no newer GPU.
PREBUILT_PROFILES = ["mi210", "rx6800xt", "rx7900xtx"]

SUITES = {
    "miopen_gtest": Suite(miopen_gtest, MIOPEN_PROFILES, ["mi300x", "rx9070xt"]),
    "MIOpenDriver": Suite(miopen_driver, MIOPEN_PROFILES, ["mi300x"]),
    "rocRAND": Suite(rocrand, PREBUILT_PROFILES, ["mi210", "rx6800xt"]),
    "rocBLAS": Suite(rocblas, PREBUILT_PROFILES, ["mi210", "rx7900xtx"]),
}
