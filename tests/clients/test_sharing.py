"""Memory shared between processes, virtual memory and managed memory."""

import os
import signal

import pytest

from driver_programs import hip_driver, our_lines, run_hip
from harness import ROCM7, program

PROFILES = ["mi300x", "rx7900xtx"]
VICTIMS = ["nobody", "exporter", "importer"]

# The shell never touches the GPU, so the two have no state in common.
PAIR = """mkfifo back && "$0" exporter "$1" <back | "$0" importer "$1" >back
          echo "${PIPESTATUS[@]}"; rm back"""


def run_pair(stack, path, victim, directory, profile, **env):
    shared_memory = set(os.listdir("/dev/shm"))
    result = stack.run("bash", "-c", PAIR, path, victim, profile=profile, cwd=directory,
                       env={"TMPDIR": directory, **env})
    statuses = [128 + signal.SIGKILL if side == victim else 0 for side in ("exporter", "importer")]
    assert list(map(int, result.stdout.split())) == statuses, result.stderr
    assert our_lines(result) == []
    assert list(directory.iterdir()) == []
    assert not [name for name in set(os.listdir("/dev/shm")) - shared_memory if "kmd" in name]


@pytest.mark.parametrize("victim", VICTIMS)
def test_hsa_ipc(stack, victim, tmp_path):
    # The exporter waits for its VRAM to be freed. In the other mode, which ROCm 7 has by default,
    # ROCr keeps a GEM handle of every exported buffer, on real GPUs too (ROCm/hip report 3886).
    run_pair(stack, program("hsa/ipc"), victim, tmp_path, "mi210", HSA_ENABLE_IPC_MODE_LEGACY=1)


@pytest.mark.parametrize("victim", VICTIMS)
@pytest.mark.parametrize("profile, legacy", [("mi300x", 1), ("mi300x", 0), ("rx7900xtx", 0)])
def test_hip_ipc_by_handle_and_by_dmabuf(profile, legacy, victim, tmp_path):
    run_pair(ROCM7, hip_driver(), victim, tmp_path, profile, HSA_ENABLE_IPC_MODE_LEGACY=legacy)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("case", ["virtual_memory", "virtual_memory_through_a_descriptor"])
def test_virtual_memory(profile, case):
    assert run_hip(case, profile).stderr == ""


def test_virtual_memory_faults_once_unmapped():
    result = run_hip("store_to_unmapped_virtual_memory", status=1)
    assert result.stderr.startswith("unmapped\n") and "hipErrorIllegalAddress" in result.stderr


@pytest.mark.parametrize("profile, xnack, target", [
    ("mi300x", 0, "gfx942:sramecc+:xnack-"),
    ("mi300x", 1, "gfx942:sramecc+:xnack+"),
    ("rx7900xtx", 1, "gfx1100"),
])
def test_managed_memory(profile, xnack, target):
    assert run_hip("managed_memory", profile, HSA_XNACK=xnack).stdout == target + "\n"


def test_only_xnack_opens_pageable_memory_to_kernels():
    run_hip("pageable_memory", HSA_XNACK=1)
    result = run_hip("pageable_memory", HSA_XNACK=0, status=1)
    assert "hipErrorIllegalAddress" in result.stderr
