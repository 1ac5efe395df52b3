"""Has Triton's autotuner choose the tiles of an FP16 matrix product, and prints its timings as JSON.

With no GPU, for an MI300X:

    kmd run --profile mi300x --clock model --kernels sample -- python tune_matmul.py

It needs ROCm's build of PyTorch, or else PYTHONPATH=stand_in.
"""
# mypy: allow-untyped-decorators

import argparse
import functools
import json
from typing import Any

import torch  # type: ignore[import]
import triton  # type: ignore[import]
import triton.language as tl  # type: ignore[import]

CANDIDATES = [
    triton.Config({"ROWS": rows, "COLUMNS": columns, "DEPTH": depth}, num_warps=waves, num_stages=2)
    for rows, columns, depth, waves in [(16, 16, 16, 1), (32, 32, 32, 2), (64, 64, 32, 4), (64, 64, 64, 4),
                                        (128, 64, 32, 4), (128, 128, 32, 4), (128, 128, 64, 8)]
]

# By default, do_bench repeats each candidate for 125 ms of the GPU's time, and clears 256 MB before
# most launches. A modelled time has no noise to average away, so the fewest repetitions will do.
measure_once = functools.partial(triton.testing.do_bench, warmup=0, rep=0)


@triton.autotune(CANDIDATES, key=["size"], do_bench=measure_once)
@triton.jit
def matmul(a, b, product, size,  # type: ignore[no-untyped-def]
           ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    """The matrices are square, in row-major order, and a whole number of tiles."""
    rows = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, size, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        sums = tl.dot(tl.load(a + rows * size + inner[None, :]), tl.load(b + inner[:, None] * size + columns), sums)
    tl.store(product + rows * size + columns, sums.to(tl.float16))


def describe(candidate: Any) -> str:
    return "{ROWS}x{COLUMNS}x{DEPTH}".format(**candidate.kwargs) + f", {candidate.num_warps} waves"


def main() -> None:
    parser = argparse.ArgumentParser(description="Tunes a product of two square matrices.")
    parser.add_argument("size", type=int, nargs="?", default=2048, help="a multiple of 128 (default: %(default)s)")
    size = parser.parse_args().size
    if size <= 0 or size % 128:
        parser.error("the size must be a positive multiple of 128")

    a, b, product = (torch.empty(size, size, dtype=torch.float16, device="cuda") for _ in range(3))
    matmul[lambda tile: (size // tile["COLUMNS"], size // tile["ROWS"])](a, b, product, size)
    torch.cuda.synchronize()
    medians = {describe(candidate): median for candidate, (median, _, _) in matmul.configs_timings.items()}
    print(json.dumps({"pick": describe(matmul.best_config), "milliseconds": medians}, indent=2))


if __name__ == "__main__":
    main()
