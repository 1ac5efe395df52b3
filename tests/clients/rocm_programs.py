"""Builds the HIP and OpenCL test programs with the rocm7 root's compilers, and keeps them."""

import fcntl
import hashlib
from pathlib import Path
from typing import Iterable

from harness import BUILD, HERE, ROCM7, Stack, capture

# At -O0 on GFX11, clang otherwise copies some 32-bit values with v_mov_b16, and loses half.
NO_TRUE16 = ["-Xclang", "-target-feature", "-Xclang", "-real-true16"]

HIP_VARIANTS = {
    "O3": ["-O3"],
    "O0": ["-O0"],
    "preload": ["-O3", "-mllvm", "-amdgpu-kernarg-preload-count=16"],
    "cumode": ["-O3", "-mcumode"],
    "wave64": ["-O3", "-mwavefrontsize64"],
    "wave64-O0": ["-O0", "-mwavefrontsize64"],
}


def build(name: str, directory: Path, command: list[str], stack: Stack = ROCM7,
          includes: Iterable[Path] = ()) -> Path:
    """Runs a compiler, unless it has already run so on the directory's files as they are now."""
    digest = hashlib.sha256(repr(command).encode())
    for source in [*sorted(directory.iterdir()), *includes]:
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


def build_hip(name: str, source: Path, profile: str, flags: list[str], includes: Iterable[Path] = ()) -> Path:
    """Builds a HIP program for the target of one profile. The first flag is the GPU's -O level."""
    target = capture(profile)["rocminfo"]["Name"]
    if flags[0] == "-O0" and target.startswith("gfx11"):
        flags = flags + NO_TRUE16
    return build(name, source.parent, ["hipcc", "-std=c++20", str(source), f"--offload-arch={target}", *flags],
                 includes=includes)


def hip_cases(profile: str, variant: str = "O3") -> Path:
    """The program made from hip/main.hip."""
    # Optimising the host's half would take a third of the build's time.
    return build_hip(f"hip-{profile}-{variant}", HERE / "hip/main.hip", profile,
                     [*HIP_VARIANTS[variant], "-Xarch_host", "-O0", "-lhiprtc"])


def opencl_cases() -> Path:
    """The program made from opencl/main.cpp."""
    return build("opencl", HERE / "opencl",
                 ["clang++", "-std=c++20", str(HERE / "opencl/main.cpp"), "-lOpenCL"])


def hip_images(profile: str) -> Path:
    """The program made from images/hip.hip."""
    return build_hip(f"hip-images-{profile}", HERE / "images/hip.hip", profile, ["-O2"],
                     includes=[HERE / "hip/cases.hpp"])


def opencl_images() -> Path:
    """The program made from images/opencl.cpp."""
    return build("opencl-images", HERE / "images",
                 ["clang++", "-std=c++20", "-O1", str(HERE / "images/opencl.cpp"), "-lOpenCL"],
                 includes=[HERE / "opencl/session.hpp"])


def timing_cases() -> Path:
    """The program made from timing/main.hip, for mi210, mi300x and rx6800xt."""
    return build("timing", HERE / "timing",
                 ["hipcc", "-std=c++20", "-O2", "-Xarch_host", "-O0", str(HERE / "timing/main.hip"),
                  "--offload-arch=gfx90a,gfx942,gfx1030"],
                 includes=[HERE / "hip/cases.hpp", HERE / "hip_ordering/chain.hpp"])
