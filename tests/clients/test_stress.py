"""Load, restarts and many allocations. --full adds the full lengths."""

import json

import pytest

from harness import program


def lengths(short, full):
    return [short, pytest.param(full, marks=pytest.mark.full)]


def growth(stack, *arguments):
    result = stack.run(program("hsa/stress"), *arguments, profile="mi210", timeout=1200)
    before, after = map(json.loads, result.stdout.splitlines())
    print(stack, arguments, before, after, result.stderr)
    return {name: after[name] - before[name] for name in before}


@pytest.mark.parametrize("seconds", lengths(2, 60))
def test_32_threads_and_forks(stack, seconds):
    grown = growth(stack, "load", seconds)
    assert grown["descriptors"] == grown["threads"] == 0


@pytest.mark.parametrize("rounds", lengths(20, 1000))
def test_restarts(stack, rounds):
    grown = growth(stack, "restarts", rounds)
    assert grown["descriptors"] == grown["threads"] == 0


def test_100000_allocations_with_1024_descriptors(stack):
    stack.run("sh", "-c", 'ulimit -n 1024 && exec "$0" allocations 100000', program("hsa/stress"),
              profile="mi210")
