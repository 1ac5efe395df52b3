"""KMD_CHECK reports each planted bug at its lines, and nothing in the bug's correct twin."""

import functools
import re

import pytest

from checks.corpus import HIP, hip_bugs, opencl_bugs
from checks.findings import CHECKS, STATUS_WITH_FINDINGS, findings_in, split_by_case
from checks.opencl_runs import run_opencl
from harness import ROCM7, TARGETS
from rocm_programs import NO_TRUE16, build

QUICK = ["mi300x", "rx7900xtx", "rx9070xt"]
OLDER = ["mi210", "rx6800xt"]

# For each way to compile: its flags, and the profiles that the one program has code for.
VARIANTS = {
    "O2": (["-O2"], QUICK),
    "O2-older": (["-O2"], OLDER),
    "O3": (["-O3"], QUICK + OLDER),
    "O0": (["-O0", *NO_TRUE16], QUICK + OLDER),
    "wave64": (["-O2", "-mwavefrontsize64"], ["rx6800xt", "rx7900xtx", "rx9070xt"]),
}

each_build = pytest.mark.parametrize("profile, variant", [
    pytest.param(profile, variant, marks=[] if variant == "O2" else [pytest.mark.full])
    for variant, (_, profiles) in VARIANTS.items() for profile in profiles])

HIP_BUGS = hip_bugs()


@functools.cache
def hip_program(variant):
    flags, profiles = VARIANTS[variant]
    targets = ",".join(TARGETS[profile] for profile in profiles)
    return build(f"checks-{variant}", HIP,
                 ["hipcc", "-std=c++20", "-g", *flags, str(HIP / "main.hip"), f"--offload-arch={targets}"])


@functools.cache
def run_hip(profile, variant, *arguments, checks="all"):
    return ROCM7.run(hip_program(variant), *arguments, profile=profile, status=None,
                     env={"KMD_CHECK": checks} if checks else {})


def survivable_bugs(check):
    return [bug for bug in HIP_BUGS if bug.check == check and not bug.may_fault]


def run_bugs(profile, variant, bugs, checks="all"):
    return run_hip(profile, variant, "bugs", *(bug.name for bug in bugs), checks=checks)


def skipped_in(result):
    return set(re.findall(r"^skipped (\w+)$", result.stderr, re.M))


def assert_reported(bugs, result):
    printed = split_by_case(result.stderr)
    missed = [f"{bug.name}: no [{bug.check}] finding names {sorted(bug.places)}\n"
              + printed.get(bug.name, "The case did not run.\n")
              for bug in bugs if bug.name not in skipped_in(result)
              and not bug.is_among(findings_in(printed.get(bug.name, "")))]
    if missed:
        pytest.fail("\n".join(missed), pytrace=False)


def assert_clean(result):
    if result.returncode != 0 or "libkmd:" in result.stderr:
        noisy = [f"{name}:\n{text}" for name, text in split_by_case(result.stderr).items()
                 if re.sub(r"skipped \w+\n", "", text)]
        pytest.fail("\n".join([f"status {result.returncode}", *noisy] if noisy else
                              [f"status {result.returncode}", result.stderr[-2000:]]), pytrace=False)


@each_build
@pytest.mark.parametrize("check", CHECKS)
def test_bugs_are_reported(profile, variant, check):
    if (check, variant) == ("wait", "O0"):
        pytest.skip("these bugs need an optimised build")
    result = run_bugs(profile, variant, survivable_bugs(check))
    assert_reported(survivable_bugs(check), result)
    assert result.returncode == STATUS_WITH_FINDINGS


@each_build
@pytest.mark.parametrize("bug", [bug for bug in HIP_BUGS if bug.may_fault], ids=lambda bug: bug.name)
def test_bugs_that_may_fault_are_reported(profile, variant, bug):
    result = run_bugs(profile, variant, [bug])
    if skipped_in(result):
        pytest.skip("this build lacks the bug")
    assert_reported([bug], result)
    assert result.returncode != 0


@each_build
def test_twins_draw_no_report(profile, variant):
    assert_clean(run_hip(profile, variant, "twins"))


@each_build
def test_twins_are_right_with_no_checks(profile, variant):
    assert_clean(run_hip(profile, variant, "twins", checks=""))


def test_every_case_runs_on_a_quick_profile():
    runs = [run_hip(profile, "O2", "twins", checks="") for profile in QUICK]
    ran = {name for result in runs for name in split_by_case(result.stderr)}
    assert ran >= {bug.name for bug in HIP_BUGS}.union(*map(skipped_in, runs))


@pytest.mark.parametrize("check", CHECKS)
def test_a_check_works_alone(check):
    result = run_bugs("mi300x", "O2", survivable_bugs(check), checks=check)
    assert_reported(survivable_bugs(check), result)
    assert {finding.check for finding in findings_in(result.stderr)} == {check}


def test_a_list_selects_its_checks():
    bugs = [bug for check in CHECKS if check != "memory" for bug in survivable_bugs(check)]
    result = run_bugs("rx7900xtx", "O2", bugs, checks="race,barrier")
    assert {finding.check for finding in findings_in(result.stderr)} == {"race", "barrier"}


def test_a_finding_gives_the_distance_and_the_exact_size():
    printed = split_by_case(run_bugs("mi300x", "O2", survivable_bugs("memory")).stderr)
    sizes = {name: name.rpartition("_")[2] for name in printed if name.startswith("byte_after_")}
    assert len(sizes) == 9
    for name, size in sizes.items():
        [finding] = findings_in(printed[name])
        assert re.match(rf"write of 1 bytes?, 0 bytes after a {size}-byte ", finding.headline)


def test_a_finding_names_its_kernel_and_thread():
    result = run_hip("rx7900xtx", "O2", "bugs", "left_neighbour")
    assert re.search(r"^  in .*left_neighbour<true>\(.*\) at \S*allocation_bounds\.hpp:\d+:\d+, "
                     r"workgroup \(0,0,0\), thread \(0,0,0\)$", result.stderr, re.M)


def test_a_place_is_printed_once_and_counted_in_the_summary():
    # 68 threads of two waves are past the end.
    errors = run_hip("mi300x", "O2", "bugs", "grid_rounded_up").stderr
    assert len(findings_in(errors)) == 1
    [count] = re.findall(r"^libkmd: (\d+) findings at 1 places?\b", errors, re.M)
    assert 2 <= int(count) <= 68


@pytest.mark.parametrize("may_fault", [False, True], ids=["survivable", "faulting"])
def test_opencl_bugs_are_reported(may_fault):
    bugs = [bug for bug in opencl_bugs() if bug.is_in_machine_code and bug.may_fault == may_fault]
    assert_reported(bugs, run_opencl("mi300x", "bugs", bugs))


def test_opencl_twins_draw_no_report():
    assert_clean(run_opencl("mi300x", "twins", opencl_bugs()))
