"""Buffer loads and stores that convert."""

import functools
from typing import NamedTuple

from llvm_tools import assemble
from reference.texel import X, ZERO, Texel
from targets import Target

from .access import Locate, read
from .case import Case, Steps, recipe, registers
from .components import Components, draw_selects
from .memory import Request, linear_buffer_address

LAYOUTS = ("8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10",
           "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32")
NUMBERS = ("UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT")


class BufferFormat(NamedTuple):
    text: str
    code: int
    widths: list[int]  # from the lowest bits up
    number: str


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
        wave, loads = case.wave, "load" in case.name
        form = case.rng.choice(formats(case.target))
        channels = len(form.widths)
        selects = [X + n if n < channels else ZERO for n in range(4)]
        if case.name[0] == "b":
            selects = list(draw_selects(case, channels, loads))
        self.texel = Texel(form.widths, form.number, selects, case.target.generation)
        self.data = Components(case, self.texel, 8, range(len(case.name.split("_")[-1])),
                               "d16" in case.name, "_hi" in case.name)
        size = self.texel.size
        address = linear_buffer_address(case, Request(16 if size == 12 else size, loads, False))
        self.locate: Locate = lambda lane, n: (
            None if address.locate(lane, size - 1) is None else address.locate(lane, n))
        if case.name[0] == "b":
            code = form.code
            wave.put([7], sum(select << 3 * n for n, select in enumerate(selects)), 0, 12)
            if case.target.generation == 9:  # its two fields are the other way round
                code = code % 16 << 3 | code >> 4
            wave.put([7], code, 12, 7)
        rest = address.rest.replace(" s0", " s0" + form.text * (case.name[0] == "t"))
        self.text = f"{case.name} {registers('v', 8, self.data.count)}, {address.vector}{rest}"


@recipe(r"t?buffer_load_\w*format\w+", weight=4)
def load(case: Case) -> Steps:
    wave, access = case.wave, Access(case)
    yield [access.text]
    for lane in wave.active():
        access.data.put(lane, access.texel.load(read(wave, access.locate, lane, access.texel.size)))


@recipe(r"t?buffer_store_\w*format\w+", weight=4)
def store(case: Case) -> Steps:
    wave, access = case.wave, Access(case)
    elements = {lane: access.texel.store(access.data.draw(lane)) for lane in wave.active()}
    yield [access.text]
    for lane, element in elements.items():
        for n in range(access.texel.size):
            if (at := access.locate(lane, n)) is not None:
                wave.bytes[at] = element >> 8 * n & 255
