"""How each card sums products, in exact integers. docs/reference/arithmetic.md names the sources.

A finite number is a whole multiple of 2**-SCALE, held as that multiple.
"""

import math
from dataclasses import dataclass
from typing import Callable, NamedTuple, Sequence

from .formats import Float

SCALE = 2200
NO_EXPONENT = -1500
INVALID_NANS = {16: {5: 0xfe00, 8: 0xffc0}, 32: {8: 0xffc00000}, 64: {11: 0xfff8 << 48}}
FACTOR_NANS = {16: {5: 0xfe3d, 8: 0xfffd}, 32: {8: 0xffc00a3d}}


def whole(value: float) -> int:
    numerator, denominator = value.as_integer_ratio()
    return numerator << SCALE - denominator.bit_length() + 1


def leading(number: int) -> int:
    """The exponent of its first bit."""
    return number.bit_length() - 1 - SCALE if number else NO_EXPONENT


def floor(number: int, exponent: int) -> int:
    """To a multiple of 2**exponent, as are the next two."""
    return number >> exponent + SCALE << exponent + SCALE


def truncate(number: int, exponent: int) -> int:
    return -floor(-number, exponent) if number < 0 else floor(number, exponent)


def nearest(number: int, exponent: int) -> int:
    unit = 1 << exponent + SCALE
    below, rest = divmod(number, unit)
    return (below + (2 * rest + below % 2 > unit)) * unit


def encode(number: int, form: Float) -> int:
    """The nearest code."""
    exponent = max(leading(number), 1 - form.bias)
    last = exponent - form.fraction_bits
    code = (nearest(abs(number), last) >> last + SCALE) + (exponent + form.bias - 1 << form.fraction_bits)
    return min(code, form.infinity_code) | (number < 0) << form.bits - 1


def is_negative(value: float) -> bool:
    return math.copysign(1, value) < 0


class Product(NamedTuple):
    number: int
    exponent: int  # the sum of its factors', which need not be that of its first bit
    is_negative: bool


def top_exponent(products: Sequence[Product]) -> int:
    return max(product.exponent for product in products)


def aligned_sum(products: Sequence[Product], rounding: Callable[[int, int], int]) -> int:
    last = top_exponent(products) - 24
    return sum(rounding(product.number, last) for product in products)


F32 = Float(8, 23, 127)
Pairs = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Rule:
    """This one rounds the true sum of each stage."""

    a: Float
    b: Float
    result: Float
    stage_size: int
    saturates: bool = False

    def total(self, pairs: Pairs, code: int) -> int:
        """The code of the result, from that of the addend."""
        for first in range(0, len(pairs), self.stage_size):
            code = self.stage(pairs[first:first + self.stage_size], code)
        return code

    def stage(self, pairs: Pairs, code: int) -> int:
        addend = self.result.value(code)
        endless = [self.endless_product(a, b) for a, b in pairs]
        if not math.isfinite(sum(endless) + addend):
            return self.not_finite(pairs, sum(endless), code)
        return self.finite([self.product(a, b) for a, b in pairs], addend)

    def endless_product(self, a: float, b: float) -> float:
        """Zero if it is finite."""
        return 0 if math.isfinite(a) and math.isfinite(b) else a * b

    def product(self, a: float, b: float) -> Product:
        exponent = sum(max(math.frexp(value)[1] - 1, 1 - form.bias)
                       for value, form in ((a, self.a), (b, self.b)))
        number = whole(a) * whole(b) >> SCALE if self.a.bits == 64 else whole(a * b)
        return Product(number, exponent if number else NO_EXPONENT, is_negative(a * b))

    def not_finite(self, pairs: Pairs, products: float, code: int) -> int:
        total, form = products + self.result.value(code), self.result
        if math.isnan(total):
            return INVALID_NANS[form.bits][form.exponent_bits]
        return form.infinity_code | (total < 0) << form.bits - 1

    def finite(self, products: list[Product], addend: float) -> int:
        return encode(sum(product.number for product in products) + whole(addend), self.result)


class Cdna2(Rule):
    """A tree of f32 operations, each of which flushes its result."""

    def total(self, pairs: Pairs, code: int) -> int:
        flushed = [(self.a.flush(a), self.b.flush(b)) for a, b in pairs]
        return super().total(flushed, code if F32.flush(F32.value(code)) else 0)

    def stage(self, pairs: Pairs, code: int) -> int:
        def rounded(value: float) -> float:
            """An f64 is wide enough for a second rounding to do no harm."""
            near = F32.value(encode(whole(value), F32)) if math.isfinite(value) else value
            return math.copysign(F32.flush(near), value)

        terms = [rounded(a * b) for a, b in pairs]
        while len(terms) > 1:
            terms = [rounded(x + y) for x, y in zip(terms[::2], terms[1::2])]
        total = rounded(F32.value(code) + terms[0])
        if not math.isfinite(total):
            return self.not_finite(pairs, total, 0)
        return encode(whole(total), F32) | is_negative(total) << 31


class Cdna3(Rule):
    def endless_product(self, a: float, b: float) -> float:
        return 0 if abs(a * b) < 2.0**128 else a * b * math.inf

    def finite(self, products: list[Product], addend: float) -> int:
        is_fp8, top, c = self.a.bits == 8, top_exponent(products), whole(addend)
        groups = [products[::2], products[1::2]] if is_fp8 else [products]
        dot = sum(floor(aligned_sum(group, truncate), top - 24) for group in groups)
        own = max(leading(c), -126)
        top = max(top, own)
        total = floor(dot, top - 32) + (0 if is_fp8 and own < top - 25 else floor(c, top - 24))
        return encode(floor(total, max(leading(total), -126) - 31), F32)


class Rdna(Rule):
    def not_finite(self, pairs: Pairs, products: float, code: int) -> int:
        form = self.result
        factor_nan = FACTOR_NANS[form.bits][form.exponent_bits]
        if any(math.isnan(value) for pair in pairs for value in pair):
            return factor_nan
        if math.isnan(form.value(code)) and not math.isnan(products):
            return code | 1 << form.fraction_bits - 1
        if self.a.bits == 8 and math.isnan(products + form.value(code)):
            return factor_nan
        return super().not_finite(pairs, products, code)

    @property
    def gives_f16(self) -> bool:
        return self.result.exponent_bits == 5

    def narrow(self, total: int) -> int:
        form = self.result if self.gives_f16 else F32
        code = encode(total, form)
        size = code & (1 << form.bits - 1) - 1
        code -= self.saturates and self.gives_f16 and size == form.infinity_code
        return code >> form.bits - self.result.bits if size else 0


class Rdna3(Rdna):
    def stage(self, pairs: Pairs, code: int) -> int:
        def flushed(value: float) -> float:
            return math.copysign(F32.flush(value), value)

        return super().stage([(flushed(a), flushed(b)) for a, b in pairs], code)

    def finite(self, products: list[Product], addend: float) -> int:
        size = whole(abs(F32.flush(addend)))
        own = max(leading(size), -14) if self.gives_f16 else leading(size)
        last = max(top_exponent(products) - 24, own - 26)
        total = floor(size, last)
        for product in products:
            part = floor(abs(product.number), last)
            opposes = product.is_negative != is_negative(addend)
            total += -part - (1 << last + SCALE) if opposes else part
        total = -total if is_negative(addend) else total
        if not self.gives_f16 and leading(nearest(total, leading(total) - 23)) < -126:
            return 0
        return self.narrow(total)


class Rdna4(Rdna):
    def finite(self, products: list[Product], addend: float) -> int:
        c, least, size = whole(addend), -14 if self.gives_f16 else -126, 4 if self.a.bits == 8 else 2
        last = max(top_exponent(products) - 24, max(leading(c), least) - 26)
        total = floor(c, last) if truncate(c, last) or last <= least else 0
        for first in range(0, len(products), size):
            total += floor(aligned_sum(products[first:first + size], floor), last)
        return self.narrow(total)


def matrix_rule(target: str, mnemonic: str, a: Float, b: Float, result: Float, saturates: bool) -> Rule:
    """For gfx950, whose rule is not known, the true sum."""
    if a.bits >= 32 and not a.ignored_bits:
        return Rule(a, b, result, 1)
    older_size = 2 if a.exponent_bits == 8 and "_1k" not in mnemonic else 4
    kind, size = {
        "gfx908": (Rule, older_size), "gfx90a": (Cdna2, older_size),
        "gfx942": (Cdna3, {32: 4, 16: 8}.get(a.bits, 16)), "gfx950": (Rule, 128),
        "gfx1100": (Rdna3, 2), "gfx1151": (Rdna3, 2), "gfx1201": (Rdna4, 8 if a.bits == 8 else 4),
    }[target]
    return kind(a, b, result, size, saturates)


def dot_rule(generation: int, a: Float, b: Float, result: Float, saturates: bool) -> Rule:
    """Before GFX11 no rule is known, and this is the true sum."""
    return {11: Rdna3, 12: Rdna4}.get(generation, Rule)(a, b, result, 4, saturates)
