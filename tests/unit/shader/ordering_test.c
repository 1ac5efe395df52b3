/*
 * Where fences go on a host that reorders accesses. No run under QEMU would show a missing one, so
 * this reads the steps and the machine operations, on any host.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#include "kmd/shader/jit/allocate.h"
#include "kmd/shader/steps/lower.h"

enum {
    CODE = 0x100000,
    DATA = 0x8000,
};

/* For gfx90a, from llvm-mc. AMDGPUUsage gives a wait and a plain store for its store-release. */
/* clang-format off */
static const uint32_t program[] = {
    0x24020082,             /* v_lshlrev_b32_e32 v1, 2, v0 */
    0xdc508000, 0x02000001, /* global_load_dword v2, v1, s[0:1] */
    0xbf8c0f70,             /* s_waitcnt vmcnt(0) */
    0xdc708100, 0x00000201, /* global_store_dword v1, v2, s[0:1] offset:256 */
    0xdc708200, 0x00000001, /* global_store_dword v1, v0, s[0:1] offset:512 */
    0xbf8c0f70,             /* s_waitcnt vmcnt(0) */
    0xd81a0000, 0x00000001, /* ds_write_b32 v1, v0 */
    0xdc708300, 0x00000101, /* global_store_dword v1, v1, s[0:1] offset:768 */
    0xbf810000,             /* s_endpgm */
};
/* clang-format on */

static uint32_t data[1024];
static bool host_reorders;
/* A letter for each access: l and s in memory, and d in LDS. A bar stands for a release. */
static char in_steps[64], in_machine_code[64];

static void append(char text[64], char letter)
{
    size_t length = strlen(text);
    assert_in_range(length, 0, 62);
    text[length] = letter;
}

static char letter_of(const struct ir_op *op)
{
    if (op->kind != IR_ACCESS)
        return op->kind == IR_RELEASE ? '|' : '\0';
    if (op->access.space == SPACE_LDS)
        return 'd';
    return op->access.transfer == TRANSFER_STORE ? 's' : 'l';
}

size_t __real_lower_to_steps(struct lowering *lowering, const struct ir_op *ops, size_t count,
                             unsigned lanes, struct step *steps);
size_t __wrap_lower_to_steps(struct lowering *lowering, const struct ir_op *ops, size_t count,
                             unsigned lanes, struct step *steps)
{
    lowering->host_reorders = host_reorders;
    size_t step_count = __real_lower_to_steps(lowering, ops, count, lanes, steps);
    for (size_t i = 0; steps && i < step_count; i++)
        append(in_steps, letter_of(&steps[i].op));
    return step_count;
}

void __real_write_program(struct allocator *allocator, struct program *trace,
                          struct machine_code *code);
void __wrap_write_program(struct allocator *allocator, struct program *trace,
                          struct machine_code *code)
{
    uint64_t last_pc = 0; /* an access has an operation for each chunk */
    for (const struct program_line *line = trace->lines; line < trace->lines + trace->count;
         line++) {
        if (line->op.opcode == MACHINE_RELEASE)
            append(in_machine_code, '|');
        if (!line->pc || line->pc == last_pc)
            continue;
        last_pc = line->pc;
        bool is_in_lds = program[(line->pc - CODE) / sizeof(*program)] == 0xd81a0000;
        append(in_machine_code, (char)(is_in_lds                          ? 'd'
                                       : line->op.opcode == MACHINE_STORE ? 's'
                                                                          : 'l'));
    }
    __real_write_program(allocator, trace, code);
}

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    (void)memory;
    *span = address >= CODE ? (struct memory_span){CODE, sizeof(program), (uint8_t *)program,
                                                   MEMORY_EXECUTE, .is_solid = true}
                            : (struct memory_span){DATA, sizeof(data), (uint8_t *)data,
                                                   MEMORY_READ | MEMORY_WRITE, .is_solid = true};
    return address - span->start < span->size && span->access & access;
}

static void assert_order(bool reorders, const char *expected)
{
    host_reorders = reorders;
    memset(in_steps, 0, sizeof(in_steps));
    memset(in_machine_code, 0, sizeof(in_machine_code));
    struct shader_memory memory = {.resolve = resolve};
    struct shader_pool *pool = shader_pool_create(1);
    struct shader_core *core = shader_core_create(
        &(struct shader_core_config){90010, 4, 100000, &memory, pool, .compile_after = 1});
    assert_non_null(core);
    struct shader_result result;
    shader_run(core,
               &(struct shader_launch){.entry = CODE,
                                       .pgm_rsrc1 = 0xf0000,
                                       .pgm_rsrc2 = 2 << 1, /* two user SGPRs */
                                       .user_data = {DATA},
                                       .lds_size = 512,
                                       .workgroup_size = {MAX_LANES, 1, 1},
                                       .grid_size = {MAX_LANES, 1, 1}},
               &result);
    shader_core_destroy(core);
    shader_pool_destroy(pool);
    assert_int_equal(result.status, SHADER_DONE);
    assert_string_equal(in_steps, expected);
    if (shader_host_width() != WIDTH_BASELINE)
        assert_string_equal(in_machine_code, expected);
}

static void the_first_store_to_memory_after_a_wait_follows_a_release(void **state)
{
    (void)state;
    assert_order(true, "l|ssd|s");
}

static void a_host_that_keeps_order_pays_nothing(void **state)
{
    (void)state;
    assert_order(false, "lssds");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_store_to_memory_after_a_wait_follows_a_release),
        cmocka_unit_test(a_host_that_keeps_order_pays_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
