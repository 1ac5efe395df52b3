/* Fused steps leave a wave as the steps that they replace do, for seeded random blocks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kmd/shader/engine.h"
#include "kmd/shader/formats.h"
#include "kmd/shader/fusion/fusion.h"
#include "kmd/shader/translate.h"

/* Floats have registers of their own, as a NaN's bits may differ. There are enough to spill. */
enum {
    BLOCKS = 2000,
    SINGLES = 32,
    DOUBLES = 56,
    BANK = 22,
    REGISTERS = 80,
    SCALARS = 12,
    LDS_SIZE = 1024,
    KEEP_DENORMALS = 0xf0
};

/*
 * The operands, destination first. v and V are one and two integer VGPRs; a and A are those or any
 * scalar; s and S are SGPRs; m is a lane mask; f and d are floats and doubles; - is none.
 */
static const struct shape {
    const char *name;
    enum format format;
    char operands[5];
} shapes[] = {
    {"v_mov_b32", FORMAT_VOP1, "va"},         {"v_add_nc_u32", FORMAT_VOP3, "vaa"},
    {"v_sub_nc_u32", FORMAT_VOP3, "vaa"},     {"v_xor_b32", FORMAT_VOP3, "vaa"},
    {"v_and_b32", FORMAT_VOP3, "vaa"},        {"v_lshlrev_b32", FORMAT_VOP3, "vaa"},
    {"v_ashrrev_i32", FORMAT_VOP3, "vaa"},    {"v_mul_lo_u32", FORMAT_VOP3, "vaa"},
    {"v_mul_hi_i32", FORMAT_VOP3, "vaa"},     {"v_add_nc_u16", FORMAT_VOP3, "vaa"},
    {"v_bfe_i32", FORMAT_VOP3, "vaaa"},       {"v_bfi_b32", FORMAT_VOP3, "vaaa"},
    {"v_alignbit_b32", FORMAT_VOP3, "vaaa"},  {"v_med3_u32", FORMAT_VOP3, "vaaa"},
    {"v_cndmask_b32", FORMAT_VOP3, "vaam"},   {"v_add_co_u32", FORMAT_VOP3, "vaa"},
    {"v_add_co_ci_u32", FORMAT_VOP3, "vaam"}, {"v_sub_co_ci_u32", FORMAT_VOP3, "vaam"},
    {"v_mad_u64_u32", FORMAT_VOP3, "VaaA"},   {"v_lshlrev_b64", FORMAT_VOP3, "VaA"},
    {"v_ashrrev_i64", FORMAT_VOP3, "VaA"},    {"v_swap_b32", FORMAT_VOP1, "vv"},
    {"v_bfrev_b32", FORMAT_VOP1, "va"},       {"v_cmp_lt_u32", FORMAT_VOP3, "-aa"},
    {"v_cmp_ne_u32", FORMAT_VOP3, "-aa"},     {"v_cmp_ge_i64", FORMAT_VOP3, "-AA"},
    {"v_cmp_lt_f32", FORMAT_VOP3, "-ff"},     {"v_cmpx_ne_u32", FORMAT_VOP3, "-aa"},
    {"v_cvt_f32_u32", FORMAT_VOP3, "fa"},     {"v_cvt_i32_f32", FORMAT_VOP3, "vf"},
    {"v_sub_f32", FORMAT_VOP3, "fff"},        {"v_mul_f32", FORMAT_VOP3, "fff"},
    {"v_fma_f32", FORMAT_VOP3, "ffff"},       {"v_add_f64", FORMAT_VOP3, "ddd"},
    {"v_fma_f64", FORMAT_VOP3, "dddd"},       {"s_mov_b32", FORMAT_SOP1, "ss"},
    {"s_mov_b64", FORMAT_SOP1, "mm"},         {"s_or_b64", FORMAT_SOP2, "mmm"},
    {"s_and_not1_b64", FORMAT_SOP2, "Smm"},   {"s_or_saveexec_b64", FORMAT_SOP1, "Sm"},
    {"s_add_u32", FORMAT_SOP2, "sss"},        {"s_addc_u32", FORMAT_SOP2, "sss"},
    {"s_mul_hi_u32", FORMAT_SOP2, "sss"},     {"s_lshl_b64", FORMAT_SOP2, "SSs"},
    {"s_cselect_b32", FORMAT_SOP2, "sss"},    {"s_cmp_lt_i32", FORMAT_SOPC, "-ss"},
    {"s_load_b32", FORMAT_SMEM, "sSs"},       {"s_load_b64", FORMAT_SMEM, "SS-"},
    {"ds_load_b64", FORMAT_DS, "Vv"},         {"ds_load_u16_d16", FORMAT_DS, "vv"},
    {"ds_store_b32", FORMAT_DS, "-vv"},       {"ds_store_b8_d16_hi", FORMAT_DS, "-vv"},
};

static uint64_t seed;

static uint32_t random_below(uint64_t limit)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((seed >> 32) % limit);
}

/* Small enough to be an LDS address, half of the time. */
static uint32_t random_word(void)
{
    return random_below(random_below(2) ? LDS_SIZE : 4 * GIB);
}

static uint16_t random_operand(char kind, unsigned spread)
{
    static const uint16_t masks[] = {CODE_VCC, CODE_VCC, CODE_EXEC, 0, 2};
    static const uint16_t constants[] = {CODE_ZERO,      CODE_ZERO + 1,          CODE_ZERO + 4,
                                         CODE_ZERO + 32, CODE_LAST_POSITIVE + 1, CODE_LITERAL};
    switch (kind) {
    case 'a':
    case 'A':
        if (random_below(3))
            return random_operand('v', spread);
        return random_below(2) ? random_operand('S', spread)
                               : constants[random_below(ARRAY_SIZE(constants))];
    case 'v':
    case 'V':
        return (uint16_t)(CODE_VGPR + random_below(spread));
    case 'f':
        return (uint16_t)(CODE_VGPR + SINGLES + random_below(spread));
    case 'd':
        return (uint16_t)(CODE_VGPR + DOUBLES + (random_below(spread) & ~1U));
    case 's':
        return (uint16_t)random_below(SCALARS);
    case 'S':
        return (uint16_t)(random_below(SCALARS) & ~1U);
    case 'm':
        return masks[random_below(ARRAY_SIZE(masks))];
    default:
        return CODE_NULL;
    }
}

static struct instruction random_instruction(const struct shape *shape, unsigned spread)
{
    struct instruction instruction = {
        .name = shape->name,
        .format = shape->format,
        .size = 8,
        .dst = random_operand(shape->operands[0], spread),
        .scalar_dst = random_below(2) ? CODE_VCC : random_operand('S', spread),
        .literal = random_word(),
        .neg =
            shape->operands[1] == 'f' || shape->operands[1] == 'd' ? (uint8_t)random_below(8) : 0,
    };
    for (unsigned n = 0; n < 3; n++)
        instruction.src[n] = random_operand(shape->operands[n + 1], spread);
    instruction.memory.address = instruction.src[0];
    instruction.memory.data[0] =
        shape->format == FORMAT_SMEM ? instruction.dst : instruction.src[1];
    instruction.memory.base = instruction.src[0];
    instruction.memory.scalar_offset = instruction.src[1];
    return instruction;
}

static struct step *stop(struct wave *wave, struct step *step)
{
    (void)wave, (void)step;
    return NULL;
}

/* Half of the blocks use few shapes, which makes for long runs. */
static void translate_random_block(struct translator *t, enum lane_width width, unsigned lanes)
{
    translator_begin(t, isa_by_id(ISA_GFX1100), width, lanes, random_below(4) ? KEEP_DENORMALS : 0,
                     0);
    unsigned spread = 2 + random_below(BANK - 1), kinds = random_below(2) ? ARRAY_SIZE(shapes) : 8;
    unsigned first = random_below(ARRAY_SIZE(shapes) - kinds + 1);
    for (unsigned count = 1 + random_below(80); count && translator_has_room(t); count--) {
        struct instruction instruction =
            random_instruction(&shapes[first + random_below(kinds)], spread);
        assert_true(translate_instruction(t, &instruction));
    }
    emit(t, stop);
}

static void randomise(struct wave *wave, unsigned lanes)
{
    wave->lanes = lanes;
    wave->row_size = 4 * lanes;
    for (unsigned i = 0; i < SCALAR_SCC; i++)
        wave->scalar[i] = random_word();
    wave->scalar[SCALAR_SCC] = random_below(2);
    if (random_below(2))
        set_scalar_pair(wave, CODE_EXEC, UINT64_MAX);
    for (unsigned i = 0; i < REGISTERS * lanes; i++)
        wave->vector[i] = i < SINGLES * lanes ? random_word()
                                              : bits_f32(1 + (float)random_word() / 0x1p32F) ^
                                                    random_below(2) << 31;
    for (unsigned i = 0; i < LDS_SIZE; i++)
        wave->lds[i] = (uint8_t)random_word();
}

/* Every page of the address space holds the same noise. */
static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    static uint32_t page[1024];
    (void)memory;
    for (uint32_t i = 0; i < ARRAY_SIZE(page); i++)
        page[i] = i * 2654435761U;
    *span = (struct memory_span){.start = address & -sizeof(page),
                                 .size = sizeof(page),
                                 .host = (uint8_t *)page,
                                 .access = access};
    return true;
}

static bool have_same_registers(const struct wave *a, const struct wave *b)
{
    return memcmp(a->scalar, b->scalar, (SCALAR_SCC + 1) * sizeof(uint32_t)) == 0 &&
           memcmp(a->vector, b->vector, (size_t)REGISTERS * a->row_size) == 0;
}

static void forget_nan_bits(struct wave *wave)
{
    size_t lanes = wave->lanes;
    for (size_t i = SINGLES * lanes; i < DOUBLES * lanes; i++)
        wave->vector[i] = isnan(as_f32(wave->vector[i])) ? UINT32_MAX : wave->vector[i];
    for (size_t i = DOUBLES * lanes; i < REGISTERS * lanes; i++)
        if (i / lanes % 2 == 0 && isnan(as_f64(join_u64(wave->vector[i], wave->vector[i + lanes]))))
            wave->vector[i] = wave->vector[i + lanes] = UINT32_MAX;
}

static void fused_blocks_give_the_same_registers(enum lane_width width)
{
    static struct step block[MAX_BLOCK_STEPS + 1];
    static uint8_t lds[2][LDS_SIZE];
    static struct shader_memory memory = {.resolve = resolve};
    static struct shader_core core = {.config.memory = &memory};
    static struct engine engine = {.core = &core};
    if (host_lane_width(width) != width)
        skip();
    struct fuser *fuser = fuser_create(width);
    struct translator *t = translator_create();
    struct wave *waves[2] = {wave_allocate(), wave_allocate()};
    assert_true(fuser && t && waves[0] && waves[1]);
    size_t plain_steps = 0, fused_steps = 0;

    for (uint64_t number = 0; number < BLOCKS; number++) {
        unsigned lanes = number % 2 ? MAX_LANES : HALF_LANES;
        seed = number;
        translate_random_block(t, width, lanes);
        bool ends_wave = random_below(4) == 0;
        t->steps[t->step_count - 1].role = ends_wave ? ROLE_END : ROLE_OPAQUE;
        memcpy(block + 1, t->steps, t->step_count * sizeof(*block));
        fuse_block(fuser, block, t->step_count, lanes);
        plain_steps += t->step_count;
        for (const struct step *step = block; step->run != stop; step++)
            fused_steps++;

        uint64_t state_seed = seed;
        for (unsigned fused = 0; fused < 2; fused++) {
            struct step *steps = fused ? block : t->steps;
            waves[fused]->engine = &engine;
            waves[fused]->lds = lds[fused];
            waves[fused]->lds_size = LDS_SIZE;
            seed = state_seed;
            randomise(waves[fused], lanes);
            assert_null(steps->run(waves[fused], steps));
            forget_nan_bits(waves[fused]);
        }
        if (!(ends_wave || have_same_registers(waves[0], waves[1])) ||
            memcmp(lds[0], lds[1], LDS_SIZE) != 0)
            fail_msg("block %lu differs when fused", number);
    }
    assert_in_range(fused_steps, 1, plain_steps / 2);

    munmap(waves[0], sizeof(struct wave));
    munmap(waves[1], sizeof(struct wave));
    free(t);
    fuser_destroy(fuser);
}

static void in_avx2(void **state)
{
    (void)state;
    fused_blocks_give_the_same_registers(WIDTH_AVX2);
}

static void in_avx512(void **state)
{
    (void)state;
    fused_blocks_give_the_same_registers(WIDTH_AVX512);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_avx2), cmocka_unit_test(in_avx512)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
