"""Single results that were measured on cards, which hold the executor and not just its reference.

They are from the tests of rocjitsu, in ROCm/rocm-systems, which captured them on a Radeon PRO W7900
(gfx1100) and a Radeon RX 9070 XT (gfx1201). There is one for each rule that a manual lacks or denies.
"""

import random

import pytest
from executor import WAYS, Gpu, host_ways
from llvm_tools import assemble
from reference.operation import Mode
from targets import Target
from wave_state import VCC, Wave, run_and_compare

RDNA3, RDNA4 = Target("gfx1100", 32), Target("gfx1201", 32)
IEEE, OVERFLOW, VCC_SET = 0x200, 1 << 23, 1 << 32  # the first two as in MODE
ONE, HALF_ONE = 0x3F800000, 0x3C00
F32, F16, F64 = "v6, v0, v2", "v6.l, v0.l, v2.l", "v[6:7], v[0:1], v[2:3]"
F32_3, F16_3, F64_3 = F32 + ", v4", F16 + ", v4.l", F64 + ", v[4:5]"

# The instruction, MODE, the sources, and the results on RDNA 3 and 4. None was not measured.
MEASUREMENTS: dict[str, list] = {
    "omod": [
        (f"v_fma_f32 {F32_3} div:2", 0, (0x80800000, ONE, 0), 0x80000000, 0x80000000),
        (f"v_fma_f32 {F32_3} div:2", 0x30, (0x80800000, ONE, 0), 0x80800000, 0x80000000),
        (f"v_add_f32_e64 {F32} div:2", 0x10, (0x807FFFFF, 0x80800000), 0x80000000, 0x80000000),
        (f"v_fma_f16 {F16_3} div:2", 0, (HALF_ONE, 0x7BFF, 0x7BFF), 0x7C00, 0x7C00),
        (f"v_fma_f16 {F16_3} div:2", OVERFLOW, (HALF_ONE, 0x7BFF, 0x7BFF), 0x77FF, 0x77FF),
        (f"v_fma_f16 {F16_3} mul:4", 0, (0x0400, 0xB800, 0), 0, 0),
        (f"v_fma_f16 {F16_3} div:2", 0x40, (1, 0x3400, 0x8400), 0x8000, 0x8000),
        (f"v_fma_f16 {F16_3} div:2", 0x4C, (1, 0x3400, 0x8400), 0, 0),
        (f"v_fma_dx9_zero_f32 {F32_3} mul:2", 0x30, (ONE, ONE, ONE), 0x40800000, 0x40800000),
        ("v_cos_f32_e64 v6, v0 mul:2", 0xF0, (0,), 0x40000000, 0x40000000),
        ("v_rcp_f16_e64 v6.l, v0.l mul:4", 0xFF, (0x0400,), None, 0x7C00),
        ("v_trunc_f16_e64 v6.l, v0.l mul:4", 0xFF, (0x7BFF,), None, 0x7BFF),
        ("v_exp_f16_e64 v6.l, v0.l div:2", OVERFLOW | 0xF0, (0x4C00,), 0x7BFF, 0x77FF),
        (f"v_fma_f64 {F64_3} div:2", 0xF0, (0x8018 << 48, 0x3FF0 << 48, 0), None, 1 << 63),
    ],
    "underflow": [
        (f"v_mul_f32 {F32}", 0, (0x00800000, 0x3F7FFFFF), 0, 0),
        (f"v_mul_f32 {F32}", 0x20, (0x00800000, 0x3F7FFFFF), 0x00800000, 0x00800000),
        (f"v_mul_f16 {F16}", 0x30, (0x3BFF, 0x8400), None, 0x8000),
        (f"v_mul_f16 {F16}", 0x30, (0x3BFE, 0x0401), None, 0x0400),
        (f"v_mul_f64 {F64}", 0x30, (0x3FEFFFFFFFFFFFFF, 1 << 52), None, 0),
        (f"v_mul_f64 {F64}", 0x30, (0x3FEFFFFFFFFFFFFE, 1 << 52 | 1), None, 1 << 52),
        (f"v_fma_dx9_zero_f32 {F32_3}", 0x30, (0x80800000, 0x33800000, 0x00800000), 0, 0),
        (f"v_fma_dx9_zero_f32 {F32_3}", 0x30, (0x80800000, 0x33000000, 0x00800000),
         0x00800000, 0x00800000),
    ],
    "nan": [
        (f"v_add_f32 {F32}", 0, (0x7F801ABC, 0xFFC00222), 0x7F801ABC, 0x7FC01ABC),
        (f"v_mul_f32 {F32}", IEEE, (0x7F801ABC, 0xFFC00222), 0x7FC01ABC, 0x7FC01ABC),
        (f"v_fma_f16 {F16_3}", 0, (HALF_ONE, 0xFC12, 0x7E01), 0xFC12, 0xFE12),
        (f"v_fma_f16 {F16_3}", 0, (0, 0x7C00, 0x7E01), 0xFE00, 0xFE00),
        (f"v_fma_f64 {F64_3}", 0xF0, (0, 0x7FF0 << 48, 0x7FF4 << 48 | 1), None, 0xFFF8 << 48),
        ("v_rcp_f32 v6, v0", 0, (0x7F800001,), 0x7F800001, 0x7FC00001),
        ("v_log_f16_e64 v6.l, v0.l clamp", 0x30, (0xBC00,), 0xFE00, 0),
        ("v_fract_f32 v6, v0", 0xF0, (0x7F800000,), None, 0xFFC00000),
        (f"v_max_f16 {F16}", IEEE | 0xF0, (0x7FC1, 0xFC02), 0xFE02, 0x7FC1),
        (f"v_min_f16 {F16}", 0xF0, (0x7C01, 0xFF80), 0x7C01, 0x7E01),
        (f"v_maximum_f32 {F32}", 0xF0, (0xFFC00000, 0x7F800001), None, 0xFFC00000),
        (f"v_fma_mix_f32 {F32_3}", 0, (0x7F800012, ONE, ONE), 0x7F800012, 0x7FC00012),
    ],
    "conversions": [
        (f"v_fma_mixlo_f16 {F32_3}", 0xF8, (0x3B333333, 0x42B90000, 0), 0x340B, 0x340B),
        (f"v_fma_mixlo_f16 {F32_3}", 0, (0, 0x7F800000, 0x7FE9A000), 0xFE00, 0xFE00),
        ("v_cvt_floor_i32_f32 v6, v0", 0xF0, (0xFFC00000,), 0x80000000, 0x80000000),
        ("v_cvt_pk_u8_f32 v6, v0, 0, 0", 0xF2, (0x3FC00000,), 1, 1),
        ("v_pack_b32_f16 v6, v0.l, v2.l", 0xF0, (0x7C01, 0xFC00), None, 0xFC007E01),
        ("v_cvt_f32_fp8 v6, v0", 0xF0, (0x7F,), None, 0xFFC00000),
        ("v_cvt_pk_bf8_f32 v6.l, v0, v2", OVERFLOW | 0xF0, (0xFF800000, 0x7FC00000), None, 0xFEFC),
        ("v_cvt_sr_fp8_f32 v6, v0, v2", 0xF0, (0x384B85FD, 0xFFFFFFFF), None, 1),
        ("v_rsq_f16 v6.l, v0.l", OVERFLOW | 0xC0, (0x8000,), 0xFBFF, 0xFBFF),
    ],
    "division": [
        (f"v_div_fmas_f32 {F32_3}", 0xCA, (0x807FFFFF, 1, 0x807FFFFF), None, 0x80000000),
        (f"v_div_fmas_f32 {F32_3}", 0xFA, (0x807FFFFF, 1, 0x807FFFFF), None, 0x80800000),
        (f"v_div_fmas_f32 {F32_3} mul:2", VCC_SET | 0xF0, (0x3F8983E4, 0x206E4950, 1), None, 0),
        (f"v_div_fixup_f16 {F16_3}", 0xF5, (0x7C00, 0xBC00, HALF_ONE), None, 0xFBFF),
        (f"v_div_fixup_f16 {F16_3}", OVERFLOW | 0xF0, (HALF_ONE, 0, HALF_ONE), None, 0x7C00),
        (f"v_div_fixup_f16 {F16_3}", 0x30, (HALF_ONE, 1, 1), None, 0xFE00),
    ],
}


def failures(target, measurements):
    """Machine code gives every NaN's bits only under exact arithmetic, and steps always."""
    gpus = {way: Gpu(target, way, exact=WAYS[way][1]) for way in host_ways()}
    code = assemble(target, [line for line, *_ in measurements])
    for line, mode, sources, result in measurements:
        wave = Wave(target, random.Random(0), 8)
        wave.set_mode(Mode(rounding=mode & 15, denormals=mode >> 4 & 15,
                           dx10_clamp=bool(mode & 0x100), ieee=bool(mode & IEEE),
                           fp16_overflow=bool(mode & OVERFLOW)))
        wave.put(wave.mask(VCC), wave.all_lanes if mode & VCC_SET else 0)
        for n, value in enumerate([*sources, 0, 0, 0][:4]):
            wave.set_row(2 * n, [value] * wave.lanes, 2)

        def write_result(wave=wave, result=result):
            wave.set_row(6, [result] * wave.lanes, 2)
            yield

        if failure := run_and_compare(wave, code[line], False, [write_result()], gpus):
            yield f"{line}: {failure}"


@pytest.mark.parametrize("kind", MEASUREMENTS)
@pytest.mark.parametrize("target", [RDNA3, RDNA4], ids=str)
def test_measured_results(target, kind):
    column = [RDNA3, RDNA4].index(target)
    measured = [(line, mode, sources, results[column])
                for line, mode, sources, *results in MEASUREMENTS[kind]
                if results[column] is not None]
    assert not list(failures(target, measured))


def test_the_old_row_broadcast_reads_the_first_lane_of_its_row():
    """As in tinygrad's hardware tests. LLVM has no name for this control on RDNA."""
    target, line = Target("gfx1100", 64), "v_mov_b32_dpp v6, v0 row_mirror"
    mirroring = int.from_bytes(assemble(target, [line])[line], "little")
    code = (mirroring + (0x142 - 0x140 << 40)).to_bytes(8, "little")
    wave = Wave(target, random.Random(0), 8)
    wave.set_row(0, list(range(64)))

    def write_result():
        wave.set_row(6, [lane & ~15 for lane in range(64)])
        yield

    gpus = {way: Gpu(target, way) for way in host_ways()}
    assert run_and_compare(wave, code, False, [write_result()], gpus) == ""
