"""Every MFMA, SMFMAC, WMMA and SWMMAC instruction agrees with a host reference."""

import random
import signal

import pytest

from matrix.cases import DATA_KINDS, Target, random_case
from matrix.kernels import Program, assemble, launch, mnemonics
from matrix.reference import mistakes

MI100, MI210, MI300X, MI350X = (Target(name, 64, profile) for name, profile in [
    ("gfx908", "mi100"), ("gfx90a", "mi210"), ("gfx942", "mi300x"), ("gfx950", "mi350x")])
RX7900XTX, RX9070XT = Target("gfx1100", 32, "rx7900xtx"), Target("gfx1201", 32, "rx9070xt")

# With the number of instructions in each one's manual.
TARGETS = {MI100: 20, MI210: 27, MI300X: 46, MI350X: 68,
           RX7900XTX: 6, Target("gfx1100", 64, "rx7900xtx"): 6, Target("gfx1151", 32, "strix-halo"): 6,
           RX9070XT: 22, Target("gfx1201", 64, "rx9070xt"): 22}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 8))])
@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_instructions(target, seed, tmp_path):
    names = mnemonics(target, tmp_path)
    assert len(names) == TARGETS[target]
    rng = random.Random(f"{target} {seed}")
    # WMMA's are small, and those of f8f6f4 have 25 pairs of formats.
    cases = [random_case(target, name, rng, kind) for name in names for kind in [None, *DATA_KINDS]
             for _ in range(3 if kind and ("wmma" in name or "f8f6f4" in name) else 1)]
    program = Program(target, cases, tmp_path)
    results = program.run()
    wrong = [f"{case}: {mistake}" for case, after in zip(cases, results)
             if (mistake := next(mistakes(case, after), None))]
    assert not wrong, "\n".join(wrong)

    for width in "baseline", "avx2":
        narrower = program.run(env={"KMD_VECTOR_WIDTH": width})
        assert [str(case) for case, a, b in zip(cases, results, narrower) if a != b] == []


@pytest.mark.parametrize("target, words, problem", [
    (MI300X, "0xd3c080f0, 0x04020100", "v_mfma_f32_32x32x1_2b_f32 names a register"),  # D is a[240:271]
    (MI300X, "0xd3cd0000, 0x040201ff", "v_mfma_f32_16x16x16_f16 names a register"),  # A is v[255:256]
    (MI300X, "0xd3cd0000, 0x04020004", "v_mfma_f32_16x16x16_f16 names a register"),  # A is s[4:5]
    (MI300X, "0xd3cd0000, 0x00120100", "v_mfma_f32_16x16x16_f16 names a register"),  # C is s[4:7]
    (MI300X, "0xd3c00200, 0x04020100", "v_mfma_f32_32x32x1_2b_f32 broadcasts"),  # cbsz:2
    (MI300X, "0xd3c01100, 0x04020100", "v_mfma_f32_32x32x1_2b_f32 broadcasts"),  # cbsz:1 abid:2
    (MI350X, "0xd3ad0500, 0x04020100", "v_mfma_f32_16x16x128_f8f6f4 names a format"),  # cbsz:5
    (MI350X, "0xd3ac0000, 0x00020100, 0xd3cd0000, 0x04020100", "v_mfma_ld_scale_b32 is not followed"),
    (RX7900XTX, "0xcc404000, 0x1ff20100", "v_wmma_f32_16x16x16_f16 names a register"),  # C is v[252:259]
    (RX7900XTX, "0xcc404000, 0x1c0200fa, 0xff00e400", "v_wmma_f32_16x16x16_f16 has no DPP"),
    (RX9070XT, "0xcc504000, 0x1a020100", "v_swmmac_f32_16x16x32_f16 names a register"),  # the index is 0
], ids=str)
def test_bad_encodings_are_refused(target, words, problem, tmp_path):
    kernel = assemble(target, [f".long {words}"], tmp_path)
    errors = launch(target, kernel, b"\0", status=128 + signal.SIGABRT)[1].stderr
    name, reason = problem.split(" ", 1)
    assert name in errors and reason in errors and "ILLEGAL_INSTRUCTION" in errors
