"""The emulated arm64 machine, and the commands that a new user runs on it first."""

import json
import os

import pytest

from harness import ROCM7, STACKS_DIRECTORY, built, sample

# qemu-user has the pages and addresses of its x86-64 host.
PAGE_KIB, ADDRESS_BITS = map(int, os.environ.get("KMD_ARM64_KERNEL", "4-47").split("-"))


def test_the_machine_has_the_pages_and_addresses_that_were_asked_for():
    assert int(ROCM7.run("getconf", "PAGESIZE", preload=False).stdout) == PAGE_KIB * 1024
    stack = ROCM7.run("grep", "stack", "/proc/self/maps", preload=False).stdout
    # Linux uses more than 48 bits only for a program that asks.
    assert int(stack.split("-")[0], 16).bit_length() == min(ADDRESS_BITS, 48)


def test_the_doctor_is_content():
    assert "ran a kernel" in ROCM7.run(built("bin/kmd"), "doctor", preload=False).stdout


@pytest.mark.skipif(PAGE_KIB > 4, reason="ROCr 5.2 takes every page to be 4 KiB")
def test_the_runtime_of_debian_12_which_the_demo_uses(tmp_path):
    for library in STACKS_DIRECTORY.glob("arm64-sysroot/usr/lib/*/libhsa*.so.1"):
        (tmp_path / library.name).write_bytes(library.read_bytes())
    result = ROCM7.run(built("bin/hsa_probe"), "--json", sample("mi210"), profile="mi210",
                       env={"LD_LIBRARY_PATH": tmp_path})
    report = json.loads(result.stdout)
    assert report["runtime"]["path"].startswith(str(tmp_path))
    assert report["code_objects"][0]["verified"]
