"""HIP programs under the restrictions of containers and old kernels. See docs/guides/containers.md."""

import contextlib
import errno
import os
import re
import signal
from pathlib import Path

import pytest

from driver_programs import hip_driver, our_lines
from harness import CLIENTS, ROCM7, program
from rocm_programs import build

MIB = 1 << 20
CGROUPS = Path("/sys/fs/cgroup")


def hip_containers():
    return build("hip-containers", CLIENTS / "hip_containers",
                 ["hipcc", "-std=c++20", "-O1", str(CLIENTS / "hip_containers/main.hip"),
                  "--offload-arch=gfx942"])


def run(restriction, *case, profile="mi300x", **options):
    """Runs a case under a command, such as those that the next functions return."""
    return ROCM7.run(*restriction, hip_containers(), *case, profile=profile, **options)


def denying(calls, error):
    return [program("libc/deny"), calls, error]


def with_ulimit(options):
    return ["bash", "-c", f'ulimit {options} && exec "$@"', "bash"]


def seeing(directory, in_place_of):
    return [program("libc/overmount"), directory, in_place_of]


def only_line(result):
    [line] = our_lines(result)
    return line


@pytest.mark.parametrize("calls, error", [
    ("process_vm", errno.EPERM),
    ("process_vm", errno.ENOSYS),
    ("populate", errno.EINVAL),
    ("populate", errno.EPERM),
    ("madvise", errno.EPERM),
    ("exec", errno.EACCES),
    ("numa", errno.EPERM),
    ("new", errno.ENOSYS),
    ("lookups", errno.EPERM),  # as seccomp profiles do that are older than these calls
    ("process_vm,populate,remove,exec,numa,new", errno.ENOSYS),
])
def test_calls_that_can_be_done_without(calls, error):
    assert our_lines(run(denying(calls, error), "compute")) == []


@pytest.mark.parametrize("case", ["pageable_memory", "virtual_memory"])
def test_svm_and_dmabufs_on_an_old_kernel_in_a_sandbox(case):
    result = ROCM7.run(*denying("populate", errno.EINVAL), *denying("process_vm,new", errno.ENOSYS),
                       hip_driver(), case, profile="mi300x", env={"HSA_XNACK": 1})
    assert our_lines(result) == []


def test_bad_pointers_give_efault_without_process_vm():
    ROCM7.run(*denying("process_vm", errno.EPERM), program("libc/ioctl_errors"), profile="mi300x")


@pytest.mark.parametrize("calls, named", [("memfd", "memfd_create"), ("fchmod", "fchmod")])
def test_one_line_names_a_call_that_is_needed(calls, named):
    result = run(denying(calls, errno.EPERM), "compute", status=1)
    assert named in only_line(result) and os.strerror(errno.EPERM) in only_line(result)


def test_one_line_says_that_memory_cannot_be_given_back():
    assert "MADV_REMOVE" in only_line(run(denying("remove,fallocate", errno.EPERM), "compute"))


def test_without_proc_only_sharing_fails(tmp_path):
    assert our_lines(run(seeing(tmp_path, "/proc"), "compute")) == []
    result = ROCM7.run(*seeing(tmp_path, "/proc"), hip_driver(), "virtual_memory", profile="mi300x",
                       status=1)
    assert "/proc" in only_line(result)


@pytest.mark.parametrize("mib", [30, 250])
def test_the_file_size_limit_does_not_count_what_was_freed(mib):
    assert our_lines(run(with_ulimit(f"-f {512 * 1024} -n 32"), "churn", mib)) == []


def test_past_the_file_size_limit_allocations_fail_and_the_program_goes_on():
    result = run(with_ulimit(f"-f {1024 * 1024}"), "exhaust", 256)
    assert int(result.stdout) == 3  # the runtime's own buffers leave no room for a fourth
    assert "ulimit -f" in only_line(result)


def test_a_file_size_limit_of_nothing_raises_no_signal():
    assert "ulimit -f" in only_line(run(with_ulimit("-f 0"), "compute", status=1))


def test_a_trace_ends_at_the_file_size_limit(tmp_path):
    trace = tmp_path / "trace"
    trace.touch()
    os.truncate(trace, 512 * MIB - 1000)
    result = run(with_ulimit(f"-f {512 * 1024}"), "compute", env={"KMD_TRACE": trace})
    assert "KMD_TRACE" in only_line(result) and trace.stat().st_size == 512 * MIB


def test_past_the_address_limit_allocations_fail_and_the_program_goes_on():
    # ROCr reserves 32 GiB on this GPU, and each buffer takes its size twice.
    result = run(with_ulimit(f"-v {48 * 1024 * 1024}"), "exhaust", 1024)
    assert 4 <= int(result.stdout) < (48 - 32) // 2
    assert "ulimit -v" in only_line(result)


def test_one_line_names_an_address_limit_that_the_runtime_cannot_start_under():
    result = run(with_ulimit(f"-v {8 * 1024 * 1024}"), "compute", status=None)
    assert result.returncode != 0 and "ulimit -v" in only_line(result)


@contextlib.contextmanager
def limited_cgroup(controller, limits):
    """Yields a command that runs another in a cgroup whose parent has the version 1 limits."""
    own = re.search(rf"^\d+:(?:.*,)?{controller}(?:,.*)?:/(.*)",
                    Path("/proc/self/cgroup").read_text(), re.M)
    if not own or not os.access(CGROUPS / controller / own[1], os.W_OK):
        # No script can install this, and the tests of version 2 run everywhere.
        pytest.skip(f"no version 1 {controller} cgroup that this user may add to")
    with contextlib.ExitStack() as cleanup:
        outer = CGROUPS / controller / own[1] / f"libkmd-test-{os.getpid()}"
        for directory in (outer, outer / "inner"):
            directory.mkdir()
            cleanup.callback(directory.rmdir)
        for name, value in limits.items():
            (outer / name).write_text(str(value))
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', outer / "inner/cgroup.procs"]


@pytest.fixture
def in_768_mib():
    with limited_cgroup("memory", {"memory.limit_in_bytes": 768 * MIB,
                                   "memory.swappiness": 0}) as command:
        yield command


@pytest.mark.parametrize("case", ["touch_with_a_kernel", "touch_with_copies", "touch_with_the_cpu"])
def test_one_line_comes_before_the_kernel_kills(in_768_mib, case):
    result = run(in_768_mib, case, 1024, status=128 + signal.SIGKILL)
    assert re.search(r"memory limit.* of 768 MiB .*memory.limit_in_bytes", only_line(result))


def test_no_alarm_for_memory_that_is_not_touched(in_768_mib):
    assert our_lines(run(in_768_mib, "leave_untouched", 100_000)) == []


@pytest.mark.parametrize("calls", ["fallocate", "remove"])
def test_either_call_gives_freed_memory_back(in_768_mib, calls):
    restriction = in_768_mib + denying(calls, errno.EPERM)
    assert our_lines(run(restriction, "touch_and_free_repeatedly", 256)) == []


def test_no_alarm_when_the_page_cache_fills_the_memory_limit(in_768_mib):
    # Reading a sparse file fills the cache and spares the disk. /tmp may be no disk at all.
    sparse = hip_containers().with_name(f"sparse-{os.getpid()}")
    fill_cache = ["sh", "-c", 'truncate -s 1G "$0" && cat "$0" >/dev/null && exec "$@"', sparse]
    try:
        assert our_lines(run(in_768_mib + fill_cache, "touch_with_a_kernel", 256)) == []
    finally:
        sparse.unlink(missing_ok=True)


def version_2_files(directory, files):
    for name, text in files.items():
        (directory / name).write_text(f"{text}\n")
    return seeing(directory, CGROUPS)


@pytest.mark.parametrize("cache_mib, lines", [(0, 1), (500, 0)])
def test_a_version_2_memory_limit(tmp_path, cache_mib, lines):
    restriction = version_2_files(tmp_path, {
        "memory.max": 1024 * MIB,
        "memory.current": 1000 * MIB,
        "memory.stat": f"file {900 * MIB}\ninactive_file {cache_mib * MIB}\nactive_file 0"})
    result = run(restriction, "touch_with_a_kernel", 128)
    assert ["memory.max" in line for line in our_lines(result)] == [True] * lines


def threads_used(restriction, **env):
    return int(run(restriction, "count_threads", env=env).stdout)


@pytest.mark.parametrize("quota, threads", [(50_000, 1), (110_000, 2)])
def test_threads_follow_a_version_2_cpu_quota(tmp_path, quota, threads):
    restriction = version_2_files(tmp_path, {"cpu.max": f"{quota} 100000"})
    assert threads_used(restriction) == min(threads, len(os.sched_getaffinity(0)))


def test_threads_follow_a_version_1_cpu_quota_unless_they_are_set():
    with limited_cgroup("cpu", {"cpu.cfs_period_us": 100_000, "cpu.cfs_quota_us": 90_000}) as quota:
        assert threads_used(quota) == 1
        assert threads_used(quota, KMD_THREADS=3) == 3


def test_a_raw_child_is_told_the_available_memory_beside_hipmalloc():
    assert our_lines(run([], "raw_children_beside_allocations")) == []


@pytest.mark.parametrize("parent", ["reads_sysfs", "opens_kfd"])
@pytest.mark.parametrize("trace", [0, 1])
def test_a_raw_child_never_enters_malloc(parent, trace):
    ROCM7.run(program("libc/raw_child"), parent, profile="mi300x-cpx", env={"KMD_TRACE": trace})


def test_a_dmabuf_has_its_own_size_and_inode():
    ROCM7.run(program("libc/dmabuf_stat"), profile="mi300x")
