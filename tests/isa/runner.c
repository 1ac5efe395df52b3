/* Runs kernels straight on the executor, for executor.py, which loads this with ctypes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/shader.h"

struct runner {
    struct shader_memory memory;
    struct memory_span span;
    struct shader_pool *pool;
    struct shader_core *core;
    char failure[256];
};

/* A row of workgroups, each of workgroup_size by workgroup_rows work-items. */
struct runner_launch {
    uint64_t entry, scratch_base, shared_aperture, private_aperture;
    uint32_t rsrc1, rsrc2, wave32, lds_size;
    uint32_t workgroup_size, workgroups, scratch_wave_size, scratch_waves;
    uint32_t workgroup_rows; /* zero for one */
    uint32_t keeps_code;     /* it is as in the last launch */
    uint32_t user_data[SHADER_MAX_USER_DATA];
};

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    *span = ((struct runner *)memory)->span;
    return address - span->start < span->size && span->access & access;
}

enum lane_width runner_host_width(void)
{
    return shader_host_width();
}

void runner_destroy(struct runner *runner)
{
    if (runner->core)
        shader_core_destroy(runner->core);
    if (runner->pool)
        shader_pool_destroy(runner->pool);
    free(runner);
}

/* A GPU whose only memory is the size bytes at host, which it sees at start. */
struct runner *runner_create(uint32_t gfx_target_version, enum lane_width width,
                             uint32_t compile_after, bool exact_arithmetic, uint8_t *host,
                             uint64_t start, uint64_t size)
{
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return NULL;
    runner->memory.resolve = resolve;
    runner->span = (struct memory_span){
        start, size, host, MEMORY_READ | MEMORY_WRITE | MEMORY_EXECUTE, .is_solid = true};
    runner->pool = shader_pool_create(1);
    struct shader_core_config config = {
        .gfx_target_version = gfx_target_version,
        .compute_units = 4,
        .counter_khz = 100000,
        .memory = &runner->memory,
        .pool = runner->pool,
        .max_width = width,
        .compile_after = compile_after,
        .exact_arithmetic = exact_arithmetic,
    };
    runner->core = runner->pool ? shader_core_create(&config) : NULL;
    if (runner->core)
        return runner;
    runner_destroy(runner);
    return NULL;
}

/* NULL, or why the launch failed. */
const char *runner_run(struct runner *runner, const struct runner_launch *request)
{
    uint32_t rows = request->workgroup_rows ? request->workgroup_rows : 1;
    struct shader_launch launch = {
        .entry = request->entry,
        .pgm_rsrc1 = request->rsrc1,
        .pgm_rsrc2 = request->rsrc2,
        .wave32 = request->wave32,
        .lds_size = request->lds_size,
        .workgroup_size = {request->workgroup_size, rows, 1},
        .grid_size = {(uint64_t)request->workgroup_size * request->workgroups, rows, 1},
        .scratch_base = request->scratch_base,
        .scratch_wave_size = request->scratch_wave_size,
        .scratch_waves = request->scratch_waves,
        .shared_aperture = request->shared_aperture,
        .private_aperture = request->private_aperture,
    };
    memcpy(launch.user_data, request->user_data, sizeof launch.user_data);
    runner->memory.code_generation += !request->keeps_code;

    struct shader_result result = {0};
    shader_run(runner->core, &launch, &result);
    if (result.status == SHADER_DONE)
        return NULL;
    snprintf(runner->failure, sizeof runner->failure, "status %d at %+ld, address %#lx: %s",
             result.status, (int64_t)(result.pc - launch.entry), result.fault_address,
             result.detail);
    return runner->failure;
}
