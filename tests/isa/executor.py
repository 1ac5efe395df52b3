"""The shader executor over one block of memory, with no driver or runtime above it."""

import ctypes
import functools
import mmap
import weakref
from ctypes import c_char_p, c_uint32, c_uint64, c_void_p

from harness import built
from targets import Target

# Each way of running: its enum lane_width, and whether it makes machine code.
WAYS = {"baseline": (1, False), "avx2": (2, False), "avx512": (3, False),
        "compiled avx2": (2, True), "compiled avx512": (3, True)}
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


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(built("tests/lib/libisa_tests.so")))
    loaded.runner_create.restype = c_void_p
    loaded.runner_run.restype = c_char_p
    return loaded


def host_ways() -> list[str]:
    """Those that this CPU can run. test_widths.py reports the others."""
    return [name for name, (width, _) in WAYS.items() if width <= library().runner_host_width()]


def words(address: int) -> list[int]:
    return [address & 0xFFFFFFFF, address >> 32]


class Gpu:
    """Offset n of memory has the GPU address BASE + n."""

    def __init__(self, target: Target, way: str, compile_after: int = 1, exact: bool = False) -> None:
        assert way in host_ways(), f"this CPU cannot run {way}"
        self.target = target
        self.memory = mmap.mmap(-1, SIZE)
        host = (ctypes.c_char * SIZE).from_buffer(self.memory)
        width, compiles = WAYS[way]
        runs = c_uint32(compile_after if compiles else NEVER)
        self.runner = c_void_p(library().runner_create(target.version, width, runs, exact, host,
                                                       c_uint64(BASE), c_uint64(SIZE)))
        assert self.runner, f"the executor does not know {target}"
        weakref.finalize(self, library().runner_destroy, self.runner)

    def write(self, offset: int, data: bytes | bytearray) -> None:
        self.memory[offset:offset + len(data)] = data

    def read(self, offset: int, size: int) -> bytes:
        return self.memory[offset:offset + size]

    def run(self, user_data: list[int], **fields: int) -> None:
        launch = Launch(wave32=self.target.lanes == 32, shared_aperture=SHARED_APERTURE,
                        private_aperture=PRIVATE_APERTURE, **fields)
        launch.user_data[:len(user_data)] = user_data
        if failure := library().runner_run(self.runner, ctypes.byref(launch)):
            raise LaunchFailed(failure.decode())
