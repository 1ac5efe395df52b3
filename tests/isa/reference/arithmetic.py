"""Vector operations on floating point, but for conversions."""

import functools
import math
from fractions import Fraction
from typing import Any, Callable

from .floats import F32, FORMATS, Real, add, divide, is_finite, is_negative, multiply
from .operation import AnyOf, Lane, Near, Signaling, define

Choose = Callable[[float, float, Lane], float]


def order(value: float) -> tuple[float, float]:
    """Puts -0 before +0."""
    return value, math.copysign(1, value)


def chooser(pick: Callable[..., float], nan_rule: str) -> Choose:
    def choose(a: float, b: float, lane: Lane) -> float:
        if a == a and b == b:
            return pick(a, b, key=order)
        signals = isinstance(a, Signaling) or isinstance(b, Signaling)
        if nan_rule == "propagate" or (nan_rule == "mode" and lane.mode.ieee and signals):
            return math.nan
        return a if b != b else b
    return choose


def chain(first: Choose, second: Choose) -> Callable[[float, float, float, Lane], float]:
    return lambda a, b, c, lane: second(first(a, b, lane), c, lane)


def median(least: Choose) -> Callable[[float, float, float, Lane], Any]:
    def function(a: float, b: float, c: float, lane: Lane) -> Any:
        if a != a or b != b or c != c:
            return least(least(a, b, lane), c, lane)
        middle = sorted((a, b, c), key=order)[1]
        # The manuals find the greatest with ==, to which the zeros are equal.
        return AnyOf(tuple(value for value in (a, b, c) if value == middle))
    return function


def integral(round_off: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: math.copysign(round_off(a), a) if math.isfinite(a) else a


def reciprocal(a: float) -> float:
    return 1 / a if a else math.copysign(math.inf, a)


def root(a: float) -> float:
    return math.sqrt(a) if a >= 0 else math.nan


def logarithm(a: float) -> float:
    return math.log2(a) if a > 0 else -math.inf if a == 0 else math.nan


def turn(function: Callable[[float], float]) -> Callable[[float], Any]:
    """The manuals give no accuracy, so this asks for that of a result near 1."""
    return lambda a: (Near(function(math.remainder(a, 1) * math.tau), 2.0**-23 if a else 0.0)
                      if math.isfinite(a) else math.nan)


def legacy_product(a: float, b: float) -> Real:
    return multiply(a, b) if a and b else 0.0


def fix_division(quotient: float, divisor: float, dividend: float) -> Any:
    if not (divisor and dividend and math.isfinite(divisor) and math.isfinite(dividend)):
        return divide(dividend, divisor)
    if not math.isfinite(quotient) or math.frexp(dividend)[1] - math.frexp(divisor)[1] < -20:
        return AnyOf()  # overflow and underflow are tested in the whole division
    return math.copysign(quotient, -1 if is_negative(divisor) != is_negative(dividend) else 1)


def define_for(t: str) -> None:
    form = FORMATS[t]
    unary, binary, ternary = (" ".join([t] * count) for count in (2, 3, 4))
    exponent_kind = "i16" if t == "f16" else "i32"

    def plus(a: Real, b: Real, lane: Lane) -> Real:
        return add(a, b, lane.mode.rounding_of(t))

    def fused(a: float, b: float, c: float, lane: Lane) -> Real:
        return plus(multiply(a, b), c, lane)

    def unfused(product: Callable[[float, float], Real]) -> Callable[..., Any]:
        def function(a: float, b: float, c: float, lane: Lane) -> Any:
            exact = product(a, b)
            saturates = t == "f16" and lane.mode.fp16_overflow
            bits = form.encode(exact, lane.mode.rounding_of(t), saturates)
            tiny = abs(float(exact)) < form.decode(1 << form.fraction)
            return AnyOf(tuple(plus(form.decode(each), c, lane) for each in
                               (form.flush(bits), bits & form.sign if tiny else bits)))
        return function

    def fraction(a: float, lane: Lane) -> Any:
        if not math.isfinite(a):
            return math.nan
        rest = plus(a, -integral(math.floor)(a), lane)
        return min(rest, form.decode(form.encode(1.0) - 1)) if rest else AnyOf((0.0, -0.0))

    define(f"add_{t}", binary, plus)
    define(f"sub_{t}", binary, lambda a, b, lane: plus(a, -b, lane))
    define(f"subrev_{t}", binary, lambda a, b, lane: plus(b, -a, lane))
    define(f"mul_{t}", binary, multiply)
    define(f"mul_legacy_{t} mul_dx9_zero_{t}", binary, legacy_product)
    products: dict[str, Callable[..., Any]] = {"fma": fused, "mad": unfused(multiply)}
    for stem, function in products.items():
        traits = "flushes" if stem == "mad" else ""
        define(f"{stem}_{t}" + (f" {stem}_legacy_{t}" if t == "f16" else ""), ternary, function,
               traits)
        define(f"{'fmac' if stem == 'fma' else 'mac'}_{t}", ternary, function,
               traits + " accumulates")
        define(f"{stem}ak_{t}", ternary, function, traits + " literal2")
        define(f"{stem}mk_{t}", ternary, function, traits + " literal1")
    if t == "f32":
        def fused_legacy(a: float, b: float, c: float, lane: Lane) -> Any:
            return fused(a, b, c, lane) if a and b else AnyOf((c, plus(0.0, c, lane)))

        define("fma_legacy_f32 fma_dx9_zero_f32", ternary, fused_legacy)
        define("fmac_legacy_f32 fmac_dx9_zero_f32", ternary, fused_legacy, "accumulates")
        define("mad_legacy_f32", ternary, unfused(legacy_product), "flushes")
        define("mac_legacy_f32", ternary, unfused(legacy_product), "flushes accumulates")

    for low, high, suffix, rule in (("min", "max", t, "mode"), ("min", "max", f"num_{t}", "number"),
                                    ("minimum", "maximum", t, "propagate")):
        least, greatest = chooser(min, rule), chooser(max, rule)
        define(f"{low}_{suffix}", binary, least, "selects")
        define(f"{high}_{suffix}", binary, greatest, "selects")
        define(f"{low}3_{suffix}", ternary, chain(least, least), "selects")
        define(f"{high}3_{suffix}", ternary, chain(greatest, greatest), "selects")
        define(f"{low}{high}_{suffix}", ternary, chain(least, greatest), "selects")
        define(f"{high}{low}_{suffix}", ternary, chain(greatest, least), "selects")
        if low == "min":
            define(f"med3_{suffix}", ternary, median(least), "selects")

    define(f"trunc_{t}", unary, integral(math.trunc))
    define(f"ceil_{t}", unary, integral(math.ceil))
    define(f"floor_{t}", unary, integral(math.floor))
    define(f"rndne_{t}", unary, integral(round))
    define(f"fract_{t}", unary, fraction)
    define(f"frexp_mant_{t}", unary, lambda a: math.frexp(a)[0], "copies")
    define(f"frexp_exp_{exponent_kind}_{t}", f"{exponent_kind} {t}", lambda a: math.frexp(a)[1])
    define(f"ldexp_{t}", f"{t} {t} {exponent_kind}",
           lambda a, n: multiply(a, Fraction(2) ** min(max(n, -2200), 2200)))
    define(f"div_fixup_{t} div_fixup_legacy_{t}", ternary, fix_division)

    approximate = "flushes" if t == "f32" else ""
    define(f"rcp_{t} rcp_iflag_{t}", unary, lambda a: Near(reciprocal(a)), approximate)
    define(f"sqrt_{t}", unary, lambda a: Near(root(a)), approximate)
    define(f"rsq_{t}", unary, lambda a: Near(reciprocal(root(a))), approximate)
    define(f"exp_{t} exp_legacy_{t}", unary,
           lambda a: Near(math.inf if a == math.inf else 2 ** min(a, 200)), approximate)
    define(f"log_{t} log_legacy_{t}", unary, lambda a: Near(logarithm(a)), approximate)
    define(f"sin_{t}", unary, turn(math.sin))
    define(f"cos_{t}", unary, turn(math.cos))


def cube(x: float, y: float, z: float) -> tuple[float, float, float, Real]:
    """The face, the S and T coordinates, and twice the major axis."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        return 4.0 + (z < 0), -x if z < 0 else x, -y, 2 * z
    if abs(y) >= abs(x):
        return 2.0 + (y < 0), x, -z if y < 0 else z, 2 * y
    return 0.0 + (x < 0), z if x < 0 else -z, -y, 2 * x


def lit_product(a: float, b: float, c: float) -> Any:
    lowest = -F32.decode(F32.infinity - 1)
    return AnyOf((legacy_product(a, b), multiply(a, b))) if b > lowest and c > 0 else lowest


@functools.cache
def two_over_pi() -> int:
    """Its first 1201 bits, by Machin's formula."""
    def arctangent(inverse: int) -> int:
        return sum((-1, 1)[n % 2 == 0] * ((1 << 1300) // ((2 * n + 1) * inverse ** (2 * n + 1)))
                   for n in range(300))
    return (2 << 1300 + 1201) // (16 * arctangent(5) - 4 * arctangent(239))


def segment_of_two_over_pi(a: float, segment: int) -> Any:
    exponent = math.frexp(a)[1] + 1022 if math.isfinite(a) else 2047
    shift = segment % 32 * 53 + max(exponent - 1077, 0)
    if shift + 53 > 1200:
        return AnyOf()  # the table ends
    bits = two_over_pi() >> 1201 - 53 - shift & (1 << 53) - 1
    return bits * Fraction(2) ** (-53 - shift + (128 if exponent >= 1968 else 0))


def dot_product(element: str, result: str) -> Callable[..., Any]:
    """The manuals agree on neither the order of the sum nor its denormals."""
    form = FORMATS[result]
    least = 2.0 ** (1 - FORMATS[element].bias) if element in FORMATS else 0.0

    def total(terms: list[Real]) -> Any:
        if not all(map(is_finite, terms)):
            return functools.reduce(add, terms)
        magnitude = float(sum(abs(Fraction(term)) for term in terms))
        return Near(float(sum(Fraction(term) for term in terms)),
                    magnitude * 2.0 ** (1 - form.fraction) + 2.0 ** (3 - form.bias))

    def function(a: list[float], b: list[float], c: float) -> AnyOf:
        terms = [c, *map(multiply, a, b)]
        if sum(abs(float(term)) for term in terms if is_finite(term)) >= 2.0**form.bias:
            return AnyOf()  # a part may overflow
        flushed = ([0.0 if abs(value) < least else value for value in each] for each in (a, b))
        return AnyOf((total(terms), total([c, *map(multiply, *flushed)])))
    return function


for each in ("f16", "f32", "f64"):
    define_for(each)
for position, name in enumerate(("id", "sc", "tc", "ma")):
    define(f"cube{name}_f32", "f32 f32 f32 f32",
           functools.partial(lambda n, x, y, z: cube(x, y, z)[n], position), "copies")
define("mullit_f32", "f32 f32 f32 f32", lit_product)
define("trig_preop_f64", "f64 f64 u32", segment_of_two_over_pi, "toward_zero")

for each in ("f16", "bf16"):
    pairs = f"2x{each} 2x{each}"
    define(f"dot2_f32_{each}", f"f32 {pairs} f32", dot_product(each, "f32"), "unflushed")
    define(f"dot2c_f32_{each} dot2acc_f32_{each}", f"f32 {pairs} f32", dot_product(each, "f32"),
           "unflushed accumulates")
    define(f"dot2_{each}_{each}", f"{each} {pairs} {each}", dot_product(each, each),
           "unflushed nearest")
for first in ("fp8", "bf8"):
    for second in ("fp8", "bf8"):
        define(f"dot4_f32_{first}_{second}", f"f32 4x{first} 4x{second} f32",
               dot_product(first, "f32"), "unflushed nearest")
