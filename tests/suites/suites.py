"""The outside suites: what each runs, and on which GPUs."""

import os
import subprocess
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Callable

import gtest
from outcome import FAILED, PASSED, STOPPED, Outcome, Outcomes
from supervisor import Caps, Stopped, Supervised

HERE = Path(__file__).resolve().parent
STACK = str(HERE.parents[1] / "tools/stack")


def in_stack(*command: str) -> str:
    """The output of a command in the rocm7 root, with no GPU."""
    return subprocess.check_output([STACK, "rocm7", *command], text=True)


def directory_of(program: str) -> str:
    return os.path.dirname(in_stack("which", program))


@dataclass
class Job:
    """One suite's run on one GPU."""

    profile: str
    quick: bool
    only: str | None  # a shell pattern that further limits the cases
    caps: Caps
    directory: Path  # temporary, and the programs' home, so that no cache is shared
    log: IO[str]

    def command(self, *arguments: str) -> list[str]:
        return [STACK, "--profile", self.profile, "rocm7", f"HOME={self.directory}", *arguments]

    def wants(self, case: str) -> bool:
        return fnmatchcase(case, self.only or "*")

    def gtest(self, pattern: str, *arguments: str) -> Outcomes:
        return gtest.run(self.command(*arguments), self.only or pattern, self.caps, self.log)


def miopen_gtest(job: Job) -> Outcomes:
    patterns = ["Smoke/GPU_UnitTestConvSolverDirectNaive*", "Smoke/GPU_UnitTestConvSolverGemm*",
                "Smoke/GPU_VecAddTest*", "Smoke/GPU_unaryTensorOps*", "GPU_SoftmaxFind20*"]
    if job.quick:
        patterns = ["Smoke/GPU_UnitTestConvSolverDirectNaiveFwd_FP32*", "GPU_SoftmaxFind20_FP16*",
                    "Smoke/GPU_UnitTestConvSolverGemmFwdRestFwd_FP16*"]
    return job.gtest(":".join(patterns), "miopen_gtest")


def verify_convolution(job: Job, kind: str, direction: str) -> Outcome:
    shape = "-n 2 -c 8 -H 14 -W 14 -k 16 -y 3 -x 3 -p 1 -q 1".split()
    # Debian's MIOpen lacks the assembly kernels.
    command = job.command("MIOPEN_DRIVER_USE_GPU_REFERENCE=0", "MIOPEN_DEBUG_GCN_ASM_KERNELS=0",
                          "MIOpenDriver", kind, *shape, "-F", direction, "-i", "1", "-V", "1")
    with Supervised(command, job.caps) as program:
        try:
            output = "\n".join(program.lines())
            verified = program.process.returncode == 0 and "Verifies OK on CPU reference" in output
            outcome = Outcome(PASSED if verified else FAILED, output)
        except Stopped as cap:
            outcome = Outcome(STOPPED, str(cap))
    print(*command, "\n", outcome.output, file=job.log)
    return outcome


def miopen_driver(job: Job) -> Outcomes:
    kinds = ["conv"] if job.quick else ["conv", "convfp16", "convbfp16"]
    directions = {"forward": "1", "backward-data": "2", "backward-weights": "4"}
    return {f"{kind}.{name}": verify_convolution(job, kind, flag)
            for kind in kinds for name, flag in directions.items() if job.wants(f"{kind}.{name}")}


def rocrand(job: Job) -> Outcomes:
    patterns = ["kernel_philox4x32_10"] if job.quick else ["basic", "generate", "generate_*", "kernel_*"]
    programs = [name for name in in_stack("ls", directory_of("test_rocrand_basic")).split()
                if any(fnmatchcase(name, f"test_rocrand_{pattern}") for pattern in patterns)]
    return {f"{program} {case}": outcome
            for program in programs for case, outcome in job.gtest("*", program).items()}


def rocblas(job: Job) -> Outcomes:
    table = str(job.directory / "cases.data")
    in_stack("python3", str(HERE / "rocblas_cases.py"), table, "8" if job.quick else "200")
    # Its own signal handler would go on after a GPU fault, on a queue that has stopped.
    return job.gtest("*", "GTEST_LISTENER=PASS_LINE_IN_LOG", "ROCBLAS_TEST_NO_SIGACTION=1",
                     "rocblas-test", "--data", table)


def rocsolver(job: Job) -> Outcomes:
    cases = ["POTF2.__float", "POTRF.__double"]
    if not job.quick:
        cases += ["POTRF.__float_complex", "POTRF.strided_batched__float", "GETRF.__float",
                  "GEQRF.__float", "SYTF2.__double", "TRTRI.__double"]
    return job.gtest(":".join(f"checkin_lapack/{case}/*" for case in cases), "rocsolver-test")


def rocrtst_caps(job: Job, case: str) -> Caps:
    # Its four threads take turns by spinning, so with fewer CPUs it would run for hours.
    if "Queue_CAS_Write_Index" in case and len(os.sched_getaffinity(0)) < 4:
        return replace(job.caps, seconds=min(job.caps.seconds, 10))
    return job.caps


def rocrtst(job: Job) -> Outcomes:
    command = job.command(f"ROCRTST_KERNELS_PATH={directory_of('rocrtst64')}", "rocrtst64")
    cases = gtest.cases_in(in_stack("rocrtst64", "--gtest_list_tests"))
    if job.quick:
        cases = [case for case in cases if case.startswith("rocrtstNeg.")]
    return {case: gtest.run_alone(command, case, rocrtst_caps(job, case), job.log)
            for case in filter(job.wants, cases)}


@dataclass
class Suite:
    run: Callable[[Job], Outcomes]
    profiles: list[str]
    quick_profiles: list[str]


PROFILES = ["mi300x", "rx7900xtx", "strix-halo", "rx9070xt"]

SUITES = {
    "miopen_gtest": Suite(miopen_gtest, PROFILES, ["mi300x", "rx9070xt"]),
    "MIOpenDriver": Suite(miopen_driver, PROFILES, ["mi300x"]),
    "rocRAND": Suite(rocrand, ["mi300x", "rx6800xt", "rx9070xt"], ["mi300x", "rx6800xt"]),
    "rocBLAS": Suite(rocblas, ["mi300x", "rx7900xtx", "rx9070xt"], ["mi300x", "rx7900xtx"]),
    "rocSOLVER": Suite(rocsolver, ["mi300x", "rx7900xtx"], ["mi300x", "rx7900xtx"]),
    "rocrtst": Suite(rocrtst, ["mi300x", "rx7900xtx"], ["mi300x"]),
}
