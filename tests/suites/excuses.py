"""Cases that fail or are stopped for a known reason. docs/reference/suites.md has the evidence for each."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Excuse:
    suite: str
    profile: str  # a shell pattern
    case: str  # a shell pattern
    message: str  # a regular expression that the case's output must hold
    reason: str


EXCUSES = [
    # Only a CPU's pools have this line.
    Excuse("rocrtst", "*", "*.Memory_Max_Mem", r"System Free Memory: .*\nstopped at",
           "it pins 90% of the machine's RAM"),
    Excuse("rocrtst", "*", "*.Queue_CAS_Write_Index_ConcurrentTest",
           r"Subtest: QueueCasWriteIndexAtomic .*\nstopped after", "it needs four idle CPUs"),
    *(Excuse("rocrtst", "*", case, r"hsa_(init|shut_down) failed in worker thread|ended with status 139",
             "ROCr's first hsa_init is not thread-safe")
      for case in ("*.Concurrent_Init_Test", "*.Concurrent_Init_Shutdown_Test")),
    Excuse("rocrtst", "*", "*.MemoryAllocateContiguousTest", r"importedSz\s+Which is: 4198400\b",
           "with --check, an imported dma-buf includes the page after its allocation"),
    *(Excuse(suite, "*", "Standalone.RegressionTiming", r"\(usElapsed/.*\) < \(5000\), actual",
             "it wants each all-reduce within 5 ms") for suite in ("RCCL-2", "RCCL-4")),
    Excuse("rocSOLVER", "*", "*/CSRRF_*", r"Could not open file .* with test data",
           "Debian leaves out its matrices"),
    Excuse("miopen_gtest", "*", "*", r"Failed to load kernel source: \w+\.s\b",
           "Debian leaves out this assembly kernel"),
    *(Excuse("miopen_gtest", "*", case, message, "Debian builds MIOpen without Composable Kernel")
      for case, message in [
          ("*/GPU_ConvBiasResAddActivation_*", r"activ_forward_executor.cpp:\d+: execute failed"),
          ("*/GPU_KernelTuningNetTestConvHipIgemm*", r'perf_config.ToString\(\)\) != \(""\)')]),
    *(Excuse("miopen_gtest", "rx6800xt", f"*/GPU_UnitTestConvSolver{case}.*",
             rf"\(error\) < \(threshold\), actual: {error} vs",
             "its error is within what the case allows on gfx908 and gfx90a")
      for case, error in [("HipImplicitGemmV4R1Fwd_BFP16", r"0\.1\d+"),
                          ("HipImplicitGemmV4R1WrW_FP32", r"[1-3]\.\d+e-06"),
                          ("HipImplicitGemmV4R4WrW_FP32", r"1\.\d+e-07"),
                          ("OclBwdWrW2N*Wrw_FP32", r"(1\.|2\.[0-2])\d+e-07")]),
    Excuse("llama.cpp", "*", "MUL_MAT(*,n=8400000,*", r"stopped at \d+ GiB of memory",
           "it holds many copies of a matrix of 1 or 2 GB"),
]


def excuse_for(suite: str, profile: str, case: str, output: str) -> str | None:
    for excuse in EXCUSES:
        if (suite == excuse.suite and fnmatchcase(profile, excuse.profile)
                and fnmatchcase(case, excuse.case) and re.search(excuse.message, output)):
            return excuse.reason
    return None
