"""Buffer loads and stores that convert."""

import functools
from fractions import Fraction
from typing import NamedTuple

from llvm_tools import assemble
from reference.floats import F16, F32, FORMATS, NEAREST, TOWARD_ZERO, Format, Real
from reference.operation import signed
from targets import Target

from .access import Locate, read
from .case import Case, Steps, recipe, registers
from .memory import Request, linear_buffer_address

LAYOUTS = ("8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10",
           "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32")
NUMBERS = ("UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT")


class BufferFormat(NamedTuple):
    text: str
    code: int
    widths: list[int]  # from the lowest bits up
    number: str

    def value(self, bits: int, width: int) -> int | Real:
        """An int for the integer formats."""
        if self.number == "FLOAT":
            return (FORMATS.get(f"f{width}") or Format(5, width - 5, 15)).decode(bits)
        is_signed = self.number[0] == "S"
        whole = signed(bits, width) if is_signed else bits
        if "NORM" in self.number:
            return max(Fraction(whole, (1 << width - is_signed) - 1), Fraction(-1))
        return whole if "INT" in self.number else float(whole)


@functools.cache
def formats(target: Target) -> list[BufferFormat]:
    """The codes are the assembler's. GFX9 has the formats that GFX10 does."""
    def line(target: Target, layout: str, number: str) -> str:
        name = (f"BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{number}" if target.generation == 9
                else f"BUF_FMT_{layout}_{number}")
        return f"tbuffer_load_format_x v0, off, s[4:7], s0 format:[{name}]"

    def existing(target: Target) -> dict[tuple[str, str], tuple[str, bytes]]:
        lines = {(layout, number): line(target, layout, number)
                 for layout in LAYOUTS for number in NUMBERS}
        code = assemble(target, list(lines.values()))
        return {pair: (text, code[text]) for pair, text in lines.items() if text in code}

    known, shift = existing(Target("gfx1030")), 55 if target.generation >= 12 else 19
    return [
        BufferFormat(" " + text.split()[-1],
                     int.from_bytes(code, "little") >> shift & 127,
                     [int(width) for width in reversed(layout.split("_"))], number)
        for (layout, number), (text, code) in existing(target).items() if (layout, number) in known
    ]


class Access:
    """Sets the address and the descriptor up, and writes the instruction."""

    def __init__(self, case: Case) -> None:
        self.count, self.is_half = len(case.name.split("_")[-1]), "d16" in case.name
        self.first_shift, wave = 16 * ("_hi" in case.name), case.wave
        loads = "load" in case.name
        self.form = case.rng.choice([each for each in formats(case.target)
                                     if loads or len(each.widths) <= self.count])
        self.size, components = sum(self.form.widths) // 8, len(self.form.widths)
        slot = 16 if self.size == 12 else self.size
        address = linear_buffer_address(case, Request(slot, loads, False))
        self.locate: Locate = lambda lane, n: (
            None if address.locate(lane, self.size - 1) is None else address.locate(lane, n))
        self.selects = [4 + n if n < components else 0 for n in range(4)]
        if case.name[0] == "b":
            if loads and not case.plain:
                self.selects = case.rng.choices([0, 1, *range(4, 4 + components)], k=4)
            code = self.form.code
            wave.put([7], sum(select << 3 * n for n, select in enumerate(self.selects)), 0, 12)
            if case.target.generation == 9:  # its two fields are the other way round
                code = code % 16 << 3 | code >> 4
            wave.put([7], code, 12, 7)
        data = registers("v", 8, (self.count + 1) // 2 if self.is_half else self.count)
        rest = address.rest.replace(" s0", " s0" + self.form.text * (case.name[0] == "t"))
        self.text = f"{case.name} {data}, {address.vector}{rest}"

    def components(self, bits: int) -> list[int | Real]:
        starts = (sum(self.form.widths[:n]) for n in range(4))
        return [self.form.value(bits >> start & (1 << width) - 1, width)
                for start, width in zip(starts, self.form.widths)]

    def put(self, case: Case, lane: int, n: int, value: int | Real) -> None:
        form = F16 if self.is_half else F32
        place = case.wave.vgpr(8 + (n // 2 if self.is_half else n), lane)
        bits = value if isinstance(value, int) else form.encode(
            value, TOWARD_ZERO if self.form.number == "FLOAT" else NEAREST)
        case.wave.put(place, bits, 16 * (n % 2) + self.first_shift if self.is_half else 0,
                      form.width, form.is_nan if value != value else None)


@recipe(r"t?buffer_load_\w*format\w+", weight=4)
def load(case: Case) -> Steps:
    wave, access = case.wave, Access(case)
    yield [access.text]
    one = 1 if "INT" in access.form.number else 1.0
    for lane in wave.active():
        choices = [0, one, 0, 0, *access.components(read(wave, access.locate, lane, access.size))]
        if access.is_half and case.target.has_sram_ecc:
            wave.put(wave.vgpr(8, lane, (access.count + 1) // 2), 0)
        for n in range(access.count):
            access.put(case, lane, n, choices[access.selects[n]])


@recipe(r"t?buffer_store_\w*format\w+", weight=4)
def store(case: Case) -> Steps:
    """Stores values that both the format and the registers hold exactly, or nearly for NORM."""
    wave, access = case.wave, Access(case)
    form, elements = access.form, []
    for lane in range(wave.lanes):
        element = 0
        for n, width in reversed(list(enumerate(form.widths))):
            bits = case.rng.getrandbits(width)
            fits_half = width <= 10 or width == 16 and form.number in ("UINT", "SINT", "FLOAT")
            if access.is_half and not fits_half:
                is_f32 = (form.number, width) == ("FLOAT", 32)
                bits = F32.encode(float(bits % 99)) if is_f32 else bits % 99
            value = form.value(bits, width)
            if value != value or value == -1 and form.number == "SNORM":  # these have several codes
                bits = 1
            access.put(case, lane, n, form.value(bits, width))
            element = element << width | bits
        elements.append(element)
    yield [access.text]
    for lane in wave.active():
        for n in range(access.size):
            if (at := access.locate(lane, n)) is not None:
                wave.bytes[at] = elements[lane] >> 8 * n & 255
