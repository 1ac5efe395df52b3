"""Drives KFD with every call taken from one library's handle, as tinygrad takes mmap from libc's.

Prints what the GPU's buffer holds, through a second mapping, after the first was written to.
"""

import ctypes
import mmap
import os
import struct
import sys

ACQUIRE_VM = 0x40084B15
ALLOC_MEMORY_OF_GPU = 0xC0284B16
WRITABLE_VRAM = 1 << 31 | 1
NODE = "/sys/class/kfd/kfd/topology/nodes/1"

library = ctypes.CDLL(sys.argv[1], use_errno=True)


def call(name: str, *arguments: object) -> int:
    function = getattr(library, name)
    function.restype = ctypes.c_long if name == "mmap" else ctypes.c_int
    result: int = function(*(ctypes.c_ulong(a) if isinstance(a, int) else a for a in arguments))
    if result == -1:
        sys.exit(f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def open_file(path: str, flags: int) -> int:
    return call("open", path.encode(), flags)


gpu_id = int(os.read(open_file(f"{NODE}/gpu_id", os.O_RDONLY), 32))
kfd = open_file("/dev/kfd", os.O_RDWR)
render_node = open_file("/dev/dri/renderD128", os.O_RDWR)
call("ioctl", kfd, ACQUIRE_VM, struct.pack("II", render_node, gpu_id))

ALLOCATION = struct.Struct("QQQQII")
request = ctypes.create_string_buffer(ALLOCATION.pack(1 << 32, 4096, 0, 0, gpu_id, WRITABLE_VRAM))
call("ioctl", kfd, ALLOC_MEMORY_OF_GPU, request)
offset = ALLOCATION.unpack_from(request)[3]
first, second = (call("mmap", 0, 4096, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED,
                      render_node, offset) for _ in range(2))
ctypes.memmove(first, b"shared", 6)
print(ctypes.string_at(second).decode())
