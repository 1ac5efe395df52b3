"""Dot products and transcendental functions in the exact mode. Matrices have tests of their own."""

import itertools
import math
import random
import re

import pytest
from cases.case import Case
from cases.dot import REAL_DOTS, chosen_halves, draw_real_dot
from executor import Gpu, host_ways
from inspector import implemented
from llvm_tools import assemble
from matrix.cases import TELLING_KINDS, telling_float
from matrix.formats import FORMATS, Float
from matrix.rules import dot_rule, encode, whole
from reference.operation import split
from targets import Target, in_each_wave_size
from wave_state import Wave, run_and_compare

RDNA = [*in_each_wave_size("gfx1100", "gfx1201"), Target("gfx1151", 32)]


def float_format(name: str) -> Float:
    form = FORMATS[name]
    assert isinstance(form, Float)
    return form


def element_forms(operation):
    return [FORMATS[split(kind)[1]] for kind in operation.sources]


def give_telling_values(case, kind):
    """They come in the place of edge values and noise."""
    def values(source_kind):
        count, element, width = split(source_kind)
        return [sum(telling_float(float_format(element), case.rng, kind, count == 1) << width * n
                    for n in range(count)) for _ in range(case.wave.lanes)]
    case.values = values


def expect_row(wave, row):
    wave.set_row(8, row)
    yield


def expect_the_rule(case, dot, exact):
    """Or, in the fast mode, a number wherever the rule gives one."""
    a, b, result = element_forms(dot.operation)
    rule = dot_rule(case.target.generation, a, b, result, case.wave.mode.fp16_overflow)
    for lane in case.wave.active():
        factors = [[form.value(row[lane] >> shift & (1 << form.bits) - 1)
                    for shift in range(0, 32, form.bits)] for form, row in zip((a, b), dot.rows)]
        code = rule.total(list(zip(*factors)), dot.rows[2][lane])

        def is_finite_enough(found, wanted=code):
            return math.isfinite(result.value(found)) or not math.isfinite(result.value(wanted))
        case.wave.put(case.wave.vgpr(8, lane), code, dot.shift, result.bits,
                      None if exact else is_finite_enough)
    yield


@pytest.mark.parametrize("target, exact", [
    *((target, True) for target in RDNA),
    *((Target(name, 32), False) for name in ("gfx1100", "gfx1201")), (Target("gfx950"), False),
], ids=str)
def test_dot_products(target, exact):
    names = [name for name in implemented(target) if re.fullmatch(REAL_DOTS, name)
             and not ("dual" in name and target.lanes == 64)]
    drawn = []
    for name in names:
        for number, kind in enumerate([None, *TELLING_KINDS[2:]] * 4):
            rng = random.Random(f"{name} {target} {number}")
            case = Case(name, Wave(target, rng, 16), rng, plain=number < 5)
            if kind:
                give_telling_values(case, kind)
            drawn.append((case, draw_real_dot(case)))
    code = assemble(target, [dot.text for _, dot in drawn])
    assert [dot.text for case, dot in drawn if case.plain and dot.text not in code] == []
    gpus = {way: Gpu(target, way, exact=exact) for way in host_ways()}
    failures = [f"{dot.text}: {failure}" for case, dot in drawn if dot.text in code and (
        failure := run_and_compare(case.wave, code[dot.text], False,
                                   [expect_the_rule(case, dot, exact)], gpus))]
    assert names and not failures, "\n".join(failures)


@pytest.mark.parametrize("name", ["v_dot4_u32_u8", "v_dot8_u32_u4", "v_dot4_f32_fp8_fp8"])
@pytest.mark.parametrize("exact", [False, True])
def test_op_sel_chooses_halves_of_small_parts(name, exact):
    """LLVM cannot write these selectors, but cards follow them."""
    target, rng, line = Target("gfx1201", 32), random.Random(name), f"{name} v8, v0, v2, 0"
    plain = int.from_bytes(assemble(target, [line])[line], "little")
    form = FORMATS["fp8" if "fp8" in name else "iu8" if "u8" in name else "iu4"]
    gpus = {way: Gpu(target, way, exact=exact) for way in host_ways()}

    def parts(word):
        return [form.value(word >> shift & (1 << form.bits) - 1) for shift in range(0, 32, form.bits)]

    for low, high in itertools.product(range(4), repeat=2):
        wave = Wave(target, rng, 16)
        # As FP8 these are from 2 to 4, so that every rule gives the true sum.
        rows = [[rng.getrandbits(32) & 0x87878787 | 0x40404040 for _ in range(32)] for _ in range(2)]
        sums = []
        for a, b in zip(*rows):
            a, b = (chosen_halves(word, bool(low & bit), bool(high & bit))
                    for word, bit in ((a, 1), (b, 2)))
            total = sum(x * y for x, y in zip(parts(a), parts(b)))
            sums.append(encode(whole(total), float_format("f32")) if "fp8" in name else total)
        wave.set_row(0, rows[0])
        wave.set_row(2, rows[1])
        code = (plain & ~(3 << 59) | high << 59 | low << 11).to_bytes(8, "little")
        assert run_and_compare(wave, code, False, [expect_row(wave, sums)], gpus) == ""


# Measured by AMD on a gfx1100 and a gfx1201, and published with rocjitsu in ROCm/rocm-systems:
# emulation/rocjitsu/tests/fixtures/float_dot and tests/transcendental_test.cpp.
@pytest.mark.parametrize("line, sources, on_gfx1100, on_gfx1201", [
    # 3 * 8 + 8 * 4 - 1
    ("v_dot2_f32_f16 v8, v0, v1, v2", [0x48004200, 0x44004800, 0xBF800000], 0x425C0001, 0x425C0000),
    ("v_dot2_f32_f16 v8, v0, v1, v2", [0x3C007E01, 0x3C003C00, 0], 0xFFC00A3D, 0xFFC00A3D),
    ("v_dot2_f32_bf16 v8, v0, v1, v2", [0xCE354E35, 0x7BFD7BFD, 0], 0xFE000000, 0),
    ("v_dot2_f16_f16 v8.l, v0, v1, v2.l", [0x3E006400, 0x3C003C00, 0x8001], 0x6402, 0x6401),
    ("v_rcp_f32 v8, v0", [0x3FC00000], 0x3F2AAAAA, 0x3F2AAAAA),
    ("v_rsq_f32 v8, v0", [0x3F800001], 0x3F7FFFFF, 0x3F7FFFFF),
    ("v_sqrt_f32 v8, v0", [0x3F7A2707], 0x3F7D0F30, 0x3F7D0F30),
    ("v_exp_f32 v8, v0", [0xC114ED44], 0x3ACECC1E, 0x3ACECC1E),
    ("v_log_f32 v8, v0", [0x3F7FFFFF], 0xB3B8AA3C, 0xB3B8AA3C),
    ("v_sin_f32 v8, v0", [0x3E000000], 0x3F3504F4, 0x3F3504F4),
    ("v_cos_f32 v8, v0", [0x3E7FFFFF], 0x33C90FD9, 0x33C90FD9),
])
def test_measured_results(line, sources, on_gfx1100, on_gfx1201):
    for target, result in (Target("gfx1100", 32), on_gfx1100), (Target("gfx1201", 32), on_gfx1201):
        wave = Wave(target, random.Random(0), 16)
        for number, value in [*enumerate(sources), (8, 0)]:
            wave.set_row(number, [value] * wave.lanes)
        model = expect_row(wave, [result] * wave.lanes)
        gpus = {way: Gpu(target, way, exact=True) for way in host_ways()}
        assert run_and_compare(wave, assemble(target, [line])[line], False, [model], gpus) == ""
