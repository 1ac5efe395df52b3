"""Machine code leaves memory as steps do, whatever it has assumed of earlier waves and dispatches.

The other tests hold the steps to the manuals.
"""

import os
import random
from array import array

import pytest
from executor import BASE, WAYS, Gpu, host_ways, words
from indexing_program import (ARGUMENTS, CONSTANTS, INPUT_SIZE, WAVE_LDS, WAVE_MEMORY, link,
                              write_program)
from targets import in_each_wave_size

COUNT = 30 * int(os.environ.get("KMD_TEST_FORMS", 2))
SEED = os.environ.get("KMD_TEST_SEED", "")

CODE = 4 << 20
FOUR_GIB_LINE = -BASE % (1 << 32)
SHAPES = [(64, 1), (256, 1), (128, 2), (16, 16), (32, 8), (8, 8), (96, 2), (1, 64), (100, 1), (20, 5)]
WORKGROUPS = 5


def run_dispatches(gpu, image, seed):
    """Some have their input or output across a multiple of 4 GiB."""
    rng, results = random.Random(seed), []
    shapes = rng.sample(SHAPES, 2)
    gpu.write(CODE, image)
    for number in range(4):
        width, rows = rng.choice(shapes)
        waves = -(-width * rows // gpu.target.lanes)
        near, far = FOUR_GIB_LINE - rng.choice([0, 64, 400, 1100]), 2 << 20
        source, output = rng.choice([(near, far), (far, near), (far, 3 << 20)])
        size = WORKGROUPS * waves * WAVE_MEMORY
        arguments = array("I", (rng.choice(CONSTANTS) for _ in range(ARGUMENTS)))
        gpu.write(source, arguments.tobytes() + rng.randbytes(INPUT_SIZE))
        gpu.write(output, bytes(size))
        gpu.run([*words(BASE + source), *words(BASE + output), width, waves], entry=BASE + CODE,
                rsrc1=0xF0003, rsrc2=6 << 1 | 1 << 7 | 1 << 11, lds_size=waves * WAVE_LDS,
                workgroup_size=width, workgroup_rows=rows, workgroups=WORKGROUPS,
                keeps_code=number > 0)
        results.append(gpu.read(output, size))
    return results


@pytest.mark.parametrize("target", in_each_wave_size("gfx942", "gfx1030", "gfx1201"), ids=str)
def test_machine_code_agrees_with_steps(target):
    ways = [way for way in host_ways() if WAYS[way][1]]
    if not ways:
        pytest.skip("this CPU has no code generator")
    seeds = [f"{SEED} {target} {number}" for number in range(COUNT)]
    programs = [write_program(target, seed) for seed in seeds]
    steps = Gpu(target, host_ways()[0])
    compiling = {(way, runs): Gpu(target, way, runs) for way in ways for runs in (1, 9)}
    with_output = 0
    for seed, lines, image in zip(seeds, programs, link(target, programs)):
        expected = run_dispatches(steps, image, seed)
        with_output += any(expected[0])
        for how, gpu in compiling.items():
            if run_dispatches(gpu, image, seed) != expected:
                pytest.fail("\n".join([f"seed '{seed}' differs with {how}:", *map(str, lines)]),
                            pytrace=False)
    assert with_output > 0.9 * COUNT
