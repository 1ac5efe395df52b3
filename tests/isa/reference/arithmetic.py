"""Vector operations on floating point, but for conversions."""

import functools
import math
from fractions import Fraction
from typing import Any, Callable

from .floats import DEFAULT_NAN, DOWN, F32, FORMATS, Nan, Real, add, is_finite, multiply
from .operation import AnyOf, Lane, Near, define

Choose = Callable[[float, float, Lane], float]


def with_nan(result: Any, *sources: Real) -> Any:
    """A result that is NaN becomes the first source that is one, or else the default NaN."""
    value = result.value if isinstance(result, Near) else result
    if value == value:
        return result
    return next((source for source in sources if source != source), DEFAULT_NAN)


def times(a: Real, b: Real) -> Any:
    return with_nan(multiply(a, b), a, b)


def signals(value: float) -> bool:
    return isinstance(value, Nan) and value.signals


def quieted(value: float) -> float:
    return value.quieted() if isinstance(value, Nan) else value


def order(value: float) -> tuple[float, float]:
    """Puts -0 before +0."""
    return value, math.copysign(1, value)


def chooser(pick: Callable[..., float], nan_rule: str) -> Choose:
    def choose(a: float, b: float, lane: Lane) -> float:
        if a == a and b == b:
            return pick(a, b, key=order)
        if nan_rule == "propagate":
            return quieted(a if a != a else b)
        if nan_rule == "mode" and lane.mode.ieee and (signals(a) or signals(b)):
            return quieted(a if signals(a) else b)
        return a if b != b else b
    return choose


def chain(first: Choose, second: Choose) -> Callable[[float, float, float, Lane], float]:
    return lambda a, b, c, lane: second(first(a, b, lane), c, lane)


def median(least: Choose) -> Callable[[float, float, float, Lane], Any]:
    def function(a: float, b: float, c: float, lane: Lane) -> Any:
        if a != a or b != b or c != c:
            return least(least(a, b, lane), c, lane)
        middle = sorted((a, b, c), key=order)[1]
        if lane.target.generation >= 10:
            return middle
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
                      if math.isfinite(a) else with_nan(math.nan, a))


def legacy_product(a: float, b: float) -> Any:
    return times(a, b) if a and b else 0.0


def fused_sum(product: Real, c: float, rounding: int) -> Any:
    """On a card an invalid product comes before a NaN in c. Machine code may let c through."""
    if product is DEFAULT_NAN and c != c:
        return AnyOf((product, c))
    return with_nan(add(product, c, rounding), product, c)


def define_for(t: str) -> None:
    form = FORMATS[t]
    unary, binary, ternary = (" ".join([t] * count) for count in (2, 3, 4))
    exponent_kind = "i16" if t == "f16" else "i32"

    def plus(a: Real, b: Real, lane: Lane) -> Any:
        return with_nan(add(a, b, lane.mode.rounding_of(t)), a, b)

    def fused(a: float, b: float, c: float, lane: Lane) -> Any:
        return fused_sum(times(a, b), c, lane.mode.rounding_of(t))

    def unfused(product: Callable[[float, float], Real]) -> Callable[..., Any]:
        def function(a: float, b: float, c: float, lane: Lane) -> Any:
            exact = product(a, b)
            if exact != exact:
                return exact
            saturates = t == "f16" and lane.mode.fp16_overflow
            bits = form.encode(exact, lane.mode.rounding_of(t), saturates)
            tiny = abs(float(exact)) < form.decode(1 << form.fraction)
            return AnyOf(tuple(plus(form.decode(each), c, lane) for each in
                               (form.flush(bits), bits & form.sign if tiny else bits)))
        return function

    def fraction(a: float, lane: Lane) -> Any:
        if not math.isfinite(a):
            return with_nan(math.nan, a)
        rest = plus(a, -integral(math.floor)(a), lane)
        return min(rest, form.decode(form.encode(1.0) - 1)) if rest else 0.0

    def approximate(function: Callable[[float], float]) -> Callable[[float, Lane], Any]:
        def near(a: float, lane: Lane) -> Any:
            value = function(a)
            if t == "f16" and lane.mode.fp16_overflow and math.isinf(value) and math.isfinite(a):
                value = math.copysign(1e30, value)
            return with_nan(Near(value), a)
        return near

    define(f"add_{t}", binary, plus)
    define(f"sub_{t}", binary, lambda a, b, lane: plus(a, -b, lane))
    define(f"subrev_{t}", binary, lambda a, b, lane: plus(b, -a, lane))
    define(f"mul_{t}", binary, times)
    define(f"mul_legacy_{t} mul_dx9_zero_{t}", binary, legacy_product)
    products: dict[str, Callable[..., Any]] = {"fma": fused, "mad": unfused(times)}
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
            return plus(legacy_product(a, b), c, lane)

        define("fma_legacy_f32 fma_dx9_zero_f32", ternary, fused_legacy, "flushes")
        define("fmac_legacy_f32 fmac_dx9_zero_f32", ternary, fused_legacy, "flushes accumulates")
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
    define(f"frexp_mant_{t}", unary, lambda a: with_nan(math.frexp(a)[0], a))
    define(f"frexp_exp_{exponent_kind}_{t}", f"{exponent_kind} {t}", lambda a: math.frexp(a)[1])
    define(f"ldexp_{t}", f"{t} {t} {exponent_kind}",
           lambda a, n: times(a, Fraction(2) ** min(max(n, -2200), 2200)))

    # The transcendental unit ignores MODE's rounding.
    traits = "nearest flushes" if t == "f32" else "nearest"
    define(f"rcp_{t} rcp_iflag_{t}", unary, approximate(reciprocal), traits)
    define(f"sqrt_{t}", unary, approximate(root), traits)
    define(f"rsq_{t}", unary, approximate(lambda a: reciprocal(root(a))), traits)
    define(f"exp_{t} exp_legacy_{t}", unary,
           approximate(lambda a: math.inf if a == math.inf else 2 ** min(a, 200)), traits)
    define(f"log_{t} log_legacy_{t}", unary, approximate(logarithm), traits)
    for name, periodic in (("sin", math.sin), ("cos", math.cos)):
        define(f"{name}_{t}", unary, turn(periodic), "nearest scales" if t == "f32" else "nearest")


def cube(position: int, x: float, y: float, z: float, lane: Lane) -> Any:
    """Of the face, the S and T coordinates, and twice the major axis. Denormals count as zero."""
    def flushed(value: float) -> float:
        return math.copysign(0, value) if abs(value) < 2.0**-126 else value

    def twice(major: float) -> Any:
        return times(major, 2.0) if major or lane.mode.rounding_of("f32") == DOWN else 0.0

    across, up, deep = map(flushed, (x, y, z))
    if abs(deep) >= abs(across) and abs(deep) >= abs(up):
        return (4.0 + (deep < 0), -x if deep < 0 else x, -y, twice(deep))[position]
    if abs(up) >= abs(across):
        return (2.0 + (up < 0), x, -z if up < 0 else z, twice(up))[position]
    return (0.0 + (across < 0), z if across < 0 else -z, -y, twice(across))[position]


def cube_part(position: int) -> Callable[[float, float, float, Lane], Any]:
    return lambda x, y, z, lane: cube(position, x, y, z, lane)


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
    define(f"cube{name}_f32", "f32 f32 f32 f32", cube_part(position), "unflushed scales")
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
