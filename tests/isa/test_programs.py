"""Random programs give the same results on the host and on every GPU."""

import ctypes
import os
import random
import struct
from array import array

import pytest
from elf import Elf
from executor import BASE, Gpu, host_ways, words
from llvm_tools import compile_for_gpu, compile_for_host
from random_program import GROUP_SIZE, GROUPS, INPUTS, Writer
from targets import in_each_wave_size
from values import draw

TARGETS = in_each_wave_size("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
                            "gfx1151", "gfx1201")
BUILDS = [(target, level) for target in TARGETS for level in ("O0", "O3")]
SEEDS = range(*map(int, os.environ.get("KMD_TEST_SEEDS", f"0:{len(BUILDS)}").split(":")))

PACKET, ARGUMENTS, INPUT, LOG, SCRATCH = 7 << 20, 8 << 20, 9 << 20, 10 << 20, 16 << 20
CALL_STACK = 16 << 10  # a kernel's own figure leaves out what it calls through pointers
ITEMS = GROUPS * GROUP_SIZE


def scratch_descriptor(target):
    """As ROCr makes it: swizzled by dword, with the lane as the index."""
    low, high = words(BASE + SCRATCH)
    index_stride, add_lane = (2 if target.lanes == 32 else 3) << 21, 1 << 23
    layout = 0x24000 if target.generation == 9 else 0x21014000
    return [low, high | 1 << 31, 0xFFFFFFFF, 0xFAC | layout | index_stride | add_lane]


def run_on_gpu(gpu, code_object, inputs, log_size):
    elf = Elf(code_object)
    image = elf.image()
    descriptor = next(symbol.address for symbol in elf.symbols() if symbol.name == "program.kd")
    lds, private, entry, rsrc1, rsrc2, properties = struct.unpack_from(
        "<II8xq24xIIH", image, descriptor)
    private += CALL_STACK
    offered = [
        scratch_descriptor(gpu.target),
        words(BASE + PACKET), [0, 0],
        words(BASE + ARGUMENTS), [0, 0],
        words(BASE + SCRATCH), [private]
    ]
    gpu.write(0, image)
    gpu.write(PACKET, struct.pack("<4x3H2x3I", GROUP_SIZE, 1, 1, ITEMS, 1, 1))
    gpu.write(ARGUMENTS, struct.pack("<QQ", BASE + INPUT, BASE + LOG))
    gpu.write(INPUT, inputs)
    gpu.run([word for bit, value in enumerate(offered) if properties >> bit & 1 for word in value],
            entry=BASE + descriptor + entry, rsrc1=rsrc1, rsrc2=rsrc2, lds_size=lds,
            workgroup_size=GROUP_SIZE, workgroups=GROUPS, scratch_base=BASE + SCRATCH,
            scratch_wave_size=(private + 255) // 256 * 256 * gpu.target.lanes, scratch_waves=8)
    return gpu.read(LOG, log_size)


def first_difference(writer, found, expected):
    for index, (got, wanted) in enumerate(zip(array("Q", found), array("Q", expected))):
        if got != wanted:
            line = writer.slot_lines[index // ITEMS]
            return (f"work-item {index % ITEMS} logs {got:#x}, not {wanted:#x}, in line {line}, "
                    f"after: {writer.lines[line - 2]}")
    return None


@pytest.mark.parametrize("seed, target, level",
                         [(seed, *BUILDS[seed % len(BUILDS)]) for seed in SEEDS], ids=str)
def test_host_and_gpu_agree(seed, target, level, tmp_path):
    writer = Writer(seed)
    source = tmp_path / "program.c"
    source.write_text(writer.program())
    rng = random.Random(seed)
    inputs = array("Q", (draw(rng, kind) for kind in ("u64", "f16", "f32", "f64")
                         for _ in range(INPUTS))).tobytes()

    log = ctypes.create_string_buffer(len(writer.slot_lines) * ITEMS * 8)
    ctypes.CDLL(str(compile_for_host(source))).program(inputs, log)
    assert len(set(array("Q",
                         log.raw)[-ITEMS:])) > ITEMS * 0.9, "the work-items' hashes must differ"

    code_object = compile_for_gpu(source, target, level).read_bytes()
    for width in host_ways():
        found = run_on_gpu(Gpu(target, width), code_object, inputs, len(log))
        if difference := first_difference(writer, found, log.raw):
            pytest.fail(f"{source} with {width}: {difference}", pytrace=False)
