"""Machine code from real libraries: Debian's rocRAND and rocBLAS, and what MIOpen compiles."""

import bz2
import mmap
import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from typing import Iterator

from elf import Elf
from harness import CHECKOUT, SID, TARGETS

BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
MIOPEN_DRIVER = "/usr/libexec/rocm/libmiopen1-tests/MIOpenDriver"
CONVOLUTIONS = [
    "conv -n 2 -c 8 -H 16 -W 16 -k 8 -y 3 -x 3 -p 1 -q 1",
    "convfp16 -n 2 -c 16 -H 14 -W 14 -k 16 -y 1 -x 1",
    "convbfp16 -n 2 -c 8 -H 16 -W 16 -k 8 -y 5 -x 5 -u 2 -v 2",
]
OTHER_LAYERS = ["softmax", "bnorm -n 2 -c 4", "pool -n 2", "activ -n 2", "lrn -n 2"]


def library_directory() -> Path:
    """The sid root's, as this machine sees it."""
    stacks = SID.run("bash", "-c", '. "$0" && echo "$stacks"', CHECKOUT / "tools/common.sh",
                     preload=False)
    return Path(stacks.stdout.strip()) / "sid/usr/lib/x86_64-linux-gnu"


def text_of(code_object: bytes | memoryview) -> bytes:
    elf = Elf(code_object)
    return bytes(elf.contents(elf.sections[".text"])) if ".text" in elf.sections else b""


def unbundle(data: bytes | mmap.mmap, target: str, first: int, limit: int) -> Iterator[bytes]:
    """The code for a target in the bundles that lie in a range of data."""
    end = first
    while (start := data.find(BUNDLE, end, limit)) >= 0:
        at = start + len(BUNDLE) + 8
        for _ in range(struct.unpack_from("<Q", data, at - 8)[0]):
            offset, size, name_size = struct.unpack_from("<QQQ", data, at)
            at += 24 + name_size
            end = max(end, at, start + offset + size)
            if data[at - name_size:at].decode().split(":")[0].endswith("-" + target):
                yield text_of(data[start + offset:start + offset + size])


def bundled(library: Path, target: str) -> Iterator[bytes]:
    """The code for a target in a library that hipcc made."""
    with library.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    section = Elf(memoryview(data)).sections[".hip_fatbin"]
    return unbundle(data, target, section.offset, section.offset + section.size)


def rocrand(target: str) -> Iterator[bytes]:
    return bundled(library_directory() / "librocrand.so.1", target)


def rocblas(target: str) -> Iterator[bytes]:
    return bundled(library_directory() / "librocblas.so.4", target)


def tensile(target: str) -> list[Path]:
    """rocBLAS's matrix products, smallest first."""
    files = library_directory().glob(f"rocblas/*/library/*{target}*co")
    return sorted(files, key=lambda file: (file.stat().st_size, file.name))


def kernel_cache(database: Path, target: str) -> Iterator[bytes]:
    """The code in one of MIOpen's .ukdb files."""
    with closing(sqlite3.connect(database)) as connection:
        rows = connection.execute("SELECT kernel_blob, uncompressed_size FROM kern_db").fetchall()
    for blob, uncompressed_size in rows:
        data = bz2.decompress(blob) if uncompressed_size else blob
        yield from unbundle(data, target, 0, len(data)) if BUNDLE in data else [text_of(data)]


def miopen(profile: str, directory: Path) -> Iterator[bytes]:
    """Has MIOpen compile the kernels of some layers, without running them."""
    settings = {"KMD_KERNELS": "skip", "MIOPEN_FIND_MODE": "NORMAL",
                "MIOPEN_CUSTOM_CACHE_DIR": directory, "MIOPEN_USER_DB_PATH": directory,
                "MIOPEN_DEBUG_CONV_GEMM": int(bool(tensile(TARGETS[profile])))}
    for layer in CONVOLUTIONS + OTHER_LAYERS:
        SID.run(MIOPEN_DRIVER, *layer.split(), "-V", 0, "-i", 1, profile=profile, env=settings,
                timeout=3000)
    (database,) = directory.rglob("*.ukdb")
    return kernel_cache(database, TARGETS[profile])
