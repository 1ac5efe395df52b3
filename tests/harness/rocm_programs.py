"""Builds the HIP and OpenCL test programs with the rocm7 root's compilers, and keeps them."""

import fcntl
import hashlib
from pathlib import Path
from typing import Iterable

from harness import BUILD, COMPILERS, EMULATED_STACK, HARNESS, STACKS_DIRECTORY, Stack, capture

# At -O0 on GFX11, clang otherwise copies some 32-bit values with v_mov_b16, and loses half.
NO_TRUE16 = ["-Xclang", "-target-feature", "-Xclang", "-real-true16"]

# The headers of ROCm are the same on every CPU, so those of the compilers' root serve.
FOR_ARM64 = [
    "--target=aarch64-linux-gnu", f"--sysroot={STACKS_DIRECTORY}/arm64-sysroot", "--hip-path=/usr",
    "-fuse-ld=lld", "-Wl,--allow-shlib-undefined",
    f"-L{STACKS_DIRECTORY}/{EMULATED_STACK}/usr/lib/aarch64-linux-gnu",
]

SHARED_HEADERS = sorted(HARNESS.glob("*.h*"))


def build(name: str, directory: Path, command: list[str], stack: Stack = COMPILERS,
          includes: Iterable[Path] = ()) -> Path:
    """Runs a compiler, unless it has already run so on the same sources.

    The sources are the directory's files, the harness's headers and the includes.
    """
    if EMULATED_STACK:
        name, command = f"{name}-{EMULATED_STACK}", [*command, *FOR_ARM64]
    digest = hashlib.sha256(repr(command).encode())
    for source in [*sorted(directory.iterdir()), *SHARED_HEADERS, *includes]:
        digest.update(source.read_bytes())
    folder = BUILD / "tests/rocm7" / name
    output = folder / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            for stale in folder.glob("?" * 16):
                stale.unlink()
            stack.run(*command, "-Wall", "-Wextra", "-Werror", "-o", folder / "new", preload=False,
                    timeout=900)
            (folder / "new").rename(output)
    return output


def build_hip(name: str, source: Path, profile: str, flags: list[str]) -> Path:
    """Builds a HIP program for the target of one profile. The first flag is the GPU's -O level."""
    target = capture(profile)["rocminfo"]["Name"]
    if flags[0] == "-O0" and target.startswith("gfx11"):
        flags = flags + NO_TRUE16
    return build(name, source.parent, ["hipcc", "-std=c++20", str(source), f"--offload-arch={target}", *flags])
