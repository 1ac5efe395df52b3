"""Picks the small cases out of rocblas-test's table of 1.5 million, which is slow to read whole."""

import mmap
import random
import struct
import sys
from collections import defaultdict
from glob import glob

[TABLE] = glob("/usr/share/librocblas*-tests/data/rocblas_gtest.data")
# The table is an array of rocBLAS 5.2's struct Arguments. A sample of one comes first, between tags.
RECORD = struct.Struct("<64s64x64s152x3q112xi92x")  # function, category, M, N, K, a_type
HEADER_SIZE = 8 + RECORD.size + 8
TYPES = (150, 151, 152, 154, 155, 160, 168)  # f16, f32, f64, complex f32 and f64, i8, bf16


def is_small(function: bytes, m: int, n: int, k: int) -> bool:
    if function in (b"axpy", b"axpy_ex", b"dot"):  # the table has f64 only for axpy_ex
        return n <= 1 << 16
    if function == b"gemv":
        return m * n <= 1 << 17
    return function in (b"gemm", b"gemm_ex") and m * n * k <= 129**3


def write_selection(path: str, limit: int) -> None:
    """Writes a table with up to `limit` cases of each function and type, the same ones each time."""
    with open(TABLE, "rb") as file, open(path, "wb") as selection:
        table = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        if table[HEADER_SIZE - 8:HEADER_SIZE] != b"ROCblas\0":
            sys.exit(f"{TABLE} is not laid out as in rocBLAS 5.2")
        groups = defaultdict(list)
        for offset in range(HEADER_SIZE, len(table), RECORD.size):
            function, category, m, n, k, kind = RECORD.unpack_from(table, offset)
            if (kind in TYPES and category.startswith((b"quick\0", b"pre_checkin\0"))
                    and is_small(function.rstrip(b"\0"), m, n, k)):
                groups[function, kind].append(offset)

        selection.write(table[:HEADER_SIZE])
        for offsets in groups.values():
            for offset in random.Random(1).sample(offsets, min(limit, len(offsets))):
                selection.write(table[offset:offset + RECORD.size])


if __name__ == "__main__":
    write_selection(sys.argv[1], int(sys.argv[2]))
