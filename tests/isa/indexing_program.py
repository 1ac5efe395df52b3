"""Random assembly programs of the kind that machine code speculates on.

They work out indices from work-item ids, branch and loop on them, and use them as addresses. Each
wave writes only its own part of memory and LDS, so a program has one result in any order of waves.
"""

import random
from dataclasses import dataclass

from llvm_tools import assemble
from targets import Target

INPUT_SIZE = 1 << 16
WAVE_MEMORY = 1 << 13  # of which the second half takes the wave's last registers
WAVE_LDS = 1 << 11
ARGUMENTS = 8

INDICES = range(1, 9)  # VGPRs that stay affine for as long as they can
DATA = range(10, 20)
ADDRESS, LDS_BASE, COUNTERS = 20, 22, 23
UNIFORMS = range(12, 20)
# s[0:1] is the input and s[2:3] the output. s4 and s5 have a workgroup's sizes, and s6 its id.
WAVE_OUTPUT, DESCRIPTOR, CONSTANT, FLAGS, SAVED = "s[8:9]", "s[20:23]", "s24", 26, 32

CONSTANTS = [0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 18, 31, 32, 33, 63, 64, 100, 255, 256, 0x3FF, 0xFFFF,
             0xFFFFFFF0, 0xFFFFFFC0, 0xFFFFFFFF, 0x7FFFFFE0, 0x80000000, 0x3FFFFFD0]
LOADS = {"ubyte": 1, "sbyte": 1, "ushort": 2, "sshort": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12,
         "dwordx4": 16}
STORES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}


@dataclass
class Jump:
    mnemonic: str
    label: int


class Writer:
    """Its lines are text, jumps, and the numbers of labels."""

    def __init__(self, target: Target, rng: random.Random) -> None:
        self.target, self.rng = target, rng
        self.lines: list[str | Jump | int] = []
        self.labels = 0
        wide, recent = target.lanes == 64, target.generation >= 10
        self.bits, self.vcc = ("b64", "vcc") if wide else ("b32", "vcc_lo")
        self.exec = "exec" if wide else "exec_lo"
        self.add, self.sub = ("v_add_nc_u32", "v_sub_nc_u32") if recent else ("v_add_u32", "v_sub_u32")
        self.add_carry = "v_add_co_ci_u32" if recent else "v_addc_co_u32"

    def emit(self, *lines: str | Jump | int) -> None:
        self.lines += lines

    def label(self) -> int:
        self.labels += 1
        return self.labels

    def mask(self, sgpr: int) -> str:
        return f"s[{sgpr}:{sgpr + 1}]" if self.target.lanes == 64 else f"s{sgpr}"

    def index(self) -> str:
        return f"v{self.rng.choice(INDICES)}"

    def any_row(self) -> str:
        return self.index() if self.rng.random() < 0.5 else f"v{self.rng.choice(DATA)}"

    def rows(self, size: int) -> str:
        first, count = self.rng.choice(DATA[:-3:2]), (size + 3) // 4
        return f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"

    def uniform(self) -> str:
        if self.rng.random() < 0.35:
            return f"s{self.rng.choice(UNIFORMS)}"
        self.emit(f"s_mov_b32 {CONSTANT}, {self.rng.choice(CONSTANTS):#x}")
        return CONSTANT

    def operand(self) -> str:
        return self.uniform() if self.rng.random() < 0.7 else self.index()

    def compare(self, to: str) -> None:
        test = self.rng.choice(["lt", "le", "gt", "ge", "eq", "ne"])
        row = self.index() if self.rng.random() < 0.85 else self.any_row()
        self.emit(f"v_cmp_{test}_{self.rng.choice('iu')}32_e64 {to}, {self.operand()}, {row}")

    def index_arithmetic(self) -> None:
        rng, to, row = self.rng, self.index(), self.index()
        count, width = rng.choice([1, 2, 3, 4, 5, 6, 10, 16, 27, 30, 31]), rng.choice([1, 2, 4, 10, 16])
        kind = rng.randrange(12)
        if kind < 4:
            name = rng.choice([self.add, self.add, self.sub, "v_and_b32", "v_and_b32", "v_or_b32", "v_xor_b32",
                               "v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mul_u32_u24", "v_min_i32",
                               "v_max_u32", "v_lshlrev_b32", "v_lshrrev_b32"])
            self.emit(f"{name} {to}, {self.operand()}, {row}")
        elif kind < 6:
            self.emit(f"v_{rng.choice(['lshlrev_b32', 'lshrrev_b32', 'ashrrev_i32'])} {to}, {count}, {row}")
        elif kind == 6:
            self.emit(f"v_bfe_{rng.choice('iu')}32 {to}, {row}, {rng.choice([0, count])}, {width}")
        elif kind == 7:
            self.compare(self.vcc)
            self.emit(f"v_cndmask_b32 {to}, {row}, {self.index()}, {self.vcc}")
        elif kind == 8:
            self.emit(f"v_add_co_u32 {to}, {self.vcc}, {self.operand()}, {row}",
                      f"{self.add_carry} {self.index()}, {self.vcc}, 0, {self.index()}, {self.vcc}")
        elif kind == 9:
            self.emit(f"v_mbcnt_lo_u32_b32 {to}, -1, 0", f"v_mbcnt_hi_u32_b32 {to}, -1, {to}")
        elif kind == 10:
            self.emit(f"v_mov_b32 {to}, {self.uniform()}")
        else:
            self.emit(f"{self.add} {to}, s{rng.choice(UNIFORMS)}, v0")

    def data_arithmetic(self) -> None:
        name = self.rng.choice([self.add, "v_xor_b32", "v_mul_u32_u24", self.sub])
        to = f"v{self.rng.choice(DATA)}" if self.rng.random() < 0.9 else self.index()
        if self.rng.random() < 0.15:
            self.emit(f"v_perm_b32 {to}, {self.any_row()}, {self.any_row()}, {self.uniform()}")
        else:
            self.emit(f"{name} {to}, {self.any_row()}, {self.any_row()}")

    def scalar_arithmetic(self) -> None:
        name = self.rng.choice(["add_u32", "addc_u32", "mul_i32", "and_b32", "lshl_b32", "bfe_u32", "min_i32"])
        self.emit(f"s_{name} s{self.rng.choice(UNIFORMS)}, s{self.rng.choice(UNIFORMS)}, {self.uniform()}")

    def cross_lane(self) -> None:
        rng, to, row = self.rng, self.any_row(), self.any_row()
        control = rng.choice(["row_shr:1", "row_shl:3", "row_mirror", "quad_perm:[1,0,3,2]", "row_ror:8"])
        self.emit(rng.choice([
            f"v_mov_b32_dpp {to}, {row} {control} row_mask:{rng.choice([15, 5])} bank_mask:15"
            + rng.choice(["", " bound_ctrl:1"]),
            f"ds_bpermute_b32 {to}, {self.index()}, {row}",
            f"v_readfirstlane_b32 s{rng.choice(UNIFORMS)}, {row}",
            f"v_readlane_b32 s{rng.choice(UNIFORMS)}, {row}, {rng.choice([f's{rng.choice(UNIFORMS)}', 17])}",
            f"v_writelane_b32 {to}, s{rng.choice(UNIFORMS)}, {rng.randrange(self.target.lanes)}",
        ]))

    def offset_in(self, limit: int, size: int, aligned: bool) -> None:
        """Leaves an offset below limit in ADDRESS. Aligned items overlap wholly or not at all."""
        stride = 16 if size == 12 else size
        stride = stride * self.rng.choice([1, 1, 1, 2]) if aligned else self.rng.choice([size, size, size, 1, 2, 18, 36])
        row = self.index() if self.rng.random() < 0.9 else self.any_row()
        self.emit(f"v_and_b32 v{ADDRESS}, {(1 << (limit // stride).bit_length() - 1) - 1}, {row}",
                  f"v_mul_u32_u24 v{ADDRESS}, {stride}, v{ADDRESS}")

    def global_access(self) -> None:
        rng = self.rng
        stores = rng.random() < 0.4
        name, size = rng.choice(list((STORES if stores else LOADS).items()))
        own = stores or rng.random() < 0.3
        self.offset_in(WAVE_MEMORY // 4 if own else INPUT_SIZE // 2, size, stores)
        base, address, rows = WAVE_OUTPUT if own else "s[0:1]", f"v{ADDRESS}", self.rows(size)
        offset = f"offset:{rng.choice([0, 16, 1024] if stores else [0, 2, 16, 1024])}"
        if rng.random() < 0.5:
            low = 8 if own else 0
            self.emit(f"v_mov_b32 v{ADDRESS + 1}, s{low + 1}", f"v_add_co_u32 {address}, {self.vcc}, s{low}, {address}",
                      f"{self.add_carry} v{ADDRESS + 1}, {self.vcc}, 0, v{ADDRESS + 1}, {self.vcc}")
            base, address = "off", f"v[{ADDRESS}:{ADDRESS + 1}]"
        elif not own and rng.random() < 0.4:
            self.emit(f"buffer_load_{name} {rows}, {address}, {DESCRIPTOR}, s7 offen {offset}")
            return
        self.emit(f"global_store_{name} {address}, {rows}, {base} {offset}" if stores else
                  f"global_load_{name} {rows}, {address}, {base} {offset}")

    def lds_access(self) -> None:
        stores, size = self.rng.random() < 0.5, self.rng.choice([1, 2, 4, 4, 8, 12, 16])
        self.offset_in(WAVE_LDS // 2, size, True)
        kind, offset = "u" if size < 4 and not stores else "b", self.rng.choice([0, 16, 512])
        self.emit(f"{self.add} v{ADDRESS}, v{LDS_BASE}, v{ADDRESS}",
                  f"ds_write_{kind}{8 * size} v{ADDRESS}, {self.rows(size)} offset:{offset}" if stores else
                  f"ds_read_{kind}{8 * size} {self.rows(size)}, v{ADDRESS} offset:{offset}")

    def divergent_if(self, depth: int) -> None:
        saved, otherwise, end = self.mask(SAVED + 2 * depth), self.label(), self.label()
        self.compare(self.mask(FLAGS))
        self.emit(f"s_and_saveexec_{self.bits} {saved}, {self.mask(FLAGS)}")
        if self.rng.random() < 0.6:
            self.emit(Jump("s_cbranch_execz", otherwise))
        self.statements(depth + 1)
        self.emit(otherwise)
        if self.rng.random() < 0.4:
            self.emit(f"s_andn2_{self.bits} {self.exec}, {saved}, {self.exec}", Jump("s_cbranch_execz", end))
            self.statements(depth + 1)
        self.emit(end, f"s_or_{self.bits} {self.exec}, {self.exec}, {saved}")

    def uniform_if(self, depth: int) -> None:
        end = self.label()
        self.emit(f"s_bitcmp1_b32 s{self.rng.choice(UNIFORMS)}, {self.rng.randrange(3)}", Jump("s_cbranch_scc1", end))
        self.statements(depth + 1)
        self.emit(end)

    def loop(self, depth: int) -> None:
        saved, counter, top = self.mask(SAVED + 2 * depth), f"v{COUNTERS + depth}", self.label()
        self.emit(f"v_and_b32 {counter}, 127, {self.index()}", f"s_mov_{self.bits} {saved}, {self.exec}", top)
        self.statements(depth + 1)
        self.emit(f"{self.add} {counter}, 64, {counter}", f"v_cmp_gt_u32 {self.vcc}, {self.rng.choice([192, 200])}, {counter}",
                  f"s_and_{self.bits} {self.exec}, {self.exec}, {self.vcc}", Jump("s_cbranch_execnz", top),
                  f"s_mov_{self.bits} {self.exec}, {saved}")

    def statements(self, depth: int) -> None:
        simple = [self.index_arithmetic] * 7 + [self.data_arithmetic] * 3 + [self.global_access] * 4 + [
            self.lds_access, self.lds_access, self.scalar_arithmetic, self.cross_lane]
        for _ in range(self.rng.randrange(1, 8) if depth else self.rng.randrange(5, 40)):
            if depth < 2 and self.rng.random() < 0.12:
                self.rng.choice([self.divergent_if, self.divergent_if, self.uniform_if, self.loop])(depth)
            elif depth == 0 and self.rng.random() < 0.04:
                self.emit(*(["s_barrier_signal -1", "s_barrier_wait -1"] if self.target.generation >= 12 else ["s_barrier"]))
            else:
                self.rng.choice(simple)()

    def prologue(self) -> None:
        """Gives every register a value, and clears the wave's LDS."""
        lanes = self.target.lanes
        if self.target.generation >= 12:
            self.emit("s_mov_b32 s6, ttmp9")
        if self.target.generation < 11 and self.target.name not in ("gfx90a", "gfx942"):
            self.emit("v_lshl_or_b32 v0, v1, 10, v0")
        self.emit("v_bfe_u32 v2, v0, 10, 10", "v_and_b32 v1, 0x3ff, v0", "v_mad_u32_u24 v3, v2, s4, v1",
                  "v_readfirstlane_b32 s10, v3", f"s_lshr_b32 s10, s10, {lanes.bit_length() - 1}",
                  f"s_mul_i32 s11, s10, {WAVE_LDS}", f"v_mov_b32 v{LDS_BASE}, s11",
                  "s_mul_i32 s11, s6, s5", "s_add_u32 s10, s10, s11", f"s_mul_i32 s10, s10, {WAVE_MEMORY}",
                  "s_add_u32 s8, s2, s10", "s_addc_u32 s9, s3, 0", "s_load_dwordx8 s[12:19], s[0:1], 0",
                  "s_mov_b32 s12, s6", "s_and_b32 s7, s13, 0xfc", "s_mov_b64 s[20:21], s[0:1]",
                  f"s_mov_b32 s22, {self.rng.choice([INPUT_SIZE, 700])}", "s_mov_b32 s23, 0x31027fac",
                  "s_mul_i32 s11, s6, s4", f"{self.add} v0, s11, v1", f"s_mov_{self.bits} {self.mask(FLAGS)}, {self.exec}",
                  f"s_mov_{self.bits} {self.exec}, -1", f"v_mbcnt_lo_u32_b32 v{ADDRESS}, -1, 0",
                  f"v_mbcnt_hi_u32_b32 v{ADDRESS}, -1, v{ADDRESS}", f"v_mov_b32 v{ADDRESS + 1}, 0",
                  *(f"v_mov_b32 v{row}, {self.rng.choice([f'v{ADDRESS}', 0])}" for row in (*INDICES[3:], *DATA)),
                  f"s_not_{self.bits} {self.exec}, {self.mask(FLAGS)}",
                  *(f"v_mov_b32 v{row}, 0" for row in range(4)), f"v_mov_b32 v{LDS_BASE}, 0",
                  f"s_mov_{self.bits} {self.exec}, {self.mask(FLAGS)}", f"v_readfirstlane_b32 s11, v{LDS_BASE}",
                  f"s_mov_{self.bits} {self.exec}, -1", f"v_lshl_add_u32 v{ADDRESS}, v{ADDRESS}, 2, s11",
                  *(f"ds_write_b32 v{ADDRESS}, v{ADDRESS + 1} offset:{at}" for at in range(0, WAVE_LDS, 4 * lanes)),
                  f"s_mov_{self.bits} {self.exec}, {self.mask(FLAGS)}")

    def epilogue(self) -> None:
        """Only some registers are stored, so that others die early."""
        self.emit(f"v_mbcnt_lo_u32_b32 v{ADDRESS}, -1, 0", f"v_mbcnt_hi_u32_b32 v{ADDRESS}, -1, v{ADDRESS}",
                  f"v_lshl_add_u32 v{ADDRESS}, v{ADDRESS}, 2, 0", f"v_or_b32 v{ADDRESS}, {WAVE_MEMORY // 2}, v{ADDRESS}",
                  f"v_mov_b32 v0, s{self.rng.choice(UNIFORMS)}")
        for row in self.rng.sample([0, *INDICES, *DATA], self.rng.randrange(3, 16)):
            self.emit(f"global_store_dword v{ADDRESS}, v{row}, {WAVE_OUTPUT}", f"{self.add} v{ADDRESS}, 256, v{ADDRESS}")
        self.emit("s_endpgm")


def write_program(target: Target, seed: str) -> list[str | Jump | int]:
    writer = Writer(target, random.Random(seed))
    writer.prologue()
    writer.statements(0)
    writer.epilogue()
    return writer.lines


def link(target: Target, programs: list[list[str | Jump | int]]) -> list[bytes]:
    texts = [line if isinstance(line, str) else f"{line.mnemonic} 0"
             for lines in programs for line in lines if not isinstance(line, int)]
    code = assemble(target, texts)
    assert [text for text in texts if text not in code] == []
    images = []
    for lines in programs:
        image, labels, jumps = bytearray(), {}, []
        for line in lines:
            if isinstance(line, int):
                labels[line] = len(image)
            elif isinstance(line, Jump):
                jumps.append((len(image), line.label))
                image += code[f"{line.mnemonic} 0"]
            else:
                image += code[line]
        for at, label in jumps:
            image[at:at + 2] = ((labels[label] - at - 4) // 4).to_bytes(2, "little", signed=True)
        images.append(bytes(image))
    return images
