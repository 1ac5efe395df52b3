"""The number formats of matrix elements, from their definitions."""

import functools
import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    bits: int
    signed: bool = True

    def value(self, code: int) -> float:
        return code - (code >> self.bits - 1 << self.bits) if self.signed else code


@dataclass(frozen=True)
class Float:
    exponent_bits: int
    fraction_bits: int
    bias: int
    # Which codes are no numbers: "ieee", "all ones", "negative zero" or "none".
    specials: str = "ieee"
    ignored_bits: int = 0

    @functools.cached_property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @functools.cached_property
    def least_normal(self) -> float:
        return math.ldexp(1, 1 - self.bias)

    @functools.cached_property
    def infinity_code(self) -> int:
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    @functools.cached_property
    def greatest(self) -> float:
        """Of an IEEE format."""
        return self.value(self.infinity_code - 1)

    def value(self, code: int) -> float:
        negative, magnitude = divmod(code, 1 << self.bits - 1)
        magnitude = magnitude >> self.ignored_bits << self.ignored_bits
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if self.specials == "ieee" and magnitude >= self.infinity_code:
            return math.nan if fraction else -math.inf if negative else math.inf
        if (self.specials == "all ones" and magnitude + 1 == 1 << self.bits - 1
                or self.specials == "negative zero" and negative and not magnitude):
            return math.nan
        if exponent:
            fraction += 1 << self.fraction_bits
        result = math.ldexp(fraction, max(exponent, 1) - self.bias - self.fraction_bits)
        return -result if negative else result

    def flush(self, value: float) -> float:
        return 0.0 if abs(value) < self.least_normal else value

    def round(self, value: float) -> float:
        """To nearest even, as if the exponent had no upper limit."""
        unit = max(math.frexp(value)[1] - 1, 1 - self.bias) - self.fraction_bits
        return math.ldexp(round(math.ldexp(value, -unit)), unit)


Format = Integer | Float

FORMATS: dict[str, Format] = {
    "f64": Float(11, 52, 1023),
    "f32": Float(8, 23, 127),
    "xf32": Float(8, 23, 127, ignored_bits=13),
    "f16": Float(5, 10, 15),
    "bf16": Float(8, 7, 127),
    "fp8": Float(4, 3, 7, "all ones"),
    "bf8": Float(5, 2, 15),
    "fp6": Float(2, 3, 1, "none"),
    "bf6": Float(3, 2, 3, "none"),
    "fp4": Float(2, 1, 1, "none"),
    "i32": Integer(32),
    "i8": Integer(8),
    "iu8": Integer(8, signed=False),
    "iu4": Integer(4, signed=False),
}
GFX942_FORMATS: dict[str, Format] = {
    **FORMATS, "fp8": Float(4, 3, 8, "negative zero"),
    "bf8": Float(5, 2, 16, "negative zero"),
}
