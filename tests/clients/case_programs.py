"""The HIP and OpenCL programs that hold many test cases each."""

from pathlib import Path

from harness import CLIENTS
from rocm_programs import build, build_hip

HIP_VARIANTS = {
    "O3": ["-O3"],
    "O0": ["-O0"],
    "preload": ["-O3", "-mllvm", "-amdgpu-kernarg-preload-count=16"],
    "cumode": ["-O3", "-mcumode"],
    "wave64": ["-O3", "-mwavefrontsize64"],
    "wave64-O0": ["-O0", "-mwavefrontsize64"],
}


def hip_cases(profile: str, variant: str = "O3") -> Path:
    """The program made from hip/main.hip."""
    # Optimising the host's half would take a third of the build's time.
    return build_hip(f"hip-{profile}-{variant}", CLIENTS / "hip/main.hip", profile,
                     [*HIP_VARIANTS[variant], "-Xarch_host", "-O0", "-lhiprtc"])


def opencl_cases() -> Path:
    """The program made from opencl/main.cpp."""
    return build("opencl", CLIENTS / "opencl",
                 ["clang++", "-std=c++20", str(CLIENTS / "opencl/main.cpp"), "-lOpenCL"])


def hip_images(profile: str) -> Path:
    """The program made from images/hip.hip."""
    return build_hip(f"hip-images-{profile}", CLIENTS / "images/hip.hip", profile, ["-O2"])


def opencl_images() -> Path:
    """The program made from images/opencl.cpp."""
    return build("opencl-images", CLIENTS / "images",
                 ["clang++", "-std=c++20", "-O1", str(CLIENTS / "images/opencl.cpp"), "-lOpenCL"])
