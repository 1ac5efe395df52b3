"""Writes offload bundles that today's tools cannot: old versions, zlib and damaged ones."""

import ctypes
import hashlib
import struct
import zlib
from typing import Iterable

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
HOST_ID = "host-x86_64-unknown-linux-gnu-"
METHODS = ("zlib", "zstd")  # in the order of their numbers


def hip_id(target: str) -> str:
    return f"hipv4-amdgcn-amd-amdhsa--{target}"


def bundle(entries: Iterable[tuple[str, bytes]]) -> bytes:
    """The entries follow the table with no padding, so most are not aligned."""
    entries = list(entries)
    table, offset = b"", len(MAGIC) + 8 + sum(24 + len(name.encode()) for name, _ in entries)
    for name, data in entries:
        table += struct.pack("<3Q", offset, len(data), len(name.encode())) + name.encode()
        offset += len(data)
    return MAGIC + struct.pack("<Q", len(entries)) + table + b"".join(data for _, data in entries)


def zstd_compress(data: bytes) -> bytes:
    output = ctypes.create_string_buffer(2 * len(data) + 1024)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(
        output, ctypes.c_size_t(len(output)), data, ctypes.c_size_t(len(data)), 1)
    return output.raw[:size]


def compressed(data: bytes, version: int = 3, method: str = "zstd",
               claimed_size: int | None = None) -> bytes:
    stream = zlib.compress(data) if method == "zlib" else zstd_compress(data)
    size = len(data) if claimed_size is None else claimed_size
    sizes = (struct.pack("<I", size) if version == 1 else
             struct.pack("<2I", 24 + len(stream), size) if version == 2 else
             struct.pack("<2Q", 32 + len(stream), size))
    return (b"CCOB" + struct.pack("<2H", version, METHODS.index(method)) + sizes +
            hashlib.md5(data).digest()[:8] + stream)
