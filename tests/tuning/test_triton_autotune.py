"""Triton's autotuner chooses the tiles of the matrix product in examples/triton."""

import json
import os
from pathlib import Path

import pytest

from harness import CHECKOUT
from modelled import tune

EXAMPLE = CHECKOUT / "examples/triton"
SIZE = 2048
# Compute units, times the peak clock, times what a unit does in a cycle on FP16.
TERAFLOPS = {"mi210": 181, "mi300x": 1307, "rx6800xt": 47.5}
# A card that Triton keeps busy has no idle clock to rise from.
PROFILES = {"rx6800xt": CHECKOUT / "tests/timing/steady-rx6800xt.json"}


@pytest.mark.parametrize("profile", TERAFLOPS)
def test_a_second_autotune_picks_the_same(tmp_path, profile):
    python = Path(os.environ["KMD_STACKS_DIR"], "triton/bin/python")

    def autotune(name):
        # Triton's cache holds the kernels, but not their timings.
        result = tune(f"Triton's {name} autotune", python, "-B", EXAMPLE / "tune_matmul.py", SIZE,
                      profile=PROFILES.get(profile, profile),
                      env={"PYTHONPATH": EXAMPLE / "stand_in", "TRITON_CACHE_DIR": tmp_path})
        found = json.loads(result.stdout)
        print(f"\n  {found['pick']}: {found['milliseconds'][found['pick']]:.3f} ms", end="")
        return found

    first = autotune("first")
    times = first["milliseconds"]
    # Times that meant nothing could repeat too. No tile beats the card's peak, and the smallest reads
    # eight times as much as the largest.
    at_peak = 2 * SIZE**3 / (TERAFLOPS[profile] * 1e9)
    assert at_peak < times[first["pick"]] < times["16x16x16, 1 waves"] / 1.5
    assert autotune("second") == first
