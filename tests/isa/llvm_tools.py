"""The compiler, assembler and disassembler: those of the rocm7 root, which know every target."""

import re
import subprocess
from pathlib import Path
from typing import Sequence

from harness import ROCM7
from targets import Target

HERE = Path(__file__).resolve().parent
DEFINED_C = ["-w", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno",
             f"-I{HERE}"]


def compile_for_host(source: Path) -> Path:
    output = source.with_suffix(".so")
    ROCM7.run("clang", *DEFINED_C, "-O0", "-shared", "-fPIC", source, "-lm", "-o", output,
            preload=False)
    return output


def compile_for_gpu(source: Path, target: Target, level: str) -> Path:
    output = source.with_suffix(".hsaco")
    flags = ["-mwavefrontsize64"] if target.lanes == 64 else []
    if target.generation == 11 and level == "O0":
        # Otherwise clang copies some 32-bit values with v_mov_b16.
        flags += ["-Xclang", "-target-feature", "-Xclang", "-real-true16"]
    ROCM7.run("clang", *DEFINED_C, *flags, f"-{level}", "--target=amdgcn-amd-amdhsa", "-nogpulib",
            f"-mcpu={target.name}", "-fvisibility=hidden", source, "-o", output,
            preload=False, timeout=600)
    return output


def target_options(target: Target) -> list[str]:
    true16 = ",+real-true16" if target.generation >= 11 else ""
    return [f"--mcpu={target.name}", f"--mattr=+wavefrontsize{target.lanes}{true16}"]


def run_assembler(target: Target, text: str, *options: str) -> subprocess.CompletedProcess[str]:
    command = ROCM7.command("llvm-mc", "--triple=amdgcn-amd-amdhsa", *target_options(target),
                          *options, preload=False)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def assemble(target: Target, lines: Sequence[str]) -> dict[str, bytes]:
    """The machine code of each of the instructions that the target has."""
    lines = list(dict.fromkeys(lines))
    result = run_assembler(target, "\n".join(lines) + "\n", "--show-encoding")
    refused = {int(line) for line in re.findall(r"^<stdin>:(\d+):\d+: error", result.stderr, re.M)}
    accepted = [line for number, line in enumerate(lines, 1) if number not in refused]
    encodings = re.findall(r"encoding: \[(.*)\]", result.stdout)
    assert len(encodings) == len(accepted), result.stderr[-2000:]
    return {line: bytes.fromhex(encoding.replace("0x", "").replace(",", ""))
            for line, encoding in zip(accepted, encodings)}


def disassemble(target: Target, code: Path) -> list[tuple[str, int]]:
    """The text and the size of each instruction in a file of machine code."""
    wrapped = code.with_suffix(".o")
    run_assembler(target, f'.incbin "{code}"', "--filetype=obj", "-o",
                  str(wrapped)).check_returncode()
    listing = ROCM7.run("llvm-objdump", "--disassemble", "--disassemble-zeroes",
                      *target_options(target), wrapped, preload=False, timeout=600).stdout
    return [(text.rstrip(), len(words) // 9 * 4) for text, words in
            re.findall(r"^\t([^/\n]*)// \w+:((?: [0-9A-F]{8})+)", listing, re.M)]
