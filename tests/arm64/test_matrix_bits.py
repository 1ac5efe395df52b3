"""The matrix instructions give the same bits on arm64 as on x86-64, where tests/matrix checks them."""

import random
import struct

import pytest
import targets
from elf import Elf
from executor import ARM64_BUILD, BASE, Gpu, words

from matrix.cases import DATA_KINDS, TELLING_KINDS, random_case
from matrix.kernels import Program, mnemonics
from matrix.test_matrix import TARGETS

ARGUMENTS, REGISTERS = 15 << 20, 16 << 20


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_both_hosts_agree(target, tmp_path):
    assert ARM64_BUILD, "KMD_TEST_ARM64_BUILD must name the build to compare"
    rng = random.Random(str(target))
    cases = [random_case(target, name, rng, kind) for name in mnemonics(target, tmp_path)
             for kind in sorted({*DATA_KINDS, *TELLING_KINDS})]
    program = Program(target, cases, tmp_path)
    elf, registers = Elf(program.kernel.read_bytes()), program.words.tobytes()
    descriptor = next(symbol.address for symbol in elf.symbols() if symbol.name == "kernel.kd")
    entry, rsrc1, rsrc2 = struct.unpack_from("<16xq24xII", elf.image(), descriptor)
    for exact in False, True:
        gpu = Gpu(targets.Target(target.name, target.lanes), "neon", exact=exact)
        gpu.write(0, elf.image())
        gpu.write(ARGUMENTS, struct.pack("<Q", BASE + REGISTERS))
        gpu.write(REGISTERS, registers)
        gpu.run(words(BASE + ARGUMENTS), entry=BASE + descriptor + entry, rsrc1=rsrc1, rsrc2=rsrc2,
                workgroup_size=target.lanes, workgroups=1)
        assert gpu.read(REGISTERS, len(registers)) != registers  # reading compares the hosts
