"""Binary floating-point formats, and exact arithmetic that is rounded once, on encoding."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

NEAREST, UP, DOWN, TOWARD_ZERO = range(4)  # as the MODE register numbers them

# Zeros, infinities and NaN are always floats.
Real = float | Fraction


class Nan(float):
    """A NaN whose bits are known. A plain float NaN stands for any."""

    negative: bool
    fraction: Fraction  # its fraction field, from 0 to 1. From a half up it is quiet.

    def __new__(cls, negative: bool, fraction: Fraction) -> "Nan":
        nan = super().__new__(cls, "nan")
        nan.negative, nan.fraction = negative, fraction
        return nan

    def __neg__(self) -> "Nan":
        return Nan(not self.negative, self.fraction)

    @property
    def signals(self) -> bool:
        return self.fraction < QUIET

    def quieted(self) -> "Nan":
        return Nan(self.negative, self.fraction + QUIET * self.signals)


QUIET = Fraction(1, 2)
DEFAULT_NAN = Nan(True, QUIET)  # of an invalid operation


@dataclass(frozen=True, eq=False)
class Format:
    exponent: int
    fraction: int
    bias: int
    # "ieee"; "ocp": all ones is NaN; "fnuz": the code of -0 is NaN; "none": all codes are numbers
    specials: str = "ieee"

    @cached_property
    def width(self) -> int:
        return 1 + self.exponent + self.fraction

    @cached_property
    def sign(self) -> int:
        return 1 << self.width - 1

    @cached_property
    def infinity(self) -> int:
        """One more than the largest number's code, which is NaN where there is no infinity."""
        return self.sign - {"ieee": 1 << self.fraction, "ocp": 1}.get(self.specials, 0)

    @cached_property
    def nan(self) -> int:
        return self.infinity | 1 << self.fraction - 1 if self.specials == "ieee" else self.infinity

    def is_nan(self, bits: int) -> bool:
        if self.specials == "fnuz":
            return bits == self.sign
        return bits & self.sign - 1 >= self.infinity + (self.specials == "ieee")

    def is_signaling(self, bits: int) -> bool:
        return self.infinity < bits & self.sign - 1 < self.nan

    def flush(self, bits: int) -> int:
        return bits if (bits & self.sign - 1) >> self.fraction else bits & self.sign

    def decode_nan(self, bits: int) -> Nan:
        return Nan(bits >= self.sign, Fraction(bits % (1 << self.fraction), 1 << self.fraction))

    def encode_nan(self, nan: Nan) -> int:
        """Keeps the top of the fraction."""
        return self.sign * nan.negative | self.infinity | int(nan.fraction * (1 << self.fraction))

    def is_tiny(self, value: Real, rounding: int) -> bool:
        """Whether it is below the normal numbers when rounded with no limit on the exponent."""
        wider = Format(self.exponent + 1, self.fraction, self.bias + 1)
        return wider.encode(value, rounding) & wider.sign - 1 < 2 << self.fraction

    def decode(self, bits: int) -> float:
        magnitude = bits & self.sign - 1
        exponent = magnitude >> self.fraction
        if self.is_nan(bits):
            value = math.nan
        elif magnitude == self.infinity:
            value = math.inf
        else:
            scale = max(exponent, 1)
            value = math.ldexp(magnitude - (scale - 1 << self.fraction),
                               scale - self.bias - self.fraction)
        return -value if bits & self.sign else value

    def encode(self, value: Real, rounding: int = NEAREST, saturate: bool = False) -> int:
        if value != value:
            return self.nan
        sign = self.sign if is_negative(value) else 0
        if not is_finite(value):
            return sign | self.infinity
        numerator, denominator = value.as_integer_ratio()
        outward = rounding == (DOWN if sign else UP)
        magnitude = 0
        if value:
            magnitude = self._round(abs(numerator), denominator, rounding == NEAREST, outward)
        if magnitude >= self.infinity:
            magnitude = self.infinity - (saturate or not (rounding == NEAREST or outward))
        return 0 if self.specials == "fnuz" and not magnitude else sign | magnitude

    def _round(self, numerator: int, denominator: int, nearest: bool, outward: bool) -> int:
        power = numerator.bit_length() - denominator.bit_length()
        power -= numerator << max(-power, 0) < denominator << max(power, 0)
        power = max(power, 1 - self.bias)
        shift = self.fraction - power
        denominator <<= max(-shift, 0)
        units, rest = divmod(numerator << max(shift, 0), denominator)
        units += 2 * rest + (units & 1) > denominator if nearest else outward and rest > 0
        return (power + self.bias - 1 << self.fraction) + units


F16 = Format(5, 10, 15)
BF16 = Format(8, 7, 127)
F32 = Format(8, 23, 127)
F64 = Format(11, 52, 1023)
FORMATS = {"f16": F16, "bf16": BF16, "f32": F32, "f64": F64}

OCP = {"fp8": Format(4, 3, 7, "ocp"), "bf8": Format(5, 2, 15), "fp6": Format(2, 3, 1, "none"),
       "bf6": Format(3, 2, 3, "none"), "fp4": Format(2, 1, 1, "none")}
FNUZ = {"fp8": Format(4, 3, 8, "fnuz"), "bf8": Format(5, 2, 16, "fnuz")}


def is_finite(value: Real) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def is_negative(value: Real) -> bool:
    return math.copysign(1, value) < 0 if isinstance(value, float) else value < 0


def _tame(value: Real) -> float:
    """A float that acts as value does beside a zero, an infinity or NaN."""
    if value and is_finite(value):
        return -1.0 if value < 0 else 1.0
    return float(value)


def multiply(a: Real, b: Real) -> Real:
    if a and b and is_finite(a) and is_finite(b):
        return Fraction(a) * Fraction(b)
    return _tame(a) * _tame(b)


def add(a: Real, b: Real, rounding: int = NEAREST) -> Real:
    if not (is_finite(a) and is_finite(b)):
        return _tame(a) + _tame(b)
    if total := Fraction(a) + Fraction(b):
        return total
    negative = is_negative(a) if is_negative(a) == is_negative(b) else rounding == DOWN
    return -0.0 if negative else 0.0


def divide(a: float, b: float) -> Real:
    if b and math.isfinite(b):
        return multiply(a, 1 / Fraction(b))
    return multiply(a, 1 / b if b else math.copysign(math.inf, b))
