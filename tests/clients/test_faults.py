"""What a HIP program sees for each kind of KMD_FAULTS, and for an instruction that is left out."""

import re

import pytest

from driver_programs import our_lines, run_hip

STEPS = ["count", "allocate", "fill", "allocate"] + ["launch", "wait"] * 3


def succeeded(count):
    return [f"{step}: hipSuccess" for step in STEPS[:count]]


def run_steps(faults, **options):
    return run_hip("print_steps", KMD_FAULTS=faults, **options)


def test_a_fault_that_is_never_reached_changes_nothing():
    result = run_steps("reset:4,vram:1G")
    assert (result.stdout.splitlines(), result.stderr) == (succeeded(len(STEPS)), "")


def test_a_failing_ioctl_lands_on_the_call_that_the_trace_shows():
    sizes = re.findall(r"ALLOC_MEMORY_OF_GPU .* size=(\w+)", run_steps("", KMD_TRACE=1).stderr)
    number = sizes.index(hex(100 << 20)) + 1
    # The runtime trims its caches and tries once more.
    result = run_steps(",".join(f"ioctl:ALLOC_MEMORY_OF_GPU:{number + i}:ENOMEM" for i in range(2)))
    assert result.stdout.splitlines() == succeeded(1) + ["allocate: hipErrorOutOfMemory"]
    assert our_lines(result)[0] == f"KMD_FAULTS: call {number} of ALLOC_MEMORY_OF_GPU fails with ENOMEM"


def test_running_out_of_vram():
    assert run_steps("vram:190M").stdout.splitlines() == succeeded(3) + ["allocate: hipErrorOutOfMemory"]


@pytest.mark.parametrize("node", ["kfd", "renderD128"])
def test_a_denied_node(node):
    assert run_steps(f"deny:{node}").stdout == "count: hipErrorNoDevice\n"


@pytest.mark.parametrize("profile", ["mi300x", "rx7900xtx"])
@pytest.mark.parametrize("kind, error", [("memory-fault", "hipErrorIllegalAddress"),
                                         ("reset", "hipErrorLaunchFailure")])
def test_a_fault_at_the_second_dispatch(profile, kind, error):
    result = run_steps(f"{kind}:2", profile=profile)
    # The launch may or may not return first.
    assert result.stdout.splitlines() in (succeeded(6) + [f"launch: {error}"],
                                          succeeded(7) + [f"wait: {error}"])
    assert our_lines(result)[0] == f"KMD_FAULTS: {kind} at dispatch 2"


def test_a_hang():
    result = run_hip("second_kernel_hangs", KMD_FAULTS="hang:2")
    assert our_lines(result) == ["KMD_FAULTS: hang at dispatch 2"]


def test_a_bad_specification():
    result = run_steps("vram:1G,hang:soon")
    assert result.stdout == "count: hipErrorNoDevice\n"
    [line] = our_lines(result)
    assert '"hang:soon"' in line


def test_a_ray_tracing_instruction_is_a_queue_error_with_one_line():
    result = run_hip("ray_tracing", "rx7900xtx")
    assert "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION" in result.stderr
    [line] = our_lines(result)
    assert re.search(r"gfx1100 .* trace_ray\+\w+ \(address 0x\w+\): .*image_bvh_intersect_ray", line)
