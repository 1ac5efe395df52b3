"""The timing model gives the same figures on arm64 as on x86-64."""

import json
import sys

import pytest

import modelled_counters
from harness import BUILD, HARNESS, HOST, TESTS


def kernels_in(counters):
    kernels = json.loads(counters)["kernels"]
    for kernel in kernels:
        # This comes from the code object, and clang pads a private array only for an x86-64 host.
        del kernel["resources"]["scratch_bytes_per_lane"]
    return kernels


@pytest.mark.parametrize("card", ["mi300x", "rx6800xt"])
def test_modelled_times_are_those_of_x86(card):
    x86 = {"KMD_BUILD_DIR": str(BUILD).removesuffix("-arm64"), "PYTHONPATH": f"{HARNESS}:{TESTS}"}
    expected = HOST.run(sys.executable, "-B", modelled_counters.__file__, card, preload=False, env=x86,
                        timeout=900).stdout
    assert kernels_in(modelled_counters.modelled_counters(card)) == kernels_in(expected) != []
