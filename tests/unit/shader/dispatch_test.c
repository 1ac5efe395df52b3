/* A dispatch can be stopped, inspected and resumed, and its code is made once. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/steps/fetch.h"
#include "kmd/shader/steps/observer.h"

enum {
    ROUNDS = 20000,
    WORKGROUP_SIZE = 128,
    WORKGROUPS = 6,
    ITEMS = WORKGROUPS * WORKGROUP_SIZE,
    WAVES = ITEMS / MAX_LANES,
    CODE = 0x100000,
    OUTPUT = 0x8000,
    /* Offsets in the program. */
    ADD_TO_SUM = 20,
    COUNT_ROUND = 24,
    STORE = 40,
    INSTRUCTIONS = 5 + 5 * ROUNDS + 3,
};

/* For gfx942, from llvm-mc. Each work-item adds up its own id ROUNDS times. */
/* clang-format off */
static const uint32_t program[] = {
    0x24020082, /* v_lshlrev_b32_e32 v1, 2, v0 */
    0x8e038902, /* s_lshl_b32 s3, s2, 9 */
    0x68020203, /* v_add_u32_e32 v1, s3, v1 */
    0x7e040280, /* v_mov_b32_e32 v2, 0 */
    0xbe840080, /* s_mov_b32 s4, 0 */
    0x68040102, /* v_add_u32_e32 v2, v2, v0 */
    0x80048104, /* s_add_u32 s4, s4, 1 */
    0xbf8a0000, /* s_barrier */
    0xb6044e20, /* s_cmpk_lt_u32 s4, 0x4e20 */
    0xbf85fffb, /* s_cbranch_scc1 -5 */
    0xdc708000, 0x00000201, /* global_store_dword v1, v2, s[0:1] */
    0xbf8c0f70, /* s_waitcnt vmcnt(0) */
    0xbf810000, /* s_endpgm */
};
static const uint32_t long_instruction[] = {
    0xd38e4003, 0x1c0e0703, /* v_pk_fma_f16 v3, v3, v3, v3 */
};
/* clang-format on */

static atomic_uint translations, protections;
static unsigned allowed_protections;

bool __real_translate_block(struct translator *t, struct span_cache *spans,
                            struct shader_result *failure);
bool __wrap_translate_block(struct translator *t, struct span_cache *spans,
                            struct shader_result *failure)
{
    translations++;
    return __real_translate_block(t, spans, failure);
}

int __real_mprotect(void *pages, size_t size, int protection);
int __wrap_mprotect(void *pages, size_t size, int protection)
{
    errno = EACCES;
    return protections++ < allowed_protections ? __real_mprotect(pages, size, protection) : -1;
}

struct gpu {
    struct shader_memory memory;
    struct memory_span code, data;
    uint32_t output[ITEMS];
    struct shader_pool *pool;
    struct shader_core *core;
    struct shader_launch launch;
};

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    struct gpu *gpu = CONTAINER_OF(memory, struct gpu, memory);
    *span = address >= CODE ? gpu->code : gpu->data;
    return address - span->start < span->size && span->access & access;
}

static void open_gpu(struct gpu *gpu, unsigned threads, uint32_t compile_after,
                     struct shader_observer *observer)
{
    *gpu = (struct gpu){
        .memory.resolve = resolve,
        .code = {CODE, sizeof(program), (uint8_t *)program, MEMORY_EXECUTE, .is_solid = true},
        .data = {OUTPUT, sizeof(gpu->output), (uint8_t *)gpu->output, MEMORY_WRITE,
                 .is_solid = true},
        .pool = shader_pool_create(threads),
        .launch = {.entry = CODE,
                   .pgm_rsrc1 = 0xf0000,
                   .pgm_rsrc2 = 2 << 1 | 1 << 7, /* two user SGPRs, then the workgroup's id */
                   .user_data = {OUTPUT},
                   .workgroup_size = {WORKGROUP_SIZE, 1, 1},
                   .grid_size = {ITEMS, 1, 1}},
    };
    gpu->core = shader_core_create(
        &(struct shader_core_config){90402, 4, 100000, &gpu->memory, gpu->pool, WIDTH_BEST,
                                     compile_after, .observers = {observer}});
    assert_non_null(gpu->core);
    translations = protections = 0;
    allowed_protections = UINT32_MAX;
}

static void close_gpu(struct gpu *gpu)
{
    shader_core_destroy(gpu->core);
    shader_pool_destroy(gpu->pool);
}

static void assert_sums(const struct gpu *gpu)
{
    for (unsigned item = 0; item < ITEMS; item++)
        assert_int_equal(gpu->output[item], item % WORKGROUP_SIZE * ROUNDS);
}

static void run_to_end(struct gpu *gpu)
{
    struct shader_result result;
    memset(gpu->output, 0, sizeof(gpu->output));
    shader_run(gpu->core, &gpu->launch, &result);
    assert_int_equal(result.status, SHADER_DONE);
    assert_sums(gpu);
}

/* In the loop, the sum so far follows from the round and the place. */
static void check_wave_in_loop(const struct shader_wave *wave, void *count)
{
    assert_in_range(wave->pc, CODE + ADD_TO_SUM, CODE + STORE - 4);
    uint32_t rounds = wave->scalars[4] + (wave->pc == CODE + COUNT_ROUND);
    for (uint32_t lane = 0; lane < wave->lanes; lane++) {
        uint32_t id = wave->index * MAX_LANES + lane;
        assert_int_equal(wave->vectors[wave->lanes + lane],
                         4 * (wave->workgroup_id[0] * WORKGROUP_SIZE + id));
        assert_int_equal(wave->vectors[2 * wave->lanes + lane], rounds * id);
    }
    ++*(unsigned *)count;
}

static void a_stopped_dispatch_shows_its_waves_and_goes_on(void **state)
{
    (void)state;
    for (unsigned way = 0; way < 4; way++) {
        struct gpu gpu;
        open_gpu(&gpu, way % 2 ? 3 : 1, way / 2 ? 10 : UINT32_MAX, NULL);
        atomic_bool stop = true;
        gpu.launch.stop = &stop;
        struct shader_dispatch *dispatch = shader_dispatch_create(gpu.core, &gpu.launch);
        struct shader_result result;
        unsigned waves_seen = 0;
        do {
            shader_dispatch_run(dispatch, &result);
            shader_dispatch_visit_waves(dispatch, check_wave_in_loop, &waves_seen);
            /* Nothing of a stopped dispatch may point into translated code. */
            gpu.memory.code_generation += waves_seen % 3 == 0;
        } while (result.status == SHADER_STOPPED);
        assert_int_equal(result.status, SHADER_DONE);
        assert_int_equal(result.wave_instructions, (uint64_t)WAVES * INSTRUCTIONS);
        assert_true(waves_seen > WAVES);
        assert_sums(&gpu);
        shader_dispatch_destroy(dispatch);
        close_gpu(&gpu);
    }
}

struct breakpoint {
    struct shader_observer observer;
    uint64_t instructions, stores, waits;
    bool has_stopped;
};

/* Stops each workgroup's second wave before its seventh addition. */
static struct step *watch(struct wave *wave, struct step *hook)
{
    struct breakpoint *breakpoint = CONTAINER_OF(hook->owner, struct breakpoint, observer);
    const struct ir_op *op = &hook[1].op;
    if (op->pc == CODE + ADD_TO_SUM && wave->scalar[4] == 6 &&
        wave->scalar[LAUNCH_WAVE_INDEX] == 1) {
        breakpoint->has_stopped = !breakpoint->has_stopped;
        if (breakpoint->has_stopped)
            return pause_wave(wave, WAVE_STOPPED, hook);
    }
    breakpoint->instructions++;
    breakpoint->stores += op->kind == IR_ACCESS && op->access.transfer == TRANSFER_STORE &&
                          op->access.size == 4 && op->counters == 1U << COUNTER_LOAD;
    breakpoint->waits += op->kind == IR_WAIT && op->outstanding[COUNTER_STORE] == 0 &&
                         op->outstanding[COUNTER_LDS] == NO_WAIT;
    return next_step(wave, hook);
}

static step_function *watch_instructions(struct shader_observer *observer, const struct ir_op *op,
                                         struct op_position position, void *notes)
{
    (void)observer, (void)op, (void)notes;
    return position.is_first ? watch : NULL;
}

static void change_sum(const struct shader_wave *wave, void *count)
{
    check_wave_in_loop(wave, &(unsigned){0});
    if (wave->index != 1)
        return;
    assert_int_equal(wave->pc, CODE + ADD_TO_SUM);
    assert_int_equal(wave->scalars[4], 6);
    wave->vectors[2 * wave->lanes] += 1000;
    ++*(unsigned *)count;
}

static void an_observer_sees_each_instruction_once_and_can_stop_at_any(void **state)
{
    (void)state;
    struct breakpoint breakpoint = {.observer.choose_hook = watch_instructions};
    struct gpu gpu;
    open_gpu(&gpu, 1, 0, &breakpoint.observer);
    struct shader_dispatch *dispatch = shader_dispatch_create(gpu.core, &gpu.launch);
    struct shader_result result;
    unsigned stops = 0;
    for (shader_dispatch_run(dispatch, &result); result.status == SHADER_STOPPED;
         shader_dispatch_run(dispatch, &result))
        shader_dispatch_visit_waves(dispatch, change_sum, &stops);
    assert_int_equal(result.status, SHADER_DONE);
    assert_int_equal(stops, WORKGROUPS);
    assert_int_equal(breakpoint.instructions, (uint64_t)WAVES * INSTRUCTIONS);
    assert_int_equal(breakpoint.stores, WAVES);
    assert_int_equal(breakpoint.waits, WAVES);
    for (unsigned item = MAX_LANES; item < ITEMS; item += WORKGROUP_SIZE)
        gpu.output[item] -= 1000;
    assert_sums(&gpu);
    shader_dispatch_destroy(dispatch);
    close_gpu(&gpu);
}

static void check_failed_wave(const struct shader_wave *wave, void *count)
{
    assert_int_equal(wave->workgroup_id[0], WORKGROUPS - 1);
    assert_int_equal(wave->pc, CODE + STORE);
    assert_int_equal(wave->vectors[wave->lanes], 4 * (ITEMS - MAX_LANES));
    assert_int_equal(wave->vectors[2 * wave->lanes], MAX_LANES * ROUNDS);
    ++*(unsigned *)count;
}

static void a_fault_in_machine_code_leaves_its_wave_at_the_access(void **state)
{
    (void)state;
    struct gpu gpu;
    open_gpu(&gpu, 1, 1, NULL);
    gpu.data.size -= 4;
    struct shader_dispatch *dispatch = shader_dispatch_create(gpu.core, &gpu.launch);
    struct shader_result result;
    unsigned waves = 0;
    shader_dispatch_run(dispatch, &result);
    assert_int_equal(result.status, SHADER_MEMORY_FAULT);
    assert_int_equal(result.pc, CODE + STORE);
    assert_int_equal(result.fault_address, OUTPUT + gpu.data.size);
    shader_dispatch_visit_waves(dispatch, check_failed_wave, &waves);
    assert_int_equal(waves, 1);
    shader_dispatch_destroy(dispatch);
    close_gpu(&gpu);
}

static void threads_and_dispatches_share_code(void **state)
{
    (void)state;
    struct gpu gpu;
    open_gpu(&gpu, 4, UINT32_MAX, NULL);
    run_to_end(&gpu);
    run_to_end(&gpu);
    assert_int_equal(translations, 3); /* the start, the loop and the end */
    close_gpu(&gpu);
}

static void code_keeps_running_once_no_more_can_be_made(void **state)
{
    (void)state;
    if (shader_host_width() == WIDTH_BASELINE)
        skip();
    for (unsigned allowed = 0; allowed < 4; allowed++) {
        struct gpu gpu;
        open_gpu(&gpu, 2, 1, NULL);
        allowed_protections = allowed;
        run_to_end(&gpu);
        assert_true(protections > allowed);
        close_gpu(&gpu);
    }
}

/* Its steps take more than the 256 MiB that the cache keeps from one kernel to the next. */
__attribute__((unused)) static void a_huge_kernel_is_translated_once(void **state)
{
    (void)state;
    const size_t count = 170000, size = count * sizeof(long_instruction) + sizeof(*program);
    uint8_t *code = malloc(size);
    assert_non_null(code);
    for (size_t i = 0; i < count; i++)
        memcpy(code + i * sizeof(long_instruction), long_instruction, sizeof(long_instruction));
    memcpy(code + size - sizeof(*program), &program[ARRAY_SIZE(program) - 1], sizeof(*program));
    struct gpu gpu;
    open_gpu(&gpu, 1, 0, NULL);
    gpu.code = (struct memory_span){CODE, size, code, MEMORY_EXECUTE, .is_solid = true};

    struct shader_result result;
    gpu.launch.grid_size[0] = WORKGROUP_SIZE;
    shader_run(gpu.core, &gpu.launch, &result);
    unsigned blocks = translations;
    assert_true(blocks < count / 20);
    shader_run(gpu.core, &gpu.launch, &result);
    assert_int_equal(result.wave_instructions, 2 * (count + 1));
    assert_int_equal(translations, blocks);

    /* Another kernel makes room, which shows that the limit was passed. */
    gpu.launch.entry += size - sizeof(*program);
    shader_run(gpu.core, &gpu.launch, &result);
    gpu.launch.entry = CODE;
    shader_run(gpu.core, &gpu.launch, &result);
    assert_int_equal(translations, 2 * blocks + 1);
    close_gpu(&gpu);
    free(code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopped_dispatch_shows_its_waves_and_goes_on),
        cmocka_unit_test(an_observer_sees_each_instruction_once_and_can_stop_at_any),
        cmocka_unit_test(a_fault_in_machine_code_leaves_its_wave_at_the_access),
        cmocka_unit_test(threads_and_dispatches_share_code),
        cmocka_unit_test(code_keeps_running_once_no_more_can_be_made),
#ifndef __SANITIZE_THREAD__ /* it has one thread, and would take most of a minute */
        cmocka_unit_test(a_huge_kernel_is_translated_once),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
