"""Load, restarts and many allocations leave nothing behind. --full adds the full lengths."""

import json

import pytest

from harness import ROCM7, STACKS, program


def in_full(length):
    return [pytest.param(stack, length, marks=pytest.mark.full) for stack in STACKS]


def assert_no_growth(stack, *arguments, spare_blocks):
    result = stack.run(program("hsa/stress"), *arguments, profile="mi210", timeout=1200)
    print(result.stdout, result.stderr)
    before, after = map(json.loads, result.stdout.splitlines())
    assert 0 < after.pop("blocks") <= before.pop("blocks") + spare_blocks
    assert after == before


@pytest.mark.parametrize("stack, seconds", [(ROCM7, 2), *in_full(60)], ids=str)
def test_32_threads_and_forks(stack, seconds):
    # The runtime keeps an event for each signal that was ever live at once: up to two a thread.
    assert_no_growth(stack, "load", seconds, spare_blocks=2 * 32)


@pytest.mark.parametrize("stack, rounds", [(stack, 20) for stack in STACKS] + in_full(1000), ids=str)
def test_restarts(stack, rounds):
    # The event page outlives every round, and keeps the heap's first arena once another is in use.
    # ROCr 7.2 also destroys one event fewer than it makes in each round.
    leaked_events = rounds if stack is ROCM7 else 0
    assert_no_growth(stack, "restarts", rounds, spare_blocks=1 + leaked_events)


def test_100000_allocations_with_1024_descriptors(stack):
    stack.run("sh", "-c", 'ulimit -n 1024 && exec "$0" allocations 100000', program("hsa/stress"),
              profile="mi210")
