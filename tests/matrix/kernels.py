"""Runs cases on an emulated GPU, through the rocm7 root's assembler and HSA runtime."""

import re
from array import array
from pathlib import Path
from typing import Any

from harness import ROCM7, Result, program

from .cases import MNEMONIC, Case, Target
from .reference import Registers


def mnemonics(target: Target, directory: Path) -> list[str]:
    """The matrix instructions that LLVM knows the target to have."""
    encoding = 0xd3800000 if target.generation == 9 else 0xcc004000
    sources = 0x04020100 if target.generation == 9 else 0x1c020100
    listing = directory / "opcodes.txt"
    listing.write_text("".join(
        f"{list(((sources << 32) | encoding | opcode << 16).to_bytes(8, 'little'))}\n"
        for opcode in range(45, 128)))
    text = ROCM7.run("llvm-mc", "--disassemble", "-triple=amdgcn", f"-mcpu={target.name}",
                   listing, preload=False, status=None).stdout
    found = re.findall(r"v_\w*(?:mfma|wmma|wmmac)\w*", text)
    assert all(map(MNEMONIC.fullmatch, found)), found
    return found + [name.replace("mfma", "mfma_scale") for name in found if "f8f6f4" in name]


def case_lines(case: Case, offset: int) -> list[str]:
    """Loads the case's registers from offset, runs its instruction, and stores them back."""
    target = case.target
    wait = "s_wait_loadcnt 0" if target.generation == 12 else "s_waitcnt vmcnt(0)"
    add = "v_add_u32" if target.generation == 9 else "v_add_nc_u32"
    loads, stores = [], []
    for n, (file, number) in enumerate(case.registers):
        address = f"{add} v1, {offset + n * 4 * target.lanes}, v0"
        write, read = ("v_mov_b32",) * 2 if file == "v" else ("v_accvgpr_write_b32", "v_accvgpr_read_b32")
        loads += [address, "global_load_dword v2, v1, s[2:3]", wait, f"{write} {file}{number}, v2"]
        stores += [address, f"{read} v2, {file}{number}", "global_store_dword v1, v2, s[2:3]"]

    def activate(lanes: int) -> list[str]:
        halves = ["exec_lo", "exec_hi"][:target.lanes // 32]
        return [f"s_mov_b32 {half}, {lanes >> 32 * n & 0xffffffff}" for n, half in enumerate(halves)]

    float_mode = case.rounding * 5 | case.denormal_mode * 5 << 4
    return [*loads, f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), {float_mode}",
            f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), {case.fp16_overflow:d}",
            *activate(case.active_lanes), case.assembly(), *activate(-1), *stores]


def assemble(target: Target, lines: list[str], directory: Path) -> Path:
    """A kernel that runs the lines with its buffer in s[2:3] and four times the lane in v0."""
    wait = "s_wait_kmcnt 0" if target.generation == 12 else "s_waitcnt lgkmcnt(0)"
    unified = target.generation == 9 and target.name != "gfx908"
    settings = ["user_sgpr_kernarg_segment_ptr 1", "kernarg_size 8", "next_free_sgpr 8",
                f"next_free_vgpr {512 if unified else 256}", *["accum_offset 256"] * unified,
                *[f"wavefront_size32 {target.lanes == 32:d}"] * (target.generation > 9)]
    source, output = directory / "kernel.s", directory / "kernel.hsaco"
    source.write_text("\n".join([
        ".text", ".globl kernel", ".p2align 8", ".type kernel,@function", "kernel:",
        "s_load_dwordx2 s[2:3], s[0:1], 0", "v_lshlrev_b32 v0, 2, v0", wait, *lines, "s_endpgm",
        ".rodata", ".p2align 6", ".amdhsa_kernel kernel",
        *(f".amdhsa_{setting}" for setting in settings), ".end_amdhsa_kernel", ""]))
    ROCM7.run("clang", "--target=amdgcn-amd-amdhsa", f"-mcpu={target.name}", "-nogpulib",
            "-mcode-object-version=5", *["-mwavefrontsize64"] * (target.lanes == 64), source,
            "-o", output, preload=False)
    return output


def launch(target: Target, kernel: Path, data: bytes, **options: Any) -> tuple[bytes, Result]:
    buffer = kernel.with_name("buffer")
    buffer.write_bytes(data)
    result = ROCM7.run(program("hsa/run_kernel"), kernel, target.lanes, buffer, profile=target.profile,
                     **options)
    return buffer.read_bytes(), result


class Program:
    """One kernel that runs each of the cases."""

    def __init__(self, target: Target, cases: list[Case], directory: Path):
        self.target, self.cases, self.words = target, cases, array("I")
        lines = []
        for case in cases:
            lines += case_lines(case, 4 * len(self.words))
            for row in case.registers.values():
                self.words.extend(row)
        self.kernel = assemble(target, lines, directory)

    def run(self, **options: Any) -> list[Registers]:
        """The registers after each case."""
        words = array("I", launch(self.target, self.kernel, self.words.tobytes(), **options)[0])
        lanes = self.target.lanes
        rows = (words[start:start + lanes].tolist() for start in range(0, len(words), lanes))
        return [dict(zip(case.registers, rows)) for case in self.cases]
