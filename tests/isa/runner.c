/*
 * Runs kernels straight on the executor, for executor.py. It is a program, so that it can be one
 * for another CPU. It reads launches from stdin, and answers each with a line: empty, or why it
 * failed.
 *
 *   isa_runner    prints the host's enum lane_width
 *   isa_runner GFX_TARGET_VERSION WIDTH COMPILE_AFTER EXACT MEMORY_FD GPU_ADDRESS SIZE
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kmd/shader/shader.h"

/* A GPU whose only memory is one span. */
struct runner {
    struct shader_memory memory;
    struct memory_span span;
    struct shader_core *core;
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

static void run(struct runner *runner, const struct runner_launch *request)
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
    if (result.status != SHADER_DONE)
        printf("status %d at %+" PRId64 ", address %#" PRIx64 ": %s", result.status,
               (int64_t)(result.pc - launch.entry), result.fault_address, result.detail);
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    enum {
        VERSION = 1,
        WIDTH,
        COMPILE_AFTER,
        EXACT,
        MEMORY_FD,
        GPU_ADDRESS,
        SIZE,
        ARGUMENT_COUNT
    };
    if (argc != ARGUMENT_COUNT)
        return printf("%d\n", shader_host_width()) < 0;
    uint64_t given[ARGUMENT_COUNT];
    for (int i = 1; i < argc; i++)
        given[i] = strtoull(argv[i], NULL, 0);

    uint8_t *host =
        mmap(NULL, given[SIZE], PROT_READ | PROT_WRITE, MAP_SHARED, (int)given[MEMORY_FD], 0);
    if (host == MAP_FAILED)
        err(1, "mmap");
    static struct runner runner = {.memory.resolve = resolve};
    runner.span =
        (struct memory_span){given[GPU_ADDRESS], given[SIZE], host,
                             MEMORY_READ | MEMORY_WRITE | MEMORY_EXECUTE, .is_solid = true};
    struct shader_core_config config = {
        .gfx_target_version = (uint32_t)given[VERSION],
        .compute_units = 4,
        .counter_khz = 100000,
        .memory = &runner.memory,
        .pool = shader_pool_create(1),
        .max_width = (enum lane_width)given[WIDTH],
        .compile_after = (uint32_t)given[COMPILE_AFTER],
        .exact_arithmetic = given[EXACT],
    };
    if (!config.pool || !(runner.core = shader_core_create(&config)))
        errx(1, "the executor does not know the target %s", argv[VERSION]);

    for (struct runner_launch launch; fread(&launch, sizeof launch, 1, stdin) == 1;)
        run(&runner, &launch);
    return 0;
}
