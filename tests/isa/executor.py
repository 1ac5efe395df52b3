"""The shader executor over one block of memory, with no driver or runtime above it.

If KMD_TEST_ARM64_BUILD names an arm64 build, the tests run that under QEMU. This machine's build then
runs beside it, and all that a test reads must be the same in both.
"""

import ctypes
import functools
import mmap
import os
import subprocess
import weakref
from ctypes import c_uint32, c_uint64
from pathlib import Path

from harness import CHECKOUT, built
from targets import Target

ARM64_BUILD = os.environ.get("KMD_TEST_ARM64_BUILD")

BASELINE, NEON, AVX2, AVX512 = 1, 2, 3, 4  # enum lane_width
# Each way of running: its width, and whether it makes machine code.
WAYS = {"baseline": (BASELINE, False), "neon": (NEON, False), "avx2": (AVX2, False),
        "avx512": (AVX512, False), "compiled neon": (NEON, True), "compiled avx2": (AVX2, True),
        "compiled avx512": (AVX512, True)}
# The low word is near its end, so that address arithmetic carries.
BASE = 0x7F12_FFFF_0000
NEVER = 0xFFFFFFFF
SIZE = 64 << 20
SHARED_APERTURE = 1 << 48
PRIVATE_APERTURE = 2 << 48


class Launch(ctypes.Structure):
    """struct runner_launch."""

    _fields_ = [
        *((name, c_uint64) for name in
          ("entry", "scratch_base", "shared_aperture", "private_aperture")),
        *((name, c_uint32) for name in
          ("rsrc1", "rsrc2", "wave32", "lds_size", "workgroup_size", "workgroups",
           "scratch_wave_size", "scratch_waves", "workgroup_rows", "keeps_code")),
        ("user_data", c_uint32 * 32),
    ]


class LaunchFailed(Exception):
    pass


class HostsDiffer(Exception):
    pass


def native_runner() -> list[str]:
    return [str(built("tests/bin/isa_runner"))]


def tested_runner() -> list[str]:
    if not ARM64_BUILD:
        return native_runner()
    return [str(CHECKOUT / "tools/stack"), "arm64", str(Path(ARM64_BUILD) / "tests/bin/isa_runner")]


@functools.cache
def host_ways() -> list[str]:
    """Those that the CPU can run, with steps first. test_widths.py reports the others."""
    widest = int(subprocess.check_output(tested_runner()))
    # On arm64 the baseline's steps are NEON's.
    widths = {NEON} if widest == NEON else set(range(widest + 1)) - {NEON}
    return [name for name, (width, _) in WAYS.items() if width in widths]


def words(address: int) -> list[int]:
    return [address & 0xFFFFFFFF, address >> 32]


class Runner:
    """A process of runner.c, and its GPU's memory."""

    def __init__(self, command: list[str], *options: int) -> None:
        with open(os.memfd_create("gpu"), "r+b") as file:
            file.truncate(SIZE)
            self.memory = mmap.mmap(file.fileno(), SIZE)
            self.process = subprocess.Popen(
                [*command, *map(str, (*options, file.fileno(), BASE, SIZE))],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[file.fileno()])
        weakref.finalize(self, self.process.communicate)

    def run(self, launch: Launch) -> str:
        """Why it failed, if it did."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(bytes(launch))
        self.process.stdin.flush()
        answer = self.process.stdout.readline().decode()
        assert answer, f"the runner has ended with status {self.process.wait()}"
        return answer.rstrip()


class Gpu:
    """Offset n of memory has the GPU address BASE + n."""

    def __init__(self, target: Target, way: str, compile_after: int = 1, exact: bool = False) -> None:
        assert way in host_ways(), f"this CPU cannot run {way}"
        self.target = target
        width, compiles = WAYS[way]
        options = compile_after if compiles else NEVER, int(exact)
        self.runners = [Runner(tested_runner(), target.version, width, *options)]
        if ARM64_BUILD:
            self.runners.append(Runner(native_runner(), target.version, AVX2, *options))

    def write(self, offset: int, data: bytes | bytearray) -> None:
        for runner in self.runners:
            runner.memory[offset:offset + len(data)] = data

    def read(self, offset: int, size: int) -> bytes:
        found, *others = (runner.memory[offset:offset + size] for runner in self.runners)
        for on_x86 in others:
            if on_x86 != found:
                at = next(at for at in range(size) if found[at] != on_x86[at]) // 4 * 4
                raise HostsDiffer(f"byte {at} on has {found[at:at + 4][::-1].hex()}, "
                                  f"and on x86 {on_x86[at:at + 4][::-1].hex()}")
        return found

    def run(self, user_data: list[int], **fields: int) -> None:
        launch = Launch(wave32=self.target.lanes == 32, shared_aperture=SHARED_APERTURE,
                        private_aperture=PRIVATE_APERTURE, **fields)
        launch.user_data[:len(user_data)] = user_data
        failures = [runner.run(launch) for runner in self.runners]
        if len(set(failures)) > 1:
            raise HostsDiffer(f"the launch gives {failures}")
        if failures[0]:
            raise LaunchFailed(failures[0])
