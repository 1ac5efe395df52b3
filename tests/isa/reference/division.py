"""The instructions that help to divide, as measured on RDNA 3 and 4."""

import math
from fractions import Fraction
from typing import Any

from .arithmetic import fused_sum, times, with_nan
from .floats import DEFAULT_NAN, FORMATS, Format, divide, is_negative
from .operation import AnyOf, Flagged, Lane, define


def exponent_field(form: Format, value: float) -> int:
    return (form.encode(value) & form.sign - 1) >> form.fraction


def define_fixup(t: str) -> None:
    form = FORMATS[t]

    def fix(quotient: float, denominator: float, numerator: float, lane: Lane) -> Any:
        if not lane.mode.keeps_input(t):
            denominator, numerator = (
                each if each != each else form.decode(form.flush(form.encode(each)))
                for each in (denominator, numerator))
        if not all(each and math.isfinite(each) for each in (denominator, numerator)):
            return with_nan(divide(numerator, denominator), numerator, denominator)
        sign = -1 if is_negative(denominator) != is_negative(numerator) else 1
        exponent = exponent_field(form, numerator) - exponent_field(form, denominator)
        if t != "f16" and exponent < -form.bias - form.fraction:
            return Fraction(sign, 2**5000) if lane.mode.keeps_output(t) else sign * 0.0
        return math.copysign(quotient, sign) if math.isfinite(quotient) else Fraction(sign * 2**5000)

    define(f"div_fixup_{t} div_fixup_legacy_{t}", f"{t} {t} {t} {t}", fix, "unflushed quiets")


def define_scaling(t: str, extreme: int, step: int, tiny_numerator: int) -> None:
    form = FORMATS[t]

    def scale(operand: float, denominator: float, numerator: float) -> Flagged:
        below, above = exponent_field(form, denominator), exponent_field(form, numerator)
        is_denominator, is_huge, is_tiny = (operand == denominator, above - below >= extreme,
                                            above - below <= -extreme)
        if is_huge:
            power = step * is_denominator
        elif below >= 2 * form.bias - 1:
            power = -step * (is_denominator or not is_tiny)
        elif is_tiny:
            power = step * (not is_denominator)
        else:
            power = step * (below == 0 or above <= tiny_numerator)
        scaled = times(operand, Fraction(2) ** power) if denominator and numerator else DEFAULT_NAN
        return Flagged(scaled, is_huge or is_tiny)

    def last_step(a: float, b: float, c: float, lane: Lane) -> Any:
        total = fused_sum(times(a, b), c, lane.mode.rounding_of(t))
        if isinstance(total, AnyOf) or not lane.carry:
            return total
        return times(total, Fraction(2) ** (step if abs(c) >= 2 else -step))

    define(f"div_scale_{t}", f"{t} {t} {t} {t}", scale, "carry_out repeats_source")
    define(f"div_fmas_{t}", f"{t} {t} {t} {t}", last_step, "takes_denormals quiets")


for each in ("f16", "f32", "f64"):
    define_fixup(each)
define_scaling("f32", 96, 64, 24)
define_scaling("f64", 768, 128, 53)
