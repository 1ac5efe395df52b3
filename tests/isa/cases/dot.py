"""Dot products, with the modifiers that only they have."""

from dataclasses import replace
from typing import NamedTuple

from reference.floats import FORMATS
from reference.operation import VECTOR, Operation, split

from .case import FLOAT_CONSTANTS, Case, Source, Steps, flags, recipe
from .packed import coins, evaluate

REAL_DOTS = r"v_(dual_)?dot[24](c|acc)?_b?f(16|32)_\w+"


def chosen_halves(bits: int, low_is_high: bool, high_is_high: bool) -> int:
    return bits >> 16 * low_is_high & 0xFFFF | (bits >> 16 * high_is_high & 0xFFFF) << 16


def factor_source(case: Case, n: int, kind: str, can_be_uniform: bool) -> Source:
    """A constant fills both halves, except that VOP3P leaves an f16 in the lower one."""
    element = split(kind)[1]
    if not (can_be_uniform and case.chance(0.4)):
        return case.vgpr(2 * n, kind)
    if element not in ("f16", "bf16") or case.chance(0.3):
        return case.sgpr(2 * n, kind)
    real = case.rng.choice(FLOAT_CONSTANTS[:-1])
    bits = FORMATS["f16"].encode(real) if element == "f16" else FORMATS["f32"].encode(real) >> 16
    value, bits = case.pick((real, bits), (5, 5), (-3, 0xFFFFFFFD))
    fills = case.name != "v_dot2_f32_f16"
    return case.constant(str(value), (bits & 0xFFFF) * 0x10001 if fills else bits, "inline")


class RealDot(NamedTuple):
    """One form of a floating-point dot product, whose result goes to v8."""

    operation: Operation
    text: str
    rows: list[list[int]]  # a, b and c after their modifiers
    shift: int  # of a 16-bit result


def draw_accumulating(case: Case, operation: Operation, factors: list[Source]) -> RealDot:
    partner = " :: v_dual_mov_b32 v11, v11" * ("dual" in case.name)
    return RealDot(operation, f"{case.name} v8, {factors[0].text}, {factors[1].text}{partner}",
                   [source.read() for source in (*factors, case.vgpr(8, "f32"))], 0)


def draw_narrow(case: Case, operation: Operation, factors: list[Source]) -> RealDot:
    c_shift, shift = case.pick(0, 16), case.pick(0, 16)
    addend = case.vgpr(4, operation.result, c_shift)
    texts = [factors[0].text, factors[1].text, "v4.h" if c_shift else "v4.l"]
    rows = [factors[0].read(), factors[1].read(), [bits >> c_shift & 0xFFFF for bits in addend.read()]]
    for n, signs in enumerate((0x80008000, 0x80008000, 0x8000)):
        if case.chance(0.3):
            texts[n], rows[n] = f"abs({texts[n]})", [bits & ~signs for bits in rows[n]]
        if case.chance(0.3):
            texts[n], rows[n] = f"neg({texts[n]})", [bits ^ signs for bits in rows[n]]
    return RealDot(operation, f"{case.name} v8.{'h' if shift else 'l'}, {', '.join(texts)}", rows, shift)


def draw_packed(case: Case, operation: Operation, factors: list[Source]) -> RealDot:
    """neg_hi takes the absolute value of the addend."""
    is_fp8 = "dot4" in case.name
    low, high = ([is_set and (n == 2 or not is_fp8) for n, is_set in enumerate(coins(case, 3))]
                 for _ in range(2))
    text = flags("neg_lo", low) + flags("neg_hi", high)
    selects = [[False] * 2, [True] * 2]
    if not is_fp8 and not case.target.is_cdna3 and case.chance(0.4):
        selects = [coins(case, 2), coins(case, 2)]
        text = flags("op_sel", [*selects[0], 0]) + flags("op_sel_hi", [*selects[1], 1]) + text
    rows = [[chosen_halves(bits, selects[0][n], selects[1][n]) ^ low[n] << 15 ^ high[n] << 31
             for bits in source.read()] for n, source in enumerate(factors)]
    rows.append([bits & ~(high[2] << 31) ^ low[2] << 31 for bits in case.vgpr(4, "f32").read()])
    return RealDot(operation, f"{case.name} v8, {factors[0].text}, {factors[1].text}, v4{text}", rows, 0)


def draw_real_dot(case: Case) -> RealDot:
    operation = VECTOR[case.name[2:].removeprefix("dual_")]
    accumulates = "accumulates" in operation.traits
    case.vary_mode()
    uniform = 0 if accumulates else case.pick(0, 1)
    factors = [factor_source(case, n, operation.sources[n], n == uniform) for n in (0, 1)]
    draw = draw_accumulating if accumulates else draw_packed if operation.result == "f32" else draw_narrow
    return draw(case, operation, factors)


@recipe(REAL_DOTS, weight=3)
def real_dot(case: Case) -> Steps:
    dot = draw_real_dot(case)
    yield [dot.text]
    lane = case.lane()
    for index, result in evaluate(case, dot.operation, dot.rows, lane).items():
        case.store(dot.operation, result, lane, case.wave.vgpr(8, index), dot.shift)


@recipe(r"v_dot[48]_i32_iu[48]", weight=3)
def dot_with_signs(case: Case) -> Steps:
    """neg_lo says which sources are signed."""
    is_signed, lane = coins(case, 2), case.lane(clamp=case.chance(0.4))
    operation = VECTOR[case.name[2:].replace("iu", "i")]
    kinds = [kind if is_signed[n] else kind.replace("i", "u")
             for n, kind in enumerate(operation.sources[:2])]
    operation = replace(operation, sources=(*kinds, "i32"))
    sources = [case.vgpr(2 * n, kind) for n, kind in enumerate(operation.sources)]
    yield [f"{case.name} v8, v0, v2, v4" + flags("neg_lo", [*is_signed, 0]) + " clamp" * lane.clamp]
    for index, result in evaluate(case, operation, [each.read() for each in sources], lane).items():
        case.store(operation, result, lane, case.wave.vgpr(8, index))
