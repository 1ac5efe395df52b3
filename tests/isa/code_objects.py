"""Machine code from real libraries: Debian's rocRAND and rocBLAS, and what MIOpen compiles."""

import bz2
import mmap
import re
import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from typing import Iterator

import zstandard
from elf import Elf
from harness import CHECKOUT, ROCM7, TARGETS

BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_BUNDLE = b"CCOB\3\0\1\0"  # version 3, by zstd
COMPRESSED_HEADER = struct.Struct("<8xQ16x")  # the size of the whole, with this header
MAGIC = re.compile(BUNDLE + b"|" + COMPRESSED_BUNDLE)
CONVOLUTIONS = [
    "conv -n 2 -c 8 -H 16 -W 16 -k 8 -y 3 -x 3 -p 1 -q 1",
    "convfp16 -n 2 -c 16 -H 14 -W 14 -k 16 -y 1 -x 1",
    "convbfp16 -n 2 -c 8 -H 16 -W 16 -k 8 -y 5 -x 5 -u 2 -v 2",
]
OTHER_LAYERS = ["softmax", "bnorm -n 2 -c 4", "pool -n 2", "activ -n 2", "lrn -n 2"]


def library_directory() -> Path:
    """The rocm7 root's, as this machine sees it."""
    stacks = ROCM7.run("bash", "-c", '. "$0" && echo "$stacks"', CHECKOUT / "tools/common.sh",
                     preload=False)
    return Path(stacks.stdout.strip()) / "rocm7/usr/lib/x86_64-linux-gnu"


def text_of(code_object: bytes | memoryview) -> bytes:
    elf = Elf(code_object)
    return bytes(elf.contents(elf.sections[".text"])) if ".text" in elf.sections else b""


def bundles(data: memoryview) -> Iterator[memoryview]:
    """The offload bundles that lie one after another in data, with or without padding."""
    start = 0
    while magic := MAGIC.search(data, start):
        start = magic.start()
        if magic[0] == COMPRESSED_BUNDLE:
            (size,) = COMPRESSED_HEADER.unpack_from(data, start)
        else:
            size = max(offset + length for _, offset, length in entries(data[start:]))
        yield data[start:start + size]
        start += size


def entries(bundle: memoryview) -> Iterator[tuple[str, int, int]]:
    """The name, offset and size of each entry of a bundle that is not compressed."""
    at = len(BUNDLE) + 8
    for _ in range(struct.unpack_from("<Q", bundle, at - 8)[0]):
        offset, size, name_size = struct.unpack_from("<QQQ", bundle, at)
        at += 24 + name_size
        yield bytes(bundle[at - name_size:at]).decode(), offset, size


def code_in(image: bytes | memoryview, target: str) -> Iterator[bytes]:
    """The code of a code object, or the code for a target in one bundle."""
    data = memoryview(image)
    if data[:len(COMPRESSED_BUNDLE)] == COMPRESSED_BUNDLE:
        data = memoryview(zstandard.decompress(data[COMPRESSED_HEADER.size:]))
    if data[:len(BUNDLE)] != BUNDLE:
        yield text_of(data)
        return
    for name, offset, size in entries(data):
        if name.split(":")[0].endswith("-" + target):
            yield text_of(data[offset:offset + size])


def library_bundles(name: str) -> list[memoryview]:
    """The bundles of a library that hipcc made, smallest first."""
    with next(library_directory().glob(f"{name}.so.*")).open("rb") as file:
        elf = Elf(memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)))
    return sorted(bundles(memoryview(elf.contents(elf.sections[".hip_fatbin"]))), key=len)


def tensile(target: str) -> list[Path]:
    """rocBLAS's matrix products, smallest first."""
    files = library_directory().glob(f"rocblas/*/library/*{target}*co")
    return sorted(files, key=lambda file: (file.stat().st_size, file.name))


def kernel_cache(database: Path, target: str) -> Iterator[bytes]:
    """The code in one of MIOpen's .ukdb files."""
    with closing(sqlite3.connect(database)) as connection:
        rows = connection.execute("SELECT kernel_blob, uncompressed_size FROM kern_db").fetchall()
    for blob, uncompressed_size in rows:
        yield from code_in(bz2.decompress(blob) if uncompressed_size else blob, target)


def miopen(profile: str, directory: Path) -> Iterator[bytes]:
    """Has MIOpen compile the kernels of some layers, without running them."""
    settings = {"KMD_KERNELS": "skip", "MIOPEN_FIND_MODE": "NORMAL",
                "MIOPEN_DEBUG_GCN_ASM_KERNELS": 0,  # Debian's MIOpen lacks them
                "MIOPEN_CUSTOM_CACHE_DIR": directory, "MIOPEN_USER_DB_PATH": directory}
    for layer in CONVOLUTIONS + OTHER_LAYERS:
        ROCM7.run("MIOpenDriver", *layer.split(), "-V", 0, "-i", 1, profile=profile, env=settings,
                timeout=3000)
    (database,) = directory.rglob("*.ukdb")
    return kernel_cache(database, TARGETS[profile])
