"""HIP programs that change memory, or stop work, while a kernel runs."""


import pytest

from driver_programs import our_lines
from harness import CLIENTS, ROCM7
from rocm_programs import build


def run(*case, profile="mi300x", **env):
    program = build("hip-memory", CLIENTS / "hip_memory",
                    ["hipcc", "-std=c++20", "-O1", str(CLIENTS / "hip_memory/main.hip"),
                     "--offload-arch=gfx942,gfx1100"])
    return ROCM7.run(program, *case, profile=profile, env=env, timeout=60)


@pytest.mark.parametrize("how", ["munmap", "mprotect", "free", "truncate"])
@pytest.mark.parametrize("profile, env", [("rx7900xtx", {}), ("mi300x", {"HSA_XNACK": 1}),
                                          ("mi300x", {"HSA_USE_SVM": 0})],
                         ids=["svm", "xnack", "userptr"])
def test_losing_registered_pages_is_a_gpu_fault(profile, env, how):
    [line] = our_lines(run("lose_pages", how, profile=profile, KMD_THREADS=4, **env))
    assert "memory fault writing" in line and "count_until" in line


@pytest.mark.parametrize("fault", ["memory-fault", "reset"])
def test_no_stream_writes_after_a_failure(fault):
    run("fail_beside_a_kernel", KMD_FAULTS=f"{fault}:2")


def test_freed_buffers_are_unmapped_beside_a_kernel():
    run("free_beside_a_kernel", KMD_GPUS=2)


@pytest.mark.parametrize("kind, env", [("registered", {}), ("registered", {"HSA_USE_SVM": 0}),
                                       ("managed", {}), ("unregistered", {"HSA_XNACK": 1})],
                         ids=["svm", "userptr", "managed", "xnack"])
def test_scattered_reads_do_not_ask_about_each_page(kind, env):
    assert int(run("scattered_reads", kind, **env).stdout) < 8
