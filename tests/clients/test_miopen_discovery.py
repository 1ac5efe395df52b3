"""MIOpen's own test program finds the emulated GPU, and its output is left alone."""

import re

from harness import ROCM7

APPLICABILITY = "--gtest_filter=Smoke/CPU_UnitTestConvSolver*DevApplicability*-*DISABLED_*"


def test_the_listing_is_whole_and_nothing_is_added():
    # Parameters are printed with the addresses that they hold, which differ from run to run.
    def names(preload):
        result = ROCM7.run("miopen_gtest", "--gtest_list_tests", preload=preload)
        return [line.split("#")[0] for line in result.stdout.splitlines()], result.stderr

    listing, errors = names(preload=True)
    assert len(listing) > 30000
    assert listing == names(preload=False)[0]
    assert errors == ""


def test_device_applicability_needs_the_library(tmp_path):
    def passed(**options):
        result = ROCM7.run("miopen_gtest", APPLICABILITY, env={"HOME": tmp_path}, **options)
        return len(re.findall(r"^\[ +OK \]", result.stdout, re.M))

    listing = ROCM7.run("miopen_gtest", APPLICABILITY, "--gtest_list_tests", preload=False).stdout
    assert passed() == len(re.findall("^  ", listing, re.M)) > 0
    assert passed(preload=False, status=None) == 0
