"""A second source of real times: the share of the card's peak that Tensile measured for rocBLAS's products.

Unlike MIOpen's times, these are for the very kernels that run here. The model was not fitted to them.
"""

import json
import os
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

import msgpack  # type: ignore[import]

from harness import ROCM7
from rocm_programs import build
from scores import Row

RUNNER = Path(__file__).resolve().parent / "gemm_runner"
# Tensile's names.
TYPES = {"FP32": "SS", "FP16": "HH_HPA"}
LAYOUTS = {"NN": "Ailk_Bljk", "TN": "Alik_Bljk", "NT": "Ailk_Bjlk"}
# Smaller products measure the launch, and the runner has no room for larger matrices.
LEAST_FLOPS, MOST_ELEMENTS = 4e8, 3 * 2**28


@dataclass(frozen=True)
class Card:
    library: str
    gigahertz_of_all_units: float
    flops_per_cycle: dict[str, int]  # of a compute unit

    def milliseconds_at_peak(self, element: str, flops: int) -> float:
        return flops / (self.gigahertz_of_all_units * self.flops_per_cycle[element] * 1e6)


# The RX 6800 XT's clock is the one that its profile sustains.
CARDS = {"mi210": Card("CU104_gfx90a", 104 * 1.7, {"FP32": 256, "FP16": 1024}),
         "mi300x": Card("gfx942", 304 * 2.1, {"FP32": 256, "FP16": 2048}),
         "rx6800xt": Card("gfx1030", 72 * 2.446, {"FP32": 128, "FP16": 256})}


@dataclass(frozen=True)
class Product:
    element: str
    request: str  # a line of the runner's input
    milliseconds: float


def table_rows(node: Any) -> Iterator[Any]:
    if isinstance(node, dict):
        yield from node.get("table", ())
        node = [value for key, value in node.items() if key not in ("table", "solutions")]
    if isinstance(node, list):
        for child in node:
            yield from table_rows(child)


def measured_products(card: Card) -> Iterator[Product]:
    [directory] = Path(os.environ["KMD_STACKS_DIR"]).glob("rocm7/usr/lib/*/rocblas/*/library")
    for element, type_name in TYPES.items():
        for transposes, layout in LAYOUTS.items():
            name = f"TensileLibrary_Type_{type_name}_Contraction_l_{layout}_Cijk_Dijk_{card.library}.dat"
            for row in table_rows(msgpack.unpackb((directory / name).read_bytes(), strict_map_key=False)):
                # Other rows are for batches, or give no speed, or one that is no percentage.
                if len(row["key"]) != 3 or not 0 < row.get("speed", 0) <= 100:
                    continue
                m, n, k = row["key"]
                if 2 * m * n * k >= LEAST_FLOPS and max(m * n, m * k, n * k) <= MOST_ELEMENTS:
                    yield Product(element, f"{element} {transposes} {m} {n} {k}",
                                  card.milliseconds_at_peak(element, 2 * m * n * k) * 100 / row["speed"])


def measure_products(profile: str, seed: str, count: int, longest: float, timeout: float) -> list[Row]:
    quick = [product for product in measured_products(CARDS[profile]) if product.milliseconds <= longest]
    products = random.Random(seed).sample(quick, len(quick))[:count]
    runner = build("accuracy-gemm", RUNNER,
                   ["clang++", "-std=c++20", str(RUNNER / "main.cpp"), "-lrocblas", "-lamdhip64"])
    with tempfile.TemporaryDirectory(prefix="kmd-accuracy-") as name:
        requests, steady = Path(name, "requests"), Path(name, "steady.json")
        requests.write_text("".join(product.request + "\n" for product in products))
        # Tensile repeats a kernel many times, so the clock has risen.
        steady.write_text(json.dumps({"version": 1, "extends": profile, "clock_ramp_us": 0}))
        output = ROCM7.run(runner, requests, profile=steady, timeout=timeout * len(products),
                           env={"KMD_CLOCK": "model", "KMD_KERNELS": "sample"}).stdout
    return [Row(product.request, f"{product.element} products", product.milliseconds, float(time))
            for product, time in zip(products, output.split(), strict=True)]
