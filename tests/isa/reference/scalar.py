"""Scalar operations. Those on floating point are the vector ones."""

import operator
from typing import Any, Callable

from .conversion import INTEGER_PREDICATES
from .integer import field, leading_signs, leading_zeros, reverse, trailing_zeros
from .operation import VECTOR, AnyOf, Operation, signed

SCALAR: dict[str, Operation] = {}
BITWISE: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "nand": lambda a, b: ~(a & b), "nor": lambda a, b: ~(a | b), "xnor": lambda a, b: ~(a ^ b),
    "andn2": lambda a, b: a & ~b, "and_not1": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b, "or_not1": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b, "and_not0": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b, "or_not0": lambda a, b: ~a | b,
}


def define(names: str, kinds: str, function: Callable[..., Any], traits: str = "") -> None:
    """The names lack s_. More traits:

    nonzero, overflow  SCC is whether the result is not zero, or does not fit its kind
    first_wins         SCC is whether the result is the first source
    immediate          the last source is 16 bits of the instruction
    updates            the first source is the destination
    """
    result, *sources = kinds.split()
    for name in names.split():
        SCALAR[name] = Operation(result, tuple(sources), function, frozenset(traits.split()))


def first_wins(name: str, a: int, b: int) -> Any:
    """For equal sources of max, the manuals disagree."""
    return a < b if name.startswith("min") else AnyOf((False, True)) if a == b else a > b


def quads(a: int) -> list[bool]:
    return [a >> n & 15 != 0 for n in range(0, 64, 4)]


def define_for(w: int) -> None:
    u, i, b = f"u{w}", f"i{w}", f"b{w}"
    for name, function in BITWISE.items():
        define(f"{name}_{b}", f"{u} {u} {u}", function, "nonzero")
    define(f"mov_{b}", f"{u} {u}", lambda a: a)
    define(f"cmov_{b}", f"{u} {u} {u}", lambda old, a, lane: a if lane.carry else old, "updates")
    define(f"cselect_{b}", f"{u} {u} {u}", lambda a, other, lane: a if lane.carry else other)
    define(f"not_{b}", f"{u} {u}", operator.invert, "nonzero")
    define(f"brev_{b}", f"{u} {u}", lambda a: reverse(a, w))
    define(f"wqm_{b}", f"{u} {u}", lambda a: sum(15 * on << 4 * n for n, on in enumerate(quads(a))),
           "nonzero")
    define(f"quadmask_{b}", f"{u} {u}", lambda a: sum(on << n for n, on in enumerate(quads(a))),
           "nonzero")
    define(f"bcnt0_i32_{b}", f"u32 {u}", lambda a: w - a.bit_count(), "nonzero")
    define(f"bcnt1_i32_{b}", f"u32 {u}", int.bit_count, "nonzero")
    define(f"ff0_i32_{b}", f"u32 {u}", lambda a: trailing_zeros(~a % (1 << w)))
    define(f"ff1_i32_{b} ctz_i32_{b}", f"u32 {u}", trailing_zeros)
    define(f"flbit_i32_{b} clz_i32_{u}", f"u32 {u}", lambda a: leading_zeros(a, w))
    define("flbit_i32 cls_i32" if w == 32 else "flbit_i32_i64 cls_i32_i64", f"u32 {i}",
           lambda a: leading_signs(a, w))
    define(f"bitset0_{b}", f"{u} {u} u32", lambda old, n: old & ~(1 << n % w), "updates")
    define(f"bitset1_{b}", f"{u} {u} u32", lambda old, n: old | 1 << n % w, "updates")
    define(f"bitcmp0_{b}", f"u1 {u} u32", lambda a, n: ~a >> n % w & 1)
    define(f"bitcmp1_{b}", f"u1 {u} u32", lambda a, n: a >> n % w & 1)
    define(f"lshl_{b}", f"{u} {u} u32", lambda a, n: a << n % w, "nonzero")
    define(f"lshr_{b}", f"{u} {u} u32", lambda a, n: a >> n % w, "nonzero")
    define(f"ashr_{i}", f"{u} {i} u32", lambda a, n: a >> n % w, "nonzero")
    define(f"bfm_{b}", f"{u} u32 u32", lambda size, offset: (1 << size % w) - 1 << offset % w)
    define(f"bfe_{u}", f"{u} {u} 2xu16", lambda a, n: field(a, n[0] % w, n[1] % 128, False),
           "nonzero")
    define(f"bfe_{i}", f"{u} {i} 2xu16", lambda a, n: field(a, n[0] % w, n[1] % 128, True),
           "nonzero")
    for name, predicate in INTEGER_PREDICATES.items():
        for t in (u, i):
            define(f"cmp_{name}_{t}", f"u1 {t} {t}", predicate)
            define(f"cmpk_{name}_{t}", f"u1 {t} {t[0]}16", predicate, "immediate")


def shift_and_add(shift: int) -> Callable[[int, int], int]:
    return lambda a, b: (a << shift) + b


def pack(first: int, second: int) -> Callable[[list[int], list[int]], list[int]]:
    return lambda a, b: [a[first], b[second]]


define_for(32)
define_for(64)
for t in ("u32", "i32"):
    define(f"add_{t} add_co_{t}", f"{t} {t} {t}", operator.add, "overflow")
    define(f"sub_{t} sub_co_{t}", f"{t} {t} {t}", operator.sub, "overflow")
    define(f"min_{t}", f"{t} {t} {t}", min, "first_wins")
    define(f"max_{t}", f"{t} {t} {t}", max, "first_wins")
    define(f"mul_hi_{t}", f"{t} {t} {t}", lambda a, b: a * b >> 32)
for n in range(1, 5):
    define(f"lshl{n}_add_u32", "u32 u32 u32", shift_and_add(n), "overflow")
for halves in ("ll", "lh", "hl", "hh"):
    define(f"pack_{halves}_b32_b16", "2xu16 2xu16 2xu16", pack(*map("lh".index, halves)))
define("addc_u32 add_co_ci_u32", "u32 u32 u32", lambda a, b, lane: a + b + lane.carry, "overflow")
define("subb_u32 sub_co_ci_u32", "u32 u32 u32", lambda a, b, lane: a - b - lane.carry, "overflow")
define("add_nc_u64", "u64 u64 u64", operator.add)
define("sub_nc_u64", "u64 u64 u64", operator.sub)
define("mul_u64", "u64 u64 u64", operator.mul)
define("mul_i32", "i32 i32 i32", operator.mul)
define("abs_i32", "i32 i32", abs, "nonzero")
define("absdiff_i32", "i32 i32 i32", lambda a, b: abs(signed(a - b, 32)), "nonzero")
define("sext_i32_i8", "i32 u32", lambda a: signed(a, 8))
define("sext_i32_i16", "i32 u32", lambda a: signed(a, 16))
define("bitreplicate_b64_b32", "u64 u32",
       lambda a: sum(3 * (a >> n & 1) << 2 * n for n in range(32)))
define("movk_i32", "i32 i16", lambda a: a, "immediate")
define("cmovk_i32", "i32 i32 i16",
       lambda old, a, lane: a if lane.carry else old, "immediate updates")
define("addk_i32 addk_co_i32", "i32 i32 i16", operator.add, "immediate updates overflow")
define("mulk_i32", "i32 i32 i16", operator.mul, "immediate updates")
define("cvt_hi_f32_f16", "f32 2xf16", lambda a: a[1])
SCALAR.update({name: operation for name, operation in VECTOR.items()
               if name.endswith(("_f16", "_f32")) or name.startswith("cvt_f32_")})
