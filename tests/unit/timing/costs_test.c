/* Cycles and occupancy, against AMD's matrix instruction calculator and LLVM. */
#include "tests/unit/profile/support.h"

#include "kmd/observe/timing/access_cost.h"
#include "kmd/observe/timing/instruction_cost.h"
#include "kmd/observe/timing/occupancy.h"

static struct hardware hardware_of(const char *profile)
{
    struct profile_error error;
    struct machine *machine = profile_load(profile, 0, &error);
    assert_non_null(machine);
    struct hardware hardware = describe_hardware(machine->gpus);
    machine_free(machine);
    return hardware;
}

/* Encoded by llvm-mc. The cycles are those for which a wave of the usual size holds the pipeline.
 */
/* clang-format off */
static const struct {
    const char *profile;
    uint32_t words[MAX_INSTRUCTION_WORDS];
    unsigned cycles;
} instructions[] = {
    {"mi100", {0xd3cc0000, 0x04020500}, 64}, /* v_mfma_f32_32x32x8f16 */
    {"mi100", {0xd3ed0000, 0x04020300}, 32}, /* v_mfma_f32_16x16x8bf16 */
    {"mi210", {0xd3c28000, 0x04020300}, 8}, /* v_mfma_f32_4x4x1f32 */
    {"mi210", {0xd3c48000, 0x04020300}, 64}, /* v_mfma_f32_32x32x2f32 */
    {"mi210", {0xd3ee8000, 0x04020500}, 32}, /* v_mfma_f64_16x16x4f64 */
    {"mi210", {0xd3ef8000, 0x04020500}, 16}, /* v_mfma_f64_4x4x4f64 */
    {"mi300x", {0xd3cd8000, 0x04020500}, 16}, /* v_mfma_f32_16x16x16_f16 */
    {"mi300x", {0xd3c88000, 0x04020500}, 64}, /* v_mfma_f32_32x32x4_2b_f16 */
    {"mi300x", {0xd3f78000, 0x04020500}, 32}, /* v_mfma_f32_32x32x16_fp8_fp8 */
    {"mi300x", {0xd3c58000, 0x04020300}, 32}, /* v_mfma_f32_16x16x4_f32 */
    {"mi300x", {0xd3e28000, 0x041a0500}, 16}, /* v_smfmac_f32_16x16x32_f16 */
    {"rx7900xtx", {0xcc404000, 0x1c022108}, 32}, /* v_wmma_f32_16x16x16_f16 */
    {"rx7900xtx", {0xcc454000, 0x1c022108}, 16}, /* v_wmma_i32_16x16x16_iu4 */
    {"r9700", {0xcc404000, 0x1c022108}, 16}, /* v_wmma_f32_16x16x16_f16 */
    {"mi210", {0x02000501}, 4}, /* v_add_f32 */
    {"mi210", {0xd1cc0000, 0x04120500}, 4}, /* v_fma_f64 */
    {"mi210", {0x7e004101}, 16}, /* v_exp_f32 */
    {"mi50", {0xd2850000, 0x00020501}, 16}, /* v_mul_lo_u32 */
    {"rx6800xt", {0x18000501}, 1}, /* v_mul_hi_u32_u24 */
    {"rx6800xt", {0xd54c0000, 0x04120500}, 16}, /* v_fma_f64 */
    {"rx7900xtx", {0xd6140000, 0x04120500}, 32}, /* v_fma_f64 */
};
/* clang-format on */

static void an_instruction_holds_its_pipeline_as_the_vendor_says(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(instructions); i++) {
        struct hardware hardware = hardware_of(instructions[i].profile);
        struct instruction instruction;
        assert_true(decode(hardware.isa, instructions[i].words, &instruction));
        struct cycles cycles = cost_of(&hardware, &instruction).cycles[!hardware.is_rdna];
        if (max_u64(cycles.vector, cycles.matrix) != instructions[i].cycles)
            fail_msg("%s on %s takes %u and %u cycles", instruction.name, instructions[i].profile,
                     cycles.vector, cycles.matrix);
    }
}

static void registers_limit_occupancy_as_llvm_reports(void **state)
{
    (void)state;
    static const unsigned vgprs[] = {24, 65, 101, 129, 256};
    static const struct {
        const char *profile;
        unsigned waves_per_simd[5];
    } cards[] = {
        {"mi50", {10, 3, 2, 1, 1}},         {"mi100", {10, 3, 2, 1, 1}},
        {"mi210", {8, 7, 4, 3, 2}},         {"rx5700xt", {20, 14, 9, 7, 4}},
        {"rx6800xt", {16, 12, 9, 7, 4}},    {"rx7600", {16, 12, 9, 7, 4}},
        {"rx7900xtx", {16, 16, 12, 10, 5}}, {"r9700", {16, 16, 12, 10, 5}},
    };
    for (size_t card = 0; card < ARRAY_SIZE(cards); card++) {
        struct hardware hardware = hardware_of(cards[card].profile);
        unsigned lanes = hardware.is_rdna ? HALF_LANES : MAX_LANES;
        unsigned granule = hardware.is_rdna || hardware.isa->id == ISA_GFX90A ? 8 : 4;
        for (size_t i = 0; i < ARRAY_SIZE(vgprs); i++) {
            struct shader_launch launch = {.pgm_rsrc1 = (vgprs[i] - 1) / granule,
                                           .wave32 = hardware.is_rdna,
                                           .workgroup_size = {SIMDS_PER_UNIT * lanes, 1, 1},
                                           .grid_size = {1, 1, 1}};
            struct grid grid;
            assert_true(measure_grid(&grid, &launch, hardware.isa, 1, &(struct shader_result){0}));
            assert_int_equal(find_occupancy(&hardware, &launch, &grid).workgroups,
                             cards[card].waves_per_simd[i]);
        }
    }
}

/* Lanes 0 and lane read 16 bytes each, from the same four banks. */
static unsigned conflicts_with_lane(unsigned lane, enum transfer transfer)
{
    static struct pieces pieces = {.count = 2};
    struct hardware hardware = hardware_of("mi300x");
    pieces.items[0] = (struct piece){0, 16, REGION_LDS, 0, 1, .item_size = 16};
    pieces.items[1] = (struct piece){128, 16, REGION_LDS, (uint8_t)lane, 1, .item_size = 16};
    return find_lds_cost(&hardware, &pieces, transfer).conflict_cycles;
}

/* The phases are those that have been measured on an MI300. */
static void wide_lds_accesses_conflict_within_a_phase(void **state)
{
    (void)state;
    for (unsigned lane = 1; lane < MAX_LANES; lane++) {
        assert_int_equal(conflicts_with_lane(lane, TRANSFER_STORE), lane < 8);
        assert_int_equal(conflicts_with_lane(lane, TRANSFER_LOAD), lane < 4 || lane / 4 == 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_holds_its_pipeline_as_the_vendor_says),
        cmocka_unit_test(registers_limit_occupancy_as_llvm_reports),
        cmocka_unit_test(wide_lds_accesses_conflict_within_a_phase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
