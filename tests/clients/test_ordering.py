"""Waves, workgroups and host threads see one another's accesses in the orders that a card allows."""

from typing import Any

import pytest

from harness import CLIENTS, ROCM7, TARGETS, Result
from rocm_programs import build

# One for each way to wait for stores: vmcnt, vscnt and storecnt.
QUICK = ["mi300x", "rx7900xtx", "rx9070xt"]

pytestmark = pytest.mark.parametrize(
    "gpu", [pytest.param(name, marks=[] if name in QUICK else [pytest.mark.full]) for name in TARGETS])


def run(gpu: str, case: str, **options: Any) -> Result:
    program = build(f"ordering-{gpu}", CLIENTS / "hip_ordering",
                    ["hipcc", "-std=c++20", "-O3", str(CLIENTS / "hip_ordering/main.hip"),
                     f"--offload-arch={TARGETS[gpu]}"])
    return ROCM7.run(program, case, profile=gpu, **options)


def test_no_litmus_test_has_a_forbidden_outcome(gpu: str) -> None:
    assert run(gpu, "litmus").stdout == ""


@pytest.mark.parametrize("memory", ["lds", "global"])
def test_all_waves_read_a_word_before_one_overwrites_it(gpu: str, memory: str) -> None:
    run(gpu, memory)


def test_a_chain_of_workgroups_ends_with_more_threads_than_cores(gpu: str) -> None:
    run(gpu, "chain", env={"KMD_THREADS": 16})
