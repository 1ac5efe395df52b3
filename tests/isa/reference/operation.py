"""An operation on one lane: its types, its function, and how modes and modifiers shape its result.

A kind is a type such as u16, i32, f64 or fp8, or several of them in one operand, such as 2xf16.
"""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from targets import Target

from .floats import (FNUZ, FORMATS, NEAREST, OCP, TOWARD_ZERO, Format, Nan, Real, is_finite,
                     multiply)

Accept = Callable[[int], bool]


class AnyOf(NamedTuple):
    """The manuals leave the choice open, or disagree. With no values, any result will do."""

    values: tuple[Any, ...] = ()


class Near(NamedTuple):
    """Within error of value, or within 1 ULP."""

    value: Real
    error: Real = 0.0


class Flagged(NamedTuple):
    """A result, and the lane's bit of a mask."""

    value: Any
    flag: bool


class Mode(NamedTuple):
    """The MODE register. Each pair of bits is for f32, and the next for f16 and f64."""

    rounding: int = 0
    denormals: int = 15
    dx10_clamp: bool = True
    ieee: bool = True
    fp16_overflow: bool = False

    def rounding_of(self, kind: str) -> int:
        return self.rounding >> (0 if kind == "f32" else 2) & 3

    def keeps_input(self, kind: str) -> bool:
        return bool(self.denormals >> (0 if kind == "f32" else 2) & 1)

    def keeps_output(self, kind: str) -> bool:
        return bool(self.denormals >> (0 if kind == "f32" else 2) & 2)


@dataclass
class Lane:
    """What a function is given, if its last parameter is named lane."""

    target: Target
    mode: Mode
    clamp: bool = False
    omod: float = 1
    index: int = 0
    carry: int = 0  # the lane's bit of the mask source, or SCC
    table: int = 0  # of bitop3
    pins_nan: bool = True  # otherwise a NaN may have any bits

    @property
    def quiets_nan(self) -> bool:
        return self.mode.ieee or self.target.generation >= 12


@functools.cache
def split(kind: str) -> tuple[int, str, int]:
    """The count, type and width of a kind's elements."""
    count, _, element = kind.rpartition("x")
    return int(count or 1), element, int(re.sub(r"\D", "", element))


def width_of(kind: str) -> int:
    count, _, width = split(kind)
    return count * width


def format_of(element: str, target: Target) -> Format | None:
    return FORMATS.get(element) or (FNUZ if target.name == "gfx942" else OCP).get(element)


def signed(bits: int, width: int) -> int:
    return (bits & (1 << width) - 1) - ((bits >> width - 1 & 1) << width)


def saturate(value: int, kind: str) -> int:
    width = width_of(kind)
    low = -(1 << width - 1) if kind[0] == "i" else 0
    return min(max(value, low), low + (1 << width) - 1)


@dataclass(frozen=True)
class Operation:
    """Its traits:

    accumulates  the last source is the destination
    literal1/2   that source is a literal
    carry_in     reads a lane mask
    carry_out    writes the bit above the result, or its flag, to a lane mask
    repeats_source  the first source must equal one of the others
    saturates    an integer result honours clamp
    flushes      denormals are flushed in every mode
    unflushed    denormals are kept in every mode
    selects      the result is a source, so only sources are flushed
    takes_denormals  only the result is flushed
    copies       a signaling NaN is never quieted
    quiets       it is quieted in every mode
    scales       it takes omod even where denormals are kept
    nearest, toward_zero  rounds so in every mode
    """

    result: str
    sources: tuple[str, ...]
    function: Callable[..., Any]
    traits: frozenset[str]

    @functools.cached_property
    def wants_lane(self) -> bool:
        code = getattr(self.function, "__code__", None)
        return code is not None and "lane" in code.co_varnames[:code.co_argcount]

    def keeps_denormals(self, element: str, in_mode: bool) -> bool:
        return "flushes" not in self.traits and (
            in_mode or "unflushed" in self.traits or element not in ("f16", "f32", "f64"))

    def reader(self, kind: str, lane: Lane) -> Callable[[int], Any]:
        """Turns an operand's bits into a number, or a list of them."""
        count, element, width = split(kind)
        mask = (1 << width) - 1
        if count > 1:
            read = self.reader(element, lane)
            return lambda bits: [read(bits >> width * n) for n in range(count)]
        form = format_of(element, lane.target)
        if kind[0] == "i":
            return lambda bits: signed(bits, width)
        if not form:
            return lambda bits: bits & mask
        keeps = self.keeps_denormals(
            element, lane.mode.keeps_input(element) or "takes_denormals" in self.traits)
        decode = functools.partial(number, form, keeps)
        return lambda bits: decode(bits & mask)

    def __call__(self, values: list[Any], lane: Lane) -> Any:
        return self.function(*values, lane) if self.wants_lane else self.function(*values)

    def encode(self, result: Any, lane: Lane) -> tuple[int, Accept | None]:
        """The bits of one element of a result, and a test for others that are right too."""
        _, element, width = split(self.result)
        choices = result.values if isinstance(result, AnyOf) else (result,)
        if not choices:
            return 0, lambda bits: True
        form = format_of(element, lane.target)
        if not form:
            clamps = lane.clamp and "saturates" in self.traits
            allowed = [(saturate(n, element) if clamps else n) & (1 << width) - 1 for n in choices]
            return allowed[0], allowed.__contains__ if len(allowed) > 1 else None
        if all(isinstance(choice, Nan) for choice in choices) and lane.pins_nan:
            allowed = [bits for nan in choices for bits in self.finish_nan(nan, form, lane)]
            return allowed[0], allowed.__contains__
        ranges = [[self.finish(end, form, lane) for end in ends(choice, form)] for choice in choices]
        if len(ranges) == 1 and len(ranges[0]) == 1 and not form.is_nan(ranges[0][0]):
            return ranges[0][0], None
        tests = [functools.partial(is_among, found, form, isinstance(choice, Near))
                 for choice, found in zip(choices, ranges)]
        may_signal = "copies" in self.traits or element not in FORMATS or not lane.quiets_nan
        forbidden = (lambda bits: False) if may_signal else form.is_signaling
        return ranges[0][0], lambda bits: not forbidden(bits) and any(test(bits) for test in tests)

    def finish_nan(self, nan: Nan, form: Format, lane: Lane) -> list[int]:
        """A card's bits come first. Machine code may quiet a NaN outside IEEE mode too."""
        if lane.clamp and lane.mode.dx10_clamp:
            return [0]
        if "copies" in self.traits:
            return [form.encode_nan(nan)]
        quiets = lane.quiets_nan or "quiets" in self.traits
        return [form.encode_nan(each) for each in [nan] * (not quiets) + [nan.quieted()]]

    def takes_omod(self, element: str, lane: Lane) -> bool:
        has_denormals = lane.mode.keeps_output(element) and not {"flushes", "scales"} & self.traits
        return lane.omod != 1 and (lane.target.generation >= 12
                                   or not (lane.mode.ieee or has_denormals))

    def finish(self, value: Real, form: Format, lane: Lane) -> int:
        """Rounds, flushes, scales and clamps, in the order that cards do."""
        element, mode = split(self.result)[1], lane.mode
        rounding = (NEAREST if "nearest" in self.traits else
                    TOWARD_ZERO if "toward_zero" in self.traits else mode.rounding_of(element))
        saturates = mode.fp16_overflow and element == "f16"
        keeps = self.keeps_denormals(element, mode.keeps_output(element)) or "selects" in self.traits

        def rounded(value: Real, flushes: bool) -> int:
            bits = form.encode(value, rounding, saturates)
            return bits & form.sign if flushes and form.is_tiny(value, rounding) else bits

        scales = self.takes_omod(element, lane)
        bits = rounded(value, scales or not keeps)
        if scales:
            bits = rounded(multiply(form.decode(bits) or 0.0, lane.omod), True)
        return clamped(bits, form, mode.dx10_clamp) if lane.clamp else bits


@functools.lru_cache(1 << 16)
def number(form: Format, keeps_denormals: bool, bits: int) -> float:
    if form.is_nan(bits) and form in FORMATS.values():
        return form.decode_nan(bits)
    return form.decode(bits if keeps_denormals else form.flush(bits))


def clamped(bits: int, form: Format, nan_to_zero: bool) -> int:
    if form.is_nan(bits):
        return 0 if nan_to_zero else bits
    return 0 if bits & form.sign else min(bits, form.bias << form.fraction)


def ends(choice: Any, form: Format) -> list[Real]:
    if not isinstance(choice, Near):
        return [choice]
    value, error = choice
    if not is_finite(value) or not (value or error):
        return [value]
    exponent = max(math.frexp(value)[1] - 1, 1 - form.bias)
    error = max(error, math.ldexp(1, exponent - form.fraction))
    # What overflows may do so as if it were rounded to nearest.
    return [value, value - error, value + error, form.decode(form.encode(value))]


def is_among(found: list[int], form: Format, is_range: bool, bits: int) -> bool:
    if form.is_nan(bits):
        return any(map(form.is_nan, found))
    if not is_range or len(found) == 1:
        return bits in found
    values = [form.decode(each) for each in found]
    return min(values) <= form.decode(bits) <= max(values)


VECTOR: dict[str, Operation] = {}


def define(names: str, kinds: str, function: Callable[..., Any], traits: str = "") -> None:
    """Adds vector instructions. The names lack v_, and the result's is the first of the kinds."""
    result, *sources = kinds.split()
    for name in names.split():
        assert name not in VECTOR, name
        VECTOR[name] = Operation(result, tuple(sources), function, frozenset(traits.split()))
