"""Vector operations on integers and bits. Encoding wraps or saturates their results."""

import operator
from typing import Callable

from .operation import Lane, define, saturate, signed


def reverse(bits: int, width: int) -> int:
    return int(f"{bits:0{width}b}"[::-1], 2)


def leading_zeros(bits: int, width: int) -> int:
    return width - bits.bit_length() if bits else -1


def leading_signs(value: int, width: int) -> int:
    return leading_zeros(~value if value < 0 else value, width)


def trailing_zeros(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def field(value: int, offset: int, width: int, is_signed: bool) -> int:
    bits = value >> offset & (1 << width) - 1
    return signed(bits, width) if is_signed and width else bits


def permute_byte(data: int, selector: int) -> int:
    if selector < 8:
        return data >> 8 * selector & 255
    if selector < 12:
        return 255 * (data >> 16 * (selector - 8) + 15 & 1)
    return 0 if selector == 12 else 255


def differences(a: list[int], b: list[int], masked: bool = False) -> int:
    return sum(abs(x - y) for x, y in zip(a, b) if y or not masked)


def sliding_differences(masked: bool) -> Callable[[list[int], list[int], list[int]], list[int]]:
    return lambda a, b, c: [differences(a[n:], b, masked) + c[n] for n in range(4)]


def dot(a: list[int], b: list[int], c: int) -> int:
    return sum(x * y for x, y in zip(a, b)) + c


def truth_table(a: int, b: int, c: int, lane: Lane) -> int:
    return sum((lane.table >> ((a >> n & 1) << 2 | (b >> n & 1) << 1 | c >> n & 1) & 1) << n
               for n in range(32))


def define_for(t: str) -> None:
    """The operations that u16, i16, u32 and i32 all have."""
    binary, ternary = f"{t} {t} {t}", f"{t} {t} {t} {t}"
    define(f"add_{t} add_nc_{t}", binary, operator.add, "saturates")
    define(f"sub_{t} sub_nc_{t}", binary, operator.sub, "saturates")
    define(f"subrev_{t} subrev_nc_{t}", binary, lambda a, b: b - a, "saturates")
    define(f"min_{t}", binary, min)
    define(f"max_{t}", binary, max)
    define(f"min3_{t}", ternary, min)
    define(f"max3_{t}", ternary, max)
    define(f"med3_{t}", ternary, lambda a, b, c: sorted((a, b, c))[1])
    define(f"minmax_{t}", ternary, lambda a, b, c: max(min(a, b), c))
    define(f"maxmin_{t}", ternary, lambda a, b, c: min(max(a, b), c))
    define(f"mad_{t} mad_legacy_{t}", ternary, lambda a, b, c: a * b + c, "saturates")
    define(f"mul_lo_{t}", binary, operator.mul)
    define(f"mul_hi_{t}", binary, lambda a, b: a * b >> 32)


def define_bitwise(width: int) -> None:
    t, count = f"u{width}", f"u{min(width, 32)}"
    define(f"mov_b{width}", f"{t} {t}", lambda a: a)
    define(f"not_b{width}", f"{t} {t}", operator.invert)
    define(f"and_b{width}", f"{t} {t} {t}", operator.and_)
    define(f"or_b{width}", f"{t} {t} {t}", operator.or_)
    define(f"xor_b{width}", f"{t} {t} {t}", operator.xor)
    define(f"cndmask_b{width}", f"{t} {t} {t}",
           lambda a, b, lane: b if lane.carry else a, "carry_in")
    define(f"bitop3_b{width}", f"{t} {t} {t} {t}", truth_table)
    define(f"lshlrev_b{width}", f"{t} {count} {t}", lambda n, a: a << n % width)
    define(f"lshrrev_b{width}", f"{t} {count} {t}", lambda n, a: a >> n % width)
    define(f"ashrrev_i{width}", f"{t} {count} i{width}", lambda n, a: a >> n % width)


def define_with_sign(s: str) -> None:
    """s is i or u."""
    def low24(a: int) -> int:
        return field(a, 0, 24, s == "i")

    t = f"{s}32"
    define(f"mul_{t}_{s}24", f"{t} {t} {t}", lambda a, b: low24(a) * low24(b), "saturates")
    define(f"mul_hi_{t}_{s}24", f"{t} {t} {t}", lambda a, b: low24(a) * low24(b) >> 32)
    define(f"mad_{t}_{s}24", f"{t} {t} {t} {t}", lambda a, b, c: low24(a) * low24(b) + c,
           "saturates")
    define(f"mad_{t}_{s}16", f"{t} {s}16 {s}16 {t}", lambda a, b, c: a * b + c, "saturates")
    define(f"mad_{s}64_{t} mad_co_{s}64_{t}", f"{s}64 {t} {t} {s}64", lambda a, b, c: a * b + c,
           "carry_out saturates")
    define(f"bfe_{t}", f"{t} {t} u32 u32", lambda a, b, c: field(a, b & 31, c & 31, s == "i"))
    define(f"cvt_{t}_{s}16", f"{t} {s}16", lambda a: a)
    define(f"cvt_pk_{s}16_{t}", f"2x{s}16 {t} {t}",
           lambda a, b: [saturate(n, s + "16") for n in (a, b)])
    define(f"ashr_pk_{s}8_i32", f"2x{s}8 i32 i32 u32",
           lambda a, b, c: [saturate(n >> c % 32, s + "8") for n in (a, b)])
    for count in (2, 4, 8):
        element = f"{s}{32 // count}"
        kinds = f"{t} {count}x{element} {count}x{element} {t}"
        define(f"dot{count}_{t}_{element}", kinds, dot, "saturates")
        define(f"dot{count}c_{t}_{element}", kinds, dot, "accumulates")


for each in ("u16", "i16", "u32", "i32"):
    define_for(each)
for size in (16, 32, 64):
    define_bitwise(size)
define_with_sign("u")
define_with_sign("i")

UNARY, BINARY, TERNARY = "u32 u32", "u32 u32 u32", "u32 u32 u32 u32"
define("add_co_u32", BINARY, operator.add, "carry_out saturates")
define("sub_co_u32", BINARY, operator.sub, "carry_out saturates")
define("subrev_co_u32", BINARY, lambda a, b: b - a, "carry_out saturates")
CARRIES = "carry_in carry_out saturates"
define("addc_co_u32 add_co_ci_u32", BINARY, lambda a, b, lane: a + b + lane.carry, CARRIES)
define("subb_co_u32 sub_co_ci_u32", BINARY, lambda a, b, lane: a - b - lane.carry, CARRIES)
define("subbrev_co_u32 subrev_co_ci_u32", BINARY, lambda a, b, lane: b - a - lane.carry, CARRIES)

define("bfrev_b32", UNARY, lambda a: reverse(a, 32))
define("ffbh_u32 clz_i32_u32", UNARY, lambda a: leading_zeros(a, 32))
define("ffbh_i32 cls_i32", "u32 i32", lambda a: leading_signs(a, 32))
define("ffbl_b32 ctz_i32_b32", UNARY, trailing_zeros)
define("prng_b32", UNARY, lambda a: a << 1 ^ 197 * (a >> 31))
define("xnor_b32", BINARY, lambda a, b: ~(a ^ b))
define("bcnt_u32_b32", BINARY, lambda a, b: a.bit_count() + b)
define("mbcnt_lo_u32_b32", BINARY, lambda a, b, lane: (a & (1 << lane.index) - 1).bit_count() + b)
define("mbcnt_hi_u32_b32", BINARY,
       lambda a, b, lane: (a & (1 << lane.index) - 1 >> 32).bit_count() + b)
define("bfm_b32", BINARY, lambda a, b: (1 << a % 32) - 1 << b % 32)
define("bfi_b32", TERNARY, lambda a, b, c: a & b | ~a & c)
define("alignbit_b32", TERNARY, lambda a, b, c: (a << 32 | b) >> c % 32)
define("alignbyte_b32", TERNARY, lambda a, b, c: (a << 32 | b) >> 8 * (c % 4))
define("add3_u32", TERNARY, lambda a, b, c: a + b + c)
define("or3_b32", TERNARY, lambda a, b, c: a | b | c)
define("xor3_b32", TERNARY, lambda a, b, c: a ^ b ^ c)
define("xad_u32", TERNARY, lambda a, b, c: (a ^ b) + c)
define("and_or_b32", TERNARY, lambda a, b, c: a & b | c)
define("lshl_or_b32", TERNARY, lambda a, b, c: a << b % 32 | c)
define("lshl_add_u32", TERNARY, lambda a, b, c: (a << b % 32) + c)
define("add_lshl_u32", TERNARY, lambda a, b, c: a + b << c % 32)
define("lshl_add_u64", "u64 u64 u32 u64", lambda a, b, c: (a << (b % 8 if b % 8 <= 4 else 0)) + c)
define("perm_b32", "4xu8 u32 u32 4xu8", lambda a, b, c: [permute_byte(a << 32 | b, n) for n in c])
define("lerp_u8", "4xu8 4xu8 4xu8 4xu8",
       lambda a, b, c: [x + y + (z & 1) >> 1 for x, y, z in zip(a, b, c)])
define("sat_pk_u8_i16", "2xu8 2xi16", lambda a: [saturate(n, "u8") for n in a])

define("sad_u8", "u32 4xu8 4xu8 u32", lambda a, b, c: differences(a, b) + c, "saturates")
define("sad_hi_u8", "u32 4xu8 4xu8 u32", lambda a, b, c: (differences(a, b) << 16) + c, "saturates")
define("sad_u16", "u32 2xu16 2xu16 u32", lambda a, b, c: differences(a, b) + c, "saturates")
define("sad_u32", TERNARY, lambda a, b, c: abs(a - b) + c, "saturates")
define("msad_u8", "u32 4xu8 4xu8 u32", lambda a, b, c: differences(a, b, True) + c, "saturates")
define("qsad_pk_u16_u8", "4xu16 8xu8 4xu8 4xu16", sliding_differences(False))
define("mqsad_pk_u16_u8", "4xu16 8xu8 4xu8 4xu16", sliding_differences(True))
define("mqsad_u32_u8", "4xu32 8xu8 4xu8 4xu32", sliding_differences(True))
