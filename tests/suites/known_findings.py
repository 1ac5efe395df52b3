"""Findings of the kernel checks that have been judged. docs/reference/library-findings.md explains each."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from findings import Finding

BUG, HARMLESS, OF_TEST = "a bug", "harmless", "a bug of the test"


@dataclass(frozen=True)
class Known:
    suites: str  # their names, with spaces between
    check: str
    case: str  # a shell pattern
    marks: list[str]  # regular expressions, all of which the report must hold
    verdict: str
    reason: str


def both(place: str) -> str:
    """A mark for a place that each side of a race must be at."""
    return rf"(?s){place}\b.*the other .*{place}\b"


KNOWN = [
    Known("rocBLAS", "init", "*bad_arg*", ["uninitialised global memory"], OF_TEST,
          "bad_arg cases pass buffers that nothing wrote"),
    Known("rocBLAS", "init", "*logging_mode*", ["uninitialised global memory"], OF_TEST,
          "logging cases pass buffers that nothing wrote"),
    Known("rocBLAS", "race", "*", [r"rocblas_check_numerics_\w+_kernel"], HARMLESS,
          "check_numerics tests and sets its flags without atomics"),
    Known("rocBLAS rocSOLVER", "race", "*", [both("rocblas_trsv_kernels.cpp:(671|689|759|784)")], HARMLESS,
          "trsv polls a plain int between fences"),
    Known("rocBLAS", "wait", "*", [r"lgkmcnt.*\n  in Cijk_\w+_DB_.*\n.*\n.*: ds_read_b64"], BUG,
          "Tensile does not wait for the loads that zero its sums when it skips its loop"),

    Known("rocSOLVER", "race", "*", [r"potf2_specialized_kernels.hpp:131\b", r"potf2_specialized_kernels.hpp:148\b"],
          BUG, "potf2 overwrites the diagonal element that other waves read"),
    Known("rocSOLVER", "race", "*", ["of LDS", "getri_kernel_small"], BUG,
          "getri overwrites the column that the other wave reads"),
    Known("rocSOLVER", "race", "*", ["of LDS", r"::iamax<", r"(sytf2|lasyf)_device_"], BUG,
          "sytf2 and lasyf start an iamax before the last one has ended"),
    Known("rocSOLVER", "race", "*", [r"roclapack_sytf2.hpp:(116|287)\b", "::swap<"], BUG,
          "sytf2 swaps the element by which other waves choose the pivot"),
    Known("rocSOLVER", "race", "*", ["of LDS", r"(roclapack_sytf2.hpp:(90|261)|rocauxiliary_lasyf.hpp:(159|390))\b"],
          HARMLESS, "waves that do not use _info load it"),
    Known("rocSOLVER", "race", "*", [r"rocauxiliary_lasyf.hpp:540\b", "sytrf_kernel_lower"], BUG,
          "sytrf adjusts the pivots that other waves still read"),
    Known("rocSOLVER", "race", "*", ["of LDS", "run_steqr"], BUG,
          "steqr changes the variables of loop conditions that other waves read"),
    Known("rocSOLVER", "race", "*", ["of LDS", r"roclapack_syevj_heevj.hpp:20[67]\b",
                                     r"roclapack_syevj_heevj.hpp:(167|168|319)\b"], BUG,
          "syevj overwrites the norms that other waves still sum"),
    *(Known("rocSOLVER", check, "*", [r"(?s)run_syevj.*\n  (the other|another wave) .*run_syevj", "syevj_small_kernel"],
            BUG, "waves of syevj that summed different norms leave its loop in different sweeps")
      for check in ("barrier", "race")),
    *(Known("rocSOLVER", check, "*", [r"rocauxiliary_stedcx.hpp:(670|73[4-6]|74[78]|751|786|844|866)\b"], BUG,
            "stedcx has a barrier in a loop that some waves skip") for check in ("barrier", "race", "init")),
    Known("rocSOLVER", "race", "*", ["of LDS", "::iamax<", r"rocauxiliary_stein.hpp:241\b"], BUG,
          "stein starts an iamax while other waves read the last one's result"),
    *(Known("rocSOLVER", check, "*", [r"bdsqr_lower2upper.*rocauxiliary_bdsqr.hpp:519\b"], HARMLESS,
            "bdsqr loads an element past E, and drops it") for check in ("memory", "race")),
    Known("rocSOLVER", "race", "*", [both("rocauxiliary_bdsqr.hpp:(1024|1034)")], HARMLESS,
          "bdsqr negates a value whose sign other waves test, when they have no vectors to change"),
    Known("rocSOLVER", "race", "*", ["with a write by another workgroup", "write races",
                                     r"stedc_(mergePrepare_SortD_kernel|mergeValues_SortDZ_kernel|sort)<"], HARMLESS,
          "stedc sorts NaNs, which all get one rank"),
    Known("rocSOLVER", "race", "*", [both("roclapack_syevj_heevj.hpp:327"), "stedcj_solve_kernel"], HARMLESS,
          "stedcj's workgroups share one residual, which nothing reads"),
    Known("rocSOLVER", "race", "*", ["another workgroup", r"rocauxiliary_stedc(j.hpp:701|x.hpp:822)\b"], HARMLESS,
          "stedcj and stedcx load a flag before they test its index"),
    Known("rocSOLVER", "race", "*", ["at byte 0 of LDS", r"rocauxiliary_stedc(j.hpp:1241|x.hpp:1362)\b"], HARMLESS,
          "waves of stedcj and stedcx that do not use the norm load it"),
    Known("rocSOLVER", "race", "*", [both("rocauxiliary_stedcj.hpp:(706|745)")], HARMLESS,
          "waves of stedcj that skip its deflation count the flags, and drop the count"),
    Known("rocSOLVER", "wait", "*", ["barrier before the wave's LDS writes",
                                     r"getf2_(npvt_)?panel_kernel|rocauxiliary_lasyf.hpp:(159|390)\b"], BUG,
          "the compiler left out a wait before a barrier at the head of a loop"),
    Known("rocSOLVER", "race", "*", [r"getf2_specialized_kernels.hpp:(381|480)\b",
                                     r"getf2_specialized_kernels.hpp:(382|481)\b"], HARMLESS,
          "waves of getf2 that do not use info load it"),
    Known("rocSOLVER", "race", "*", [both("roclapack_getrf.hpp:(229|230)")], HARMLESS,
          "getrf puts the value in a row that it then overwrites"),
    Known("rocSOLVER", "race", "*", ["another workgroup", r"Cijk_\w+\+\w+: (buffer|global)_load",
                                     r"Cijk_\w+\+\w+: (buffer|global)_store"], HARMLESS,
          "Tensile loads a whole tile past K, and drops the excess"),
    Known("rocSOLVER", "memory", "*", [r"read of .* after a", r"Cijk_\w+_BL0_\w+\+\w+: global_load"], BUG,
          "Tensile loads past K and out of the last matrix, with no buffer to bound it"),
    Known("rocSOLVER", "init", "*/POTRI*", ["in a store to global memory", "rocblas_trmm_|Cijk_"], HARMLESS,
          "potri multiplies a triangle that nothing wrote, and drops the product"),
    Known("rocSOLVER", "init", "*/GESVDX*", ["in a store to global memory", "copy_trans_mat"], HARMLESS,
          "gesvdx copies more singular vectors than it found"),
    Known("rocSOLVER", "init", "*_HYBRID.*", ["copy to the host"], HARMLESS,
          "the hybrid steqr copies its workspace to the host before it writes it"),
    Known("rocSOLVER", "init", "checkin_misc_LOGGING.*", ["getf2_small_kernel"], OF_TEST,
          "logging cases factorise a matrix that nothing wrote"),

    Known("miopen_gtest", "race", "*/GPU_Kthvalue_fwd_*", ["write races with a write", "KthvalueFwd"], HARMLESS,
          "any of the equal elements may give its index"),
    Known("miopen_gtest", "race", "*/GPU_Mha*", ["at byte 0 of LDS", both("SoftMaxBlock")], BUG,
          "a reduction starts while other waves read the last one's result"),

    Known("rocrtst", "memory", "*.GroupMemoryAllocationTest", ["bytes of LDS", "group_memory_dynamic"], OF_TEST,
          "it takes its offset into LDS from a member that nothing has set"),
    Known("rocrtst", "memory", "*.Memory_Atomic_*", ["after a 32-byte host allocation", "s_load_dword"], OF_TEST,
          "it allocates no room for the kernel's hidden arguments"),
]


def verdict_on(suite: str, finding: Finding) -> str | None:
    for known in KNOWN:
        if (suite in known.suites.split() and finding.check == known.check
                and fnmatchcase(finding.case, known.case)
                and all(re.search(mark, finding.report) for mark in known.marks)):
            return f"{known.verdict}: {known.reason}"
    return None
