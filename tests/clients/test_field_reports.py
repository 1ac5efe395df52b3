"""Faults that users met in similar tools. Numbers are ROCm/rocm-systems reports unless they say.

The other reports are tested beside their subjects, under these names:

8037, 7649              tests/preload: an_early_mmap_goes_to_the_kernel,
                        a_kfd_request_on_another_file_goes_to_the_kernel
8642, 9003, 9601, 10835 tests/unit/driver, where each is marked "Field report"
8236                    tests/command: test_preloads_are_kept_in_a_working_order
8672                    test_files.py: test_a_killed_process_leaves_no_tree_of_its_own
TheRock 7965            tests/packaging: test_the_tarball_serves_an_unprivileged_user_in_a_minimal_root
legacy-rocm-build 6340  test_discovery.py: test_hip and test_amd_smi
"""

import pytest

from driver_programs import our_lines, run_hip
from harness import HOST, program


def run(stack, case):
    return stack.run(program("hsa/life_cycle"), case, profile="mi210")


def test_8812_and_8353_a_failing_ioctl_sets_errno():
    HOST.run(program("libc/ioctl_errors"))


@pytest.mark.parametrize("case", ["shut_down_at_exit", "shut_down_in_destructor",
                                  "main_thread_ends_first"])
def test_8817_a_late_shut_down_is_served(stack, case):
    result = run(stack, case)
    assert (result.stdout, result.stderr) == ("shut down\n", "")


def test_8817_a_blocked_queue_does_not_hold_up_exit(stack):
    assert run(stack, "exit_with_a_blocked_queue").stderr == ""


def test_8818_a_reused_doorbell_runs_its_first_packet_once(stack):
    run(stack, "queues_reuse_a_doorbell")


def test_8769_a_malformed_packet_calls_the_queues_callback(stack):
    [line] = our_lines(run(stack, "malformed_packet"))
    assert "packet 0 has type 127" in line


def test_11543_a_child_forked_before_first_use_has_a_gpu(stack):
    run(stack, "fork_first")


def test_rocm_libraries_10844_device_queries_from_32_threads_do_not_stall():
    run_hip("device_queries_from_32_threads")
