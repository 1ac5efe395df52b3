"""Runs a tuner under the modelled clock."""

import time
from pathlib import Path
from typing import Mapping, Union

from harness import ROCM7, Result

SETTINGS = {"KMD_CLOCK": "model", "KMD_KERNELS": "sample"}
TIMEOUT = 900


def tune(name: str, *command: object, profile: Union[Path, str], env: Mapping[str, object]) -> Result:
    """Prints how long it took on the host's clock."""
    start = time.monotonic()
    result = ROCM7.run(*command, profile=profile, env={**SETTINGS, **env}, timeout=TIMEOUT)
    print(f"\n{name} on {profile}: {time.monotonic() - start:.0f} s", end="", flush=True)
    return result
