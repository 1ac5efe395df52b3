"""All that one wave can see, as one block of words which a frame of code loads and saves."""

import functools
import random
from array import array
from typing import Iterator, Sequence

from executor import BASE, Gpu, HostsDiffer, LaunchFailed, words
from llvm_tools import assemble
from reference.floats import FORMATS, OCP
from reference.operation import Accept, Mode
from targets import Target

SGPRS = 24
VCC, EXEC, M0, SCC, MODE = 24, 26, 28, 29, 30  # their words, after the SGPRs'
NAMED = {VCC: "vcc_lo", VCC + 1: "vcc_hi", EXEC: "exec_lo", EXEC + 1: "exec_hi", M0: "m0"}
LDS_SIZE = 2560  # a multiple of each target's granule
MEMORY_SIZE = 8192
SCRATCH_PER_LANE = 192

CODE = 1 << 20
# Offsets in the block. In memory it straddles a multiple of 4 GiB.
BLOCK = 0x10000 - 0x1000
MEMORY, LDS = 256, 256 + MEMORY_SIZE
SCRATCH = LDS + LDS_SIZE + 256
VECTORS = SCRATCH + SCRATCH_PER_LANE * 64

NOISE = random.Random(0).randbytes(1 << 17)

Place = Sequence[int]  # the words of a value, lowest first


class Wave:
    """Starts as noise, so that any stray write shows."""

    def __init__(self, target: Target, rng: random.Random, vgprs: int) -> None:
        self.target, self.lanes, self.vgprs = target, target.lanes, vgprs
        self.mode = Mode()
        start = rng.randrange(1 << 16)
        self.bytes = bytearray(NOISE[start:start + VECTORS + vgprs * self.lanes * 4])
        self.words = memoryview(self.bytes).cast("I")
        self.tolerances: list[tuple[Place, int, int, Accept]] = []
        self.words[SCC] &= 1
        self.words[EXEC + 1] = 0
        self.all_lanes = (1 << self.lanes) - 1
        self.put(self.mask(EXEC), self.all_lanes)
        self.set_mode(self.mode)

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self.words[MODE] = mode.rounding | mode.denormals << 4

    def mask(self, sgpr: int) -> Place:
        return range(sgpr, sgpr + self.lanes // 32)

    def vgpr(self, number: int, lane: int, count: int = 1) -> Place:
        first = VECTORS // 4 + number * self.lanes + lane
        return range(first, first + count * self.lanes, self.lanes)

    def row(self, number: int) -> list[int]:
        first = self.vgpr(number, 0)[0]
        return self.words[first:first + self.lanes].tolist()

    def set_row(self, number: int, values: Sequence[int], count: int = 1) -> None:
        for n in range(count):
            first = self.vgpr(number + n, 0)[0]
            self.words[first:first + self.lanes] = array(
                "I", [value >> 32 * n & 0xFFFFFFFF for value in values])

    def get(self, place: Place) -> int:
        return join(self.words, place)

    def put(self, place: Place, bits: int, shift: int = 0, width: int = 0,
            accept: Accept | None = None) -> None:
        """Writes width bits, or all of place. Other bits are right too if accept says so."""
        width = width or 32 * len(place)
        if width < 32 * len(place):
            mask = (1 << width) - 1 << shift
            bits = self.get(place) & ~mask | bits << shift & mask
        for word in place:
            self.words[word] = bits & 0xFFFFFFFF
            bits >>= 32
        if accept:
            self.tolerances.append((place, shift, width, accept))

    def active(self) -> list[int]:
        mask = self.get(self.mask(EXEC))
        return [lane for lane in range(self.lanes) if mask >> lane & 1]

    def difference(self, found: bytes, before: bytes) -> str:
        """Where what the executor left differs from this, or nothing."""
        if found == self.bytes:
            return ""
        got, old = memoryview(found).cast("I"), memoryview(before).cast("I")
        for place, shift, width, accept in self.tolerances:
            bits, mask = join(got, place) >> shift, (1 << width) - 1
            if (bits ^ self.get(place) >> shift) & mask and accept(bits & mask):
                self.put(place, bits, shift, width)
        if found == self.bytes:
            return ""
        word = next(n for n in range(len(got)) if got[n] != self.words[n])
        lane = (word - VECTORS // 4) % self.lanes
        inputs = ([
            f"v{n}={old[self.vgpr(n, lane)[0]]:x}" for n in (0, 1, 2, 3, 4, 5, 8) if n < self.vgprs
        ] if word >= VECTORS // 4 else [])
        inputs += [f"{self.name(n)}={old[n]:x}" for n in (*range(6), *range(VCC, MODE))]
        return (f"{self.name(word)} is {got[word]:#x}, not {self.words[word]:#x}, "
                f"with mode {tuple(map(int, self.mode))} {' '.join(inputs)}")

    def settle(self) -> None:
        """From now on only the bits of a NaN may differ."""
        self.tolerances = [(place, shift, width, accept)
                           for place, shift, width, accept in self.tolerances
                           if any(form.width == width and form.is_nan(self.get(place) >> shift)
                                  for form in (*FORMATS.values(), *OCP.values()))]

    def name(self, word: int) -> str:
        if word >= VECTORS // 4:
            return "v{} of lane {}".format(*divmod(word - VECTORS // 4, self.lanes))
        for area, start in (("scratch", SCRATCH), ("LDS", LDS), ("memory", MEMORY)):
            if word * 4 >= start:
                return f"{area}[{word * 4 - start}]"
        return {**NAMED, SCC: "scc", MODE: "mode"}.get(word, f"s{word}")


def join(block: memoryview, place: Place) -> int:
    if len(place) == 1:
        return block[place[0]]
    return sum(block[word] << 32 * n for n, word in enumerate(place))


def address_of(offset: int) -> int:
    """The GPU address of an offset in the block."""
    return BASE + BLOCK + offset


@functools.cache
def frame(target: Target, vgprs: int, with_lds: bool) -> tuple[bytes, bytes]:
    """The code before and after the instructions under test. It keeps to s40 and v60 and above."""
    row = target.lanes * 4
    load, store = "global_load_dword {0}, v62, s[40:41]", "global_store_dword v62, {0}, s[40:41]"

    def at(offset: int) -> list[str]:
        return [f"v_or_b32 v62, {offset}, v63"]

    def each_lds_row(lines: list[str]) -> list[str]:
        return [line for start in range(0, LDS_SIZE * with_lds, row)
                for line in at(LDS + start) + [line.format(start) for line in lines]]

    def each_vgpr(line: str) -> list[str]:
        return [
            text for n in range(vgprs) for text in at(VECTORS + n * row) + [line.format(f"v{n}")]
        ]

    registers = {**{n: f"s{n}" for n in range(SGPRS)}, **NAMED}
    before = ["s_mov_b64 s[40:41], s[0:1]", "v_lshlrev_b32 v63, 2, v0",
              *each_lds_row([load.format("v61"), "ds_write_b32 v63, v61 offset:{}"]),
              *each_vgpr(load), *at(0), load.format("v60"),
              f"v_readlane_b32 s42, v60, {SCC}", "s_cmp_lg_u32 s42, 0"]
    if not target.has_architected_scratch:
        halves = zip(("LO", "HI"), words(address_of(SCRATCH)))
        before += [
            f"s_mov_b32 flat_scratch_{half.lower()}, {word}" if target.generation == 9 else
            f"s_setreg_imm32_b32 hwreg(HW_REG_FLAT_SCR_{half}), {word}" for half, word in halves
        ]
    after = ["s_cselect_b32 s42, 1, 0", f"v_writelane_b32 v60, s42, {SCC}",
             "s_getreg_b32 s42, hwreg(1, 0, 8)", f"v_writelane_b32 v60, s42, {MODE}"]
    for word, name in registers.items():
        before += [f"v_readlane_b32 s42, v60, {word}", f"s_mov_b32 {name}, s42"]
        after += [f"s_mov_b32 s42, {name}", f"v_writelane_b32 v60, s42, {word}"]
    after += ["s_mov_b64 exec, -1" if target.lanes == 64 else "s_mov_b32 exec_lo, -1",
              *at(0), store.format("v60"), *each_vgpr(store),
              *each_lds_row(["ds_read_b32 v61, v63 offset:{}", store.format("v61")]), "s_endpgm"]
    code = assemble(target, before + after)
    return b"".join(code[line] for line in before), b"".join(code[line] for line in after)


def run_and_compare(wave: Wave, code: bytes, with_lds: bool, models: list[Iterator[object]],
                    gpus: dict[str, Gpu]) -> str:
    """Runs code on each GPU, and the rest of the recipes on the wave. Says how they differ."""
    before, after = frame(wave.target, wave.vgprs, with_lds)
    block, mode = bytes(wave.bytes), wave.mode
    rsrc1 = 15 | wave.words[MODE] << 12 | mode.fp16_overflow << 26
    if wave.target.generation < 12:
        rsrc1 |= mode.dx10_clamp << 21 | mode.ieee << 23
    for model in models:
        next(model, None)

    for width, gpu in gpus.items():
        gpu.write(CODE - len(before), before + code + after)
        gpu.write(BLOCK, block)
        try:
            gpu.run(words(address_of(0)), entry=BASE + CODE - len(before), rsrc1=rsrc1,
                    rsrc2=2 << 1 | 1, lds_size=LDS_SIZE, workgroup_size=wave.lanes, workgroups=1,
                    scratch_waves=1, scratch_base=address_of(SCRATCH),
                    scratch_wave_size=SCRATCH_PER_LANE * wave.lanes)
            found = gpu.read(BLOCK, len(block))
        except (LaunchFailed, HostsDiffer) as error:
            return f"{width}: {error}"
        if difference := wave.difference(found, block):
            return f"{width}: {difference}"
        wave.settle()  # where there is a choice, all widths must make the same
    return ""
