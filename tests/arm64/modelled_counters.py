"""Prints the counters and modelled times of the timing tests' kernels, as the chosen build computes them."""

import sys
import tempfile
from pathlib import Path

from harness import ROCM7
from timing.timing_program import timing_cases


def modelled_counters(card: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "counters.json")
        ROCM7.run(timing_cases(), "counted", "imbalance", "events", profile=card, timeout=600,
                  env={"KMD_CLOCK": "model", "KMD_COUNTERS": path})
        return path.read_text()


if __name__ == "__main__":
    print(modelled_counters(sys.argv[1]), end="")
