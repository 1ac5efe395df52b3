"""Vector conversions, and compares."""

import math
import operator
from fractions import Fraction
from typing import Any, Callable

from .floats import FORMATS, Nan
from .operation import Lane, define, saturate, signed, width_of


def to_integer(kind: str,
               round_off: Callable[[Fraction], int] = math.trunc) -> Callable[[float], int]:
    return lambda a: 0 if a != a else saturate(round_off(Fraction(min(max(a, -1e30), 1e30))), kind)


def to_normalized(kind: str) -> Callable[[float], int]:
    low, scale = (-1, 32767) if kind == "i16" else (0, 65535)
    return lambda a: 0 if a != a else round(Fraction(min(max(a, low), 1)) * scale)


def pair(convert: Callable[[Any], Any]) -> Callable[[Any, Any], list[Any]]:
    return lambda a, b: [convert(a), convert(b)]


def same(a: Any) -> Any:
    return a


def to_integer_or_bound(round_off: Callable[[Fraction], int]) -> Callable[[float], int]:
    """Cards take a NaN for the infinity of its sign, where the manuals have zero."""
    convert = to_integer("i32", round_off)
    return lambda a: convert((-math.inf if a.negative else math.inf) if isinstance(a, Nan) else a)


def insert_byte(a: float, position: int, old: int, lane: Lane) -> int:
    roundings: list[Callable[[Fraction], int]] = [round, math.ceil, math.floor, math.trunc]
    shift = position % 4 * 8
    return old & ~(255 << shift) | to_integer("u8", roundings[lane.mode.rounding_of("f32")])(a) << shift


def byte(position: int) -> Callable[[list[int]], float]:
    return lambda a: float(a[position])


for integer, real in (("32", "f32"), ("32", "f64"), ("16", "f16")):
    for kind in ("i" + integer, "u" + integer):
        define(f"cvt_{kind}_{real}", f"{kind} {real}", to_integer(kind))
        define(f"cvt_{real}_{kind}", f"{real} {kind}", float)
for result, source in (("f16", "f32"), ("f32", "f16"), ("f32", "f64"), ("f64", "f32")):
    define(f"cvt_{result}_{source}", f"{result} {source}", same, "quiets" * (result < source))
for kind in ("i16", "u16"):
    define(f"cvt_norm_{kind}_f16", f"{kind} f16", to_normalized(kind))
    define(f"cvt_pk_{kind}_f32", f"2x{kind} f32 f32", pair(to_integer(kind)))
    for real in ("f16", "f32"):
        define(f"cvt_pknorm_{kind}_{real} cvt_pk_norm_{kind}_{real}", f"2x{kind} {real} {real}",
               pair(to_normalized(kind)))
for n in range(4):
    define(f"cvt_f32_ubyte{n}", "f32 4xu8", byte(n))
define("cvt_f32_bf16", "f32 bf16", same, "unflushed copies")
define("cvt_flr_i32_f32 cvt_floor_i32_f32", "i32 f32", to_integer_or_bound(math.floor))
define("cvt_rpi_i32_f32 cvt_nearest_i32_f32", "i32 f32",
       to_integer_or_bound(lambda exact: math.floor(exact + Fraction(1, 2))))
define("cvt_off_f32_i4", "f32 u32", lambda a: signed(a, 4) / 16)
define("cvt_pk_u8_f32", "u32 f32 u32 u32", insert_byte)
define("cvt_pkaccum_u8_f32", "u32 f32 u32 u32", insert_byte, "accumulates")
define("cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32", "2xf16 f32 f32", pair(same), "toward_zero quiets")
define("cvt_pk_f16_f32", "2xf16 f32 f32", pair(same), "nearest quiets")
define("cvt_pk_bf16_f32", "2xbf16 f32 f32", pair(same), "nearest quiets")
define("pack_b32_f16", "2xf16 f16 f16", pair(same), "selects")

Predicate = Callable[[Any, Any], Any]
INTEGER_PREDICATES: dict[str, Predicate] = {
    "f": lambda a, b: False, "t": lambda a, b: True, "lt": operator.lt, "eq": operator.eq,
    "le": operator.le, "gt": operator.gt, "ge": operator.ge, "ne": operator.ne, "lg": operator.ne,
}
FLOAT_PREDICATES: dict[str, Predicate] = {
    **INTEGER_PREDICATES, "tru": lambda a, b: True,
    "lg": lambda a, b: a < b or a > b, "nlg": lambda a, b: not (a < b or a > b),
    "o": lambda a, b: a == a and b == b, "u": lambda a, b: a != a or b != b,
    "nge": lambda a, b: not a >= b, "ngt": lambda a, b: not a > b, "nle": lambda a, b: not a <= b,
    "nlt": lambda a, b: not a < b, "neq": operator.ne,
}


def classifier(kind: str) -> Callable[[float, int], bool]:
    least_normal = 2.0 ** (1 - FORMATS[kind].bias)

    def function(a: float, classes: int) -> bool:
        if isinstance(a, Nan):
            return bool(classes >> (not a.signals) & 1)
        rank = (a != 0) + (abs(a) >= least_normal) + math.isinf(a)
        return bool(classes >> (5 - rank if math.copysign(1, a) < 0 else 6 + rank) & 1)
    return function


for kind in ("u16", "i16", "u32", "i32", "u64", "i64", "f16", "f32", "f64"):
    for name, predicate in (FLOAT_PREDICATES if kind in FORMATS else INTEGER_PREDICATES).items():
        define(f"cmp_{name}_{kind} cmpx_{name}_{kind}", f"u1 {kind} {kind}", predicate)
    if kind in FORMATS:
        define(f"cmp_class_{kind} cmpx_class_{kind}", f"u1 {kind} u{min(width_of(kind), 32)}",
               classifier(kind), "unflushed")
