"""Conversions to and from floats of 8 bits or fewer, and stochastic rounding."""

import math
import re

from reference.floats import DEFAULT_NAN, F32, Format
from reference.operation import VECTOR, Operation, format_of
from wave_state import Place

from .case import Case, Steps, dwords, flags, recipe, registers
from .vector import anything


def small_format(case: Case, element: str) -> Format:
    form = format_of(element, case.target)
    assert form
    return form


@recipe(r"v_cvt_(pk_)?f32_(fp8|bf8)", weight=3)
def widen(case: Case) -> Steps:
    wave, count, element = case.wave, 2 if "pk" in case.name else 1, case.name[-3:]
    part, dst = case.pick(*range(4 // count)), case.pick(8, 0)
    if case.target.generation == 9:
        source = f"v0 src0_sel:{'WORD' if count == 2 else 'BYTE'}_{part}" if part else "v0"
    else:
        source = f"v0.{'lh'[part]}" if count == 2 else f"v0 byte_sel:{part}" if part else "v0"
    yield [f"{case.name} {registers('v', dst, count)}, {source}"]
    operation = Operation("f32", (element,), float, frozenset())
    lane, row = case.lane(), wave.row(0)
    decode = operation.reader(element, lane)
    for index in wave.active():
        for n in range(count):
            value = decode(row[index] >> 8 * (part * count + n))
            if value != value and case.target.generation >= 12:
                value = DEFAULT_NAN
            case.store(operation, value, lane, wave.vgpr(dst + n, index))


def near_range(case: Case, number: int, form: Format) -> list[int]:
    """Fills a VGPR with f32 values, many in the format's range or halfway between its values."""
    rng = case.rng
    codes = [rng.getrandbits(form.width) for _ in range(case.wave.lanes)]
    tie = 1 + 2.0 ** -(form.fraction + 1)
    near = [F32.encode(form.decode(code) * rng.choice([1, tie, rng.uniform(0.5, 2)]))
            for code in codes]
    case.wave.set_row(number, [rng.choice(pair) for pair in zip(near, case.values("f32"))])
    return case.wave.row(number)


def narrowed(value: float, form: Format, saturates: bool, random: int | None = None) -> list[int]:
    """The codes that are right, RDNA 4's first. A random number makes the rounding stochastic."""
    if math.isinf(value) and saturates:
        value = math.copysign(1e30, value)
    if random is None or not math.isfinite(value):
        return [form.encode(value, saturate=saturates)]
    step = 2.0 ** (max(math.frexp(value)[1] - 1, 1 - form.bias) - form.fraction)
    units, rest = divmod(abs(value), step)
    dropped_bits = F32.fraction - form.fraction
    carries = [rest / step + (random >> 32 - dropped_bits) / 2**dropped_bits >= 1]
    if abs(value) < 2.0 ** (1 - form.bias):  # the manuals do not say how a denormal aligns
        carries.append(not carries[0])
    return [
        form.encode(math.copysign((units + carry) * step, value), saturate=saturates)
        for carry in carries
    ]


def put_code(case: Case, place: Place, shift: int, form: Format, codes: list[int]) -> None:
    case.wave.put(place, codes[0], shift, form.width,
                  lambda bits: bits in codes or form.is_nan(bits) and any(map(form.is_nan, codes)))


def put_narrowed(case: Case, index: int, shift: int, bits: int, random: int | None = None) -> None:
    """Of f32 bits. Only RDNA 4 has been measured, and it leaves nothing open."""
    mode, place = case.wave.mode, case.wave.vgpr(8, index)
    form = small_format(case, case.name[9:12])
    value = F32.decode(bits if mode.keeps_input("f32") else F32.flush(bits))
    if case.target.generation < 12:
        put_code(case, place, shift, form, narrowed(value, form, mode.fp16_overflow, random))
    elif value != value:
        case.wave.put(place, form.sign | form.nan, shift, form.width)
    else:
        code = narrowed(value, form, mode.fp16_overflow and math.isfinite(value), random)[0]
        case.wave.put(place, code, shift, form.width)


@recipe(r"v_cvt_(pk|sr)_(fp8|bf8)_f32", weight=4)
def narrow(case: Case) -> Steps:
    wave, form, is_pair = case.wave, small_format(case, case.name[9:12]), "pk" in case.name
    wave.set_mode(wave.mode._replace(fp16_overflow=case.chance(0.4), denormals=case.pick(15, 12),
                                     rounding=case.pick(0, 5, 10, 15)))
    first, second = near_range(case, 0, form), near_range(case, 2, form) if is_pair else wave.row(2)
    part = case.pick(*range(2 if is_pair else 4))
    if case.target.generation == 9:
        operands = "v8, v0, v2" + flags("op_sel",
                                        [0, 0, part] if is_pair else [0, 0, part & 1, part >> 1])
    else:
        operands = f"v8.{'lh'[part]}, v0, v2" if is_pair else f"v8, v0, v2 byte_sel:{part}"
    yield [f"{case.name} {operands}"]
    for index in wave.active():
        if is_pair:
            for n, row in enumerate((first, second)):
                put_narrowed(case, index, 16 * part + 8 * n, row[index])
        else:
            put_narrowed(case, index, 8 * part, first[index], second[index])


@recipe(r"v_cvt_sr_b?f16_f32", weight=3)
def round_to_16_bits(case: Case) -> Steps:
    wave, form, high = case.wave, small_format(case, case.name.split("_")[3]), case.pick(0, 1)
    row = near_range(case, 0, form)
    yield [f"{case.name} v8, v0, v2" + flags("op_sel", [0, 0, high])]
    for index in wave.active():
        put_code(case, wave.vgpr(8, index), 16 * high, form,
                 narrowed(F32.decode(row[index]), form, False, wave.row(2)[index]))


SCALED = re.compile(r"v_cvt_scalef32_(sr_)?(pk_|pk32_|2xpk16_)?([bfp]+\d+)_([bfp]+\d+)")
WIDE, SMALL, SCALE, RANDOM = 0, 32, 40, 41  # VGPRs


def scaled_parts(case: Case) -> tuple[bool, int, str, str]:
    """Whether it is stochastic, how many values it converts, and the types to and from."""
    match = SCALED.fullmatch(case.name)
    assert match
    return bool(match[1]), {None: 1, "pk_": 2}.get(match[2], 32), match[3], match[4]


def draw_scales(case: Case) -> list[float]:
    """Only the exponent counts."""
    rng = case.rng
    exponents = rng.choices([0, 1, 254, 255, *[127] * 5, *range(120, 135)], k=case.wave.lanes)
    case.wave.set_row(SCALE,
                      [rng.getrandbits(32) & 0x807FFFFF | exponent << 23 for exponent in exponents])
    return [math.nan if exponent == 255 else 2.0 ** (exponent - 127) for exponent in exponents]


@recipe(r"v_cvt_scalef32_(pk_|pk32_)?b?f(16|32)_\w+", vgprs=42)
def widen_with_scale(case: Case) -> Steps:
    wave, (_, count, wide, small) = case.wave, scaled_parts(case)
    form, scales = small_format(case, small), draw_scales(case)
    size = count * form.width
    part = case.pick(*range(max(32 // size, 1)))
    high = case.pick(0, 1) * (count == 1 and wide == "f16")
    yield [f"{case.name} {registers('v', WIDE, dwords(f'{count}x{wide}'))}, "
           f"{registers('v', SMALL, (size + 31) // 32)}, v{SCALE}"
           + flags("op_sel", [part & 1, part >> 1, high]) * (count < 32)]
    operation, lane = Operation(f"{count}x{wide}", (), float, frozenset()), case.lane()
    for index in wave.active():
        bits = wave.get(wave.vgpr(SMALL, index, 6)) >> size * part
        values = [
            form.decode(bits >> form.width * n & 2 * form.sign - 1) * scales[index]
            for n in range(count)
        ]
        case.store(operation, values if count > 1 else values[0], lane,
                   wave.vgpr(WIDE, index, dwords(operation.result)), 16 * high)


@recipe(r"v_cvt_scalef32_\w+_b?f(16|32)", vgprs=42)
def narrow_with_scale(case: Case) -> Steps:
    wave, (is_stochastic, count, small, wide) = case.wave, scaled_parts(case)
    form, source, scales = small_format(case, small), small_format(case, wide), draw_scales(case)
    wave.set_mode(wave.mode._replace(fp16_overflow=case.chance(0.4)))
    size, length = count * form.width, dwords(f"{count}x{wide}")
    for n in range(length):
        if wide == "f32":
            near_range(case, WIDE + n, form)
        else:
            case.vgpr(WIDE + n, f"2x{wide}")
    in_two = "2xpk16" in case.name or (wide, count, is_stochastic) == ("f32", 2, False)
    sources = [
        registers("v", WIDE + first, length // (1 + in_two))
        for first in [0, length // 2][:1 + in_two]
    ]
    sources += [f"v{RANDOM}"] * is_stochastic + [f"v{SCALE}"]
    part = case.pick(*range(max(32 // size, 1)))
    selects = {8: [0, 0, part & 1, part >> 1], 16: [0] * len(sources) + [part]}.get(size)
    yield [f"{case.name} {registers('v', SMALL, (size + 31) // 32)}, {', '.join(sources)}"
           + (flags("op_sel", selects) if selects else "")]
    for index in wave.active():
        bits, random = wave.get(wave.vgpr(WIDE, index, length)), wave.row(RANDOM)[index]
        place = wave.vgpr(SMALL, index, (size + 31) // 32)
        for n in range(count):
            element = n // 2 + n % 2 * 16 if "2xpk16" in case.name else n
            code = bits >> source.width * element & 2 * source.sign - 1
            value = source.decode(code) / scales[index]
            shift = size * part + form.width * n
            if value != value and form.width < 8:  # the manual does not say
                wave.put(place, 0, shift, form.width, anything)
            else:
                codes = narrowed(value, form, form.width < 8 or wave.mode.fp16_overflow,
                                 random if is_stochastic else None)
                put_code(case, place, shift, form, codes)
            random = VECTOR["prng_b32"].function(random) & 0xFFFFFFFF
