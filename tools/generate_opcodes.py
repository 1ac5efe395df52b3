#!/usr/bin/env python3
"""Regenerates kmd/shader/isa/opcodes.inc by sweeping every opcode through LLVM's disassembler."""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

# In the order of enum isa_id.
TARGETS = {
    "gfx900": 9, "gfx906": 9, "gfx908": 9, "gfx90a": 9, "gfx942": 9, "gfx950": 9,
    "gfx1010": 10, "gfx1012": 10, "gfx1030": 10, "gfx1100": 11, "gfx1150": 11, "gfx1200": 12,
}  # fmt: skip
ALL = (9, 10, 11, 12)
S_NOP = 0xBF800000
SLOT_WORDS = 8


@dataclass(frozen=True)
class Encoding:
    """How to recognise a format in the first word, and where its opcode is."""

    format: str
    generations: tuple[int, ...]
    mask: int
    match: int
    words: int
    shift: int
    width: int
    # LLVM rejects an opcode with operands that it cannot have, so several are tried.
    operands: tuple[int, ...] = (0,)
    top_bit: int = -1  # where one more opcode bit lies apart from the rest

    def encode(self, opcode: int, operands: int) -> int:
        value = self.match | operands | opcode % (1 << self.width) << self.shift
        return value | (opcode >> self.width << self.top_bit if self.top_bit >= 0 else 0)

    def opcodes(self) -> range:
        return range(1 << self.width + (self.top_bit >= 0))


def sources(*codes: int) -> int:
    return sum(code << 32 + 9 * index for index, code in enumerate(codes))


VOP3 = (0, sources(256), sources(256, 256), sources(256, 256, 256), 126, 126 | sources(256, 256))
OP_SEL_HI = 1 << 14 | 3 << 59
VOP3P = VOP3[:4] + tuple(operands | OP_SEL_HI for operands in VOP3[:4]) + (sources(512 - 1),)
FLAT9 = tuple(saddr << 48 | glc << 16 for saddr in (0, 0x7D, 0x7F) for glc in (0, 1))
FLAT11 = tuple(saddr << 48 | glc << 14 for saddr in (0, 0x7C) for glc in (0, 1))
FLAT12 = (0, 0x7C, 0x7C | 1 << 52)
BUFFER = (0, 1 << 14, 1 << 15, 1 << 16)
IMAGE = tuple(mask << 8 | flags for mask in (0, 1, 3, 15) for flags in (0, 1 << 12, 0x9000, 0x8080))
IMAGE12 = tuple(mask << 22 | flags for mask in (1, 3, 15) for flags in (0, 0x10))

# The first match decides, so a format comes before any that it is carved out of.
ENCODINGS = [
    Encoding("SOP1", ALL, 0xFF800000, 0xBE800000, 1, 8, 8, (0, 0x80)),
    Encoding("SOPC", ALL, 0xFF800000, 0xBF000000, 1, 16, 7),
    Encoding("SOPP", ALL, 0xFF800000, 0xBF800000, 1, 16, 7),
    Encoding("SOPK", ALL, 0xF0000000, 0xB0000000, 1, 23, 5),
    Encoding("SOP2", ALL, 0xC0000000, 0x80000000, 1, 23, 7),
    Encoding("VOP1", ALL, 0xFE000000, 0x7E000000, 1, 9, 8, (0, 256)),
    Encoding("VOPC", ALL, 0xFE000000, 0x7C000000, 1, 17, 8),
    Encoding("VOP2", ALL, 0x80000000, 0x00000000, 1, 25, 6, (0, 256)),
    Encoding("SMEM", (9,), 0xFC000000, 0xC0000000, 2, 18, 8, (0, 1 << 17)),
    Encoding("SMEM", (10, 11), 0xFC000000, 0xF4000000, 2, 18, 8),
    Encoding("SMEM", (12,), 0xFC000000, 0xF4000000, 2, 13, 6),
    Encoding("VOP3P", (9,), 0xFF800000, 0xD3800000, 2, 16, 7, VOP3P),
    Encoding("VOP3P", (10, 11, 12), 0xFF000000, 0xCC000000, 2, 16, 7, VOP3P),
    Encoding("VOP3", (9,), 0xFC000000, 0xD0000000, 2, 16, 10, VOP3),
    Encoding("VOP3", (10, 11, 12), 0xFC000000, 0xD4000000, 2, 16, 10, VOP3),
    # Swept by its second half, whose opcodes include those of the first.
    Encoding("VOPD", (11, 12), 0xFC000000, 0xC8000000, 2, 17, 5, (8 << 22,)),
    Encoding("DS", (9,), 0xFC000000, 0xD8000000, 2, 17, 8, (0, 1 << 16)),
    Encoding("DS", (10, 11, 12), 0xFC000000, 0xD8000000, 2, 18, 8, (0, 1 << 17)),
    Encoding("FLAT", (9, 10), 0xFC00C000, 0xDC000000, 2, 18, 7, FLAT9),
    Encoding("SCRATCH", (9, 10), 0xFC00C000, 0xDC004000, 2, 18, 7, FLAT9),
    Encoding("GLOBAL", (9, 10), 0xFC00C000, 0xDC008000, 2, 18, 7, FLAT9),
    Encoding("FLAT", (11,), 0xFC030000, 0xDC000000, 2, 18, 7, FLAT11),
    Encoding("SCRATCH", (11,), 0xFC030000, 0xDC010000, 2, 18, 7, FLAT11),
    Encoding("GLOBAL", (11,), 0xFC030000, 0xDC020000, 2, 18, 7, FLAT11),
    Encoding("FLAT", (12,), 0xFF000000, 0xEC000000, 3, 14, 8, FLAT12),
    Encoding("SCRATCH", (12,), 0xFF000000, 0xED000000, 3, 14, 8, FLAT12),
    Encoding("GLOBAL", (12,), 0xFF000000, 0xEE000000, 3, 14, 8, FLAT12),
    Encoding("MUBUF", (9,), 0xFC000000, 0xE0000000, 2, 18, 7, BUFFER),
    Encoding("MUBUF", (10, 11), 0xFC000000, 0xE0000000, 2, 18, 8, BUFFER),
    Encoding("MUBUF", (12,), 0xFC200000, 0xC4000000, 3, 14, 7, (0, 1 << 52)),
    Encoding("MTBUF", (9, 11), 0xFC000000, 0xE8000000, 2, 15, 4),
    Encoding("MTBUF", (10,), 0xFC000000, 0xE8000000, 2, 16, 3, top_bit=53),
    Encoding("MTBUF", (12,), 0xFC200000, 0xC4200000, 3, 14, 4),
    Encoding("IMAGE", (9, 10), 0xFC000000, 0xF0000000, 2, 18, 7, IMAGE, top_bit=0),
    Encoding("IMAGE", (11,), 0xFC000000, 0xF0000000, 2, 18, 8, IMAGE),
    Encoding("IMAGE", (12,), 0xFC000000, 0xD0000000, 3, 14, 8, IMAGE12),
    Encoding("SAMPLE", (12,), 0xFC000000, 0xE4000000, 3, 14, 8, IMAGE12),
    Encoding("INTERP", (9,), 0xFC000000, 0xD4000000, 1, 16, 2),
    Encoding("INTERP", (10,), 0xFC000000, 0xC8000000, 1, 16, 2),
    Encoding("INTERP", (11, 12), 0xFF000000, 0xCD000000, 2, 16, 7, VOP3[3:4]),
    Encoding("LDSDIR", (11, 12), 0xFF000000, 0xCE000000, 1, 20, 2),
    Encoding("EXPORT", (9,), 0xFC000000, 0xC4000000, 2, 0, 0),
    Encoding("EXPORT", (10, 11, 12), 0xFC000000, 0xF8000000, 2, 0, 0),
]


def disassemble(llvm: Path, target: str, values: list[tuple[int, int]]) -> dict[int, str]:
    """The text of each (value, words) that LLVM knows, by index."""
    lines = []
    for value, words in values:
        slot = [value >> 32 * word & 0xFFFFFFFF for word in range(words)]
        lines.append(".long " + ",".join(map(str, slot + [S_NOP] * (SLOT_WORDS - words))))
    with tempfile.NamedTemporaryFile(suffix=".o") as file:
        assemble = [str(llvm / "llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}"]
        subprocess.run(
            [*assemble, "-filetype=obj", "-o", file.name],
            input="\n".join(lines), text=True, check=True,
        )  # fmt: skip
        listing = subprocess.check_output([llvm / "llvm-objdump", "-dz", file.name], text=True)
    found = re.findall(r"^\t([a-z].*?)\s*// ([0-9A-F]+):", listing, re.MULTILINE)
    slots = ((divmod(int(address, 16), 4 * SLOT_WORDS), text) for text, address in found)
    return {index: text for (index, rest), text in slots if rest == 0}


def sweep(llvm: Path, target: str) -> dict[tuple[str, int], str]:
    """The mnemonic of each (format, opcode) that target has."""
    encodings = [each for each in ENCODINGS if TARGETS[target] in each.generations]
    cases = [
        (encoding, opcode, value)
        for encoding in encodings
        for opcode in encoding.opcodes()
        for value in (encoding.encode(opcode, operands) for operands in encoding.operands)
        if encoding is next(each for each in encodings if value & each.mask == each.match)
    ]
    texts = disassemble(llvm, target, [(value, encoding.words) for encoding, _, value in cases])
    names: dict[tuple[str, int], str] = {}
    for index, text in texts.items():
        encoding, opcode, _ = cases[index]
        mnemonic = text.split("::")[-1].split()[0]
        names.setdefault((encoding.format, opcode), re.sub(r"_e(32|64)$", "", mnemonic))
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22/bin"), metavar="BIN")
    llvm: Path = parser.parse_args().llvm

    targets_of: dict[tuple[str, int, str], int] = defaultdict(int)
    for bit, target in enumerate(TARGETS):
        for (format_name, opcode), name in sweep(llvm, target).items():
            targets_of[format_name, opcode, name] |= 1 << bit

    lines = [
        "/* Generated by tools/generate_opcodes.py. Do not edit. */",
        "/* ENCODING(format, generations, mask, match, words, shift, width, top bit) */",
    ]
    for each in ENCODINGS:
        generations = sum(1 << generation for generation in each.generations)
        lines.append(
            f"ENCODING({each.format}, {generations:#06x}, {each.mask:#x}, {each.match:#x}, "
            f"{each.words}, {each.shift}, {each.width}, {each.top_bit})"
        )
    lines.append("/* OPCODE(format, opcode, a bit for each enum isa_id that has it, mnemonic) */")
    for (format_name, opcode, name), targets in sorted(targets_of.items()):
        lines.append(f"OPCODE({format_name}, {opcode}, {targets:#05x}, {name})")
    output = Path(__file__).resolve().parent.parent / "kmd/shader/isa/opcodes.inc"
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
