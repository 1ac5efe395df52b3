"""Every MFMA, SMFMAC, WMMA and SWMMAC instruction agrees with a host reference."""

import random
import signal

import pytest

from matrix.cases import DATA_KINDS, TELLING_KINDS, Target, random_case
from matrix.kernels import Program, assemble, launch, mnemonics
from matrix.reference import mistakes, mistakes_by_rule

MI100, MI210, MI300X, MI350X = (Target(name, 64, profile) for name, profile in [
    ("gfx908", "mi100"), ("gfx90a", "mi210"), ("gfx942", "mi300x"), ("gfx950", "mi350x")])
RX7900XTX, RX9070XT = Target("gfx1100", 32, "rx7900xtx"), Target("gfx1201", 32, "rx9070xt")

# With the number of instructions in each one's manual.
TARGETS = {MI100: 20, MI210: 27, MI300X: 46, MI350X: 68,
           RX7900XTX: 6, Target("gfx1100", 64, "rx7900xtx"): 6, Target("gfx1151", 32, "strix-halo"): 6,
           RX9070XT: 22, Target("gfx1201", 64, "rx9070xt"): 22}
SEEDS = [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 8))]
EXACT = {"KMD_ARITHMETIC": "exact"}


@pytest.mark.parametrize("seed", SEEDS)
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


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_the_cards_rules(target, seed, tmp_path):
    rng = random.Random(f"{target} {seed}")
    names = [name for name in mnemonics(target, tmp_path) if "_i32_" not in name]
    if target == MI350X:  # only overflow has a rule to keep to
        cases = [random_case(target, name, rng, "cancelling") for name in names
                 if "bf16" in name or "scale" in name]
    else:
        cases = [random_case(target, name, rng, kind) for name in names for kind in TELLING_KINDS]
    program = Program(target, cases, tmp_path)
    fast, exact = program.run(), program.run(env=EXACT)
    wrong = [f"{case}: {mistake}" for case, a, b in zip(cases, fast, exact)
             if (mistake := next(mistakes_by_rule(case, a, None if target == MI350X else b), None))]
    assert not wrong, "\n".join(wrong)

    for width in "baseline", "avx2":
        narrower = program.run(env={**EXACT, "KMD_VECTOR_WIDTH": width})
        assert [str(case) for case, a, b in zip(cases, exact, narrower) if a != b] == []


@pytest.mark.parametrize("target, lines, is_known", [
    (MI350X, ["v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0",
              "v_mfma_f32_16x16x16_bf16 v[4:7], v[0:1], v[2:3], 0"], False),
    (MI300X, ["v_smfmac_f32_16x16x32_f16 v[8:11], v[0:1], v[4:7], v2"], False),
    (MI300X, ["v_dot2_f32_f16 v4, v0, v1, v2", "v_dot2c_f32_f16 v4, v0, v1"], False),
    (MI210, ["v_exp_f32 v1, v0", "v_sin_f32 v1, v0"], False),
    (MI350X, ["v_mfma_i32_16x16x32_i8 v[4:7], v[0:1], v[2:3], 0"], True),
    (MI300X, ["v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0"], True),
    (RX9070XT, ["v_dot2_f32_f16 v4, v0, v1, v2", "v_exp_f32 v1, v0"], True),
], ids=str)
def test_one_line_names_an_unknown_rule(target, lines, is_known, tmp_path):
    kernel = assemble(target, lines, tmp_path)
    assert launch(target, kernel, b"\0")[1].stderr == ""
    errors = launch(target, kernel, b"\0", env=EXACT)[1].stderr.splitlines()
    assert len(errors) == (not is_known)
    assert is_known or f"no rule is known for {lines[0].split()[0]} on {target.name}" in errors[0]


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
