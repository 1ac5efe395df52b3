/*
 * Any code under any launch. Each region of GPU memory is a block of its own on the heap, so the
 * sanitizer guards its ends. The code ends where its page does.
 */
#include "kmd/base/util.h"
#include "kmd/observe/check/allocations.h"
#include "kmd/observe/checker.h"
#include "kmd/observe/timing/dispatch_timer.h"
#include "kmd/profile/profile.h"
#include "tests/fuzz/input.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#define PAGE 4096
#define SCRATCH_WAVES 4

enum region {
    DATA, /* at 0, where registers that were never written point */
    READ_ONLY,
    CODE,
    SCRATCH,
    REGION_COUNT
};

static struct memory_span regions[REGION_COUNT] = {
    [DATA] = {0, 2 * PAGE, NULL, MEMORY_READ | MEMORY_WRITE, .is_solid = true},
    [READ_ONLY] = {2 * PAGE, PAGE, NULL, MEMORY_READ, .is_solid = false},
    [CODE] = {16 * PAGE, PAGE, NULL, MEMORY_READ | MEMORY_EXECUTE, .is_solid = true},
    [SCRATCH] = {32 * PAGE, SCRATCH_WAVES *PAGE, NULL, MEMORY_READ | MEMORY_WRITE,
                 .is_solid = true},
};

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    (void)memory;
    for (size_t i = 0; i < REGION_COUNT; i++) {
        *span = regions[i];
        if (address - span->start < span->size)
            return span->access & access;
    }
    return false;
}

static const uint32_t targets[] = {90006,  90008,  90010,  90402,  90500,
                                   100100, 100300, 110000, 110501, 120001};
static const enum lane_width widths[] = {WIDTH_BASELINE, WIDTH_AVX2, WIDTH_AVX512};
/* For each target, one of each width, and then one that checks and shuffles. The widest can be
 * timed. */
#define FIRST_TIMED_CORE (FIRST_CHECKING_CORE - ARRAY_SIZE(targets))
#define FIRST_CHECKING_CORE (ARRAY_SIZE(targets) * ARRAY_SIZE(widths))
static struct shader_core *cores[FIRST_CHECKING_CORE + ARRAY_SIZE(targets)];
static struct meter meters[ARRAY_SIZE(targets)];
static struct dispatch_timer *timers[ARRAY_SIZE(targets)];
static struct shader_memory memory = {.resolve = resolve};
static uint8_t pattern[PAGE];
static atomic_bool stop;
static timer_t timer;

static void on_timer(int signal_number)
{
    (void)signal_number;
    stop = true;
}

static void on_interrupt(void *context, uint32_t payload)
{
    (void)context, (void)payload;
}

/* The second page of the data holds an allocation. */
static void start_checks(void)
{
    static struct tool_hooks hooks;
    REQUIRE(checker_start(&(struct check_options){.checks = ALL_CHECKS}));
    allocations_start(&hooks, true);
    hooks.allocated(PAGE, 1001, PAGE, ALLOCATION_DEVICE);
}

static bool has_time_left(void *context)
{
    (void)context;
    return !stop;
}

static void describe_card(struct meter *meter, uint32_t target)
{
    struct profile_error error;
    for (unsigned i = 0; !meter->hardware.isa; i++) {
        struct machine *machine = profile_load(profile_builtin_name(i), 0, &error);
        REQUIRE(machine);
        struct hardware hardware = describe_hardware(machine->gpus);
        if (machine->gpus->gfx_target_version == target)
            meter_init(meter, &hardware);
        machine_free(machine);
    }
}

int LLVMFuzzerInitialize(void)
{
    start_checks();
    for (size_t i = 0; i < REGION_COUNT; i++)
        regions[i].host = aligned_alloc(PAGE, regions[i].size);
    for (size_t i = 0; i < PAGE; i++)
        pattern[i] = i * i * 0x9e3779b1 >> 16;
    memcpy(regions[READ_ONLY].host, pattern, PAGE);

    struct shader_pool *pool = shader_pool_create(1);
    for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
        bool checks = i >= FIRST_CHECKING_CORE;
        cores[i] = shader_core_create(&(struct shader_core_config){
            .gfx_target_version = targets[i % ARRAY_SIZE(targets)],
            .compute_units = 2,
            .counter_khz = 100000,
            .memory = &memory,
            .pool = pool,
            .max_width = checks ? WIDTH_BEST : widths[i / ARRAY_SIZE(targets)],
            .meter = &meters[i % ARRAY_SIZE(targets)].base,
            .observers = {checks ? checker_observer() : NULL},
            .shuffles = checks,
            .compile_after = 2});
        REQUIRE(cores[i]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        describe_card(&meters[i], targets[i]);
        timers[i] = dispatch_timer_create(
            &meters[i], shader_core_config(cores[FIRST_TIMED_CORE + i]), has_time_left, NULL);
        REQUIRE(timers[i]);
    }
    signal(SIGRTMIN, on_timer);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    return 0;
}

/* A sound launch, with a few of its bits flipped. */
static struct shader_launch take_launch(struct input *input)
{
    static const uint32_t sizes[] = {64, 1, 32, 33, 130};
    uint8_t options = take(input, 1);
    struct shader_launch launch = {
        .pgm_rsrc1 = 0xf0000 | 15 << 6 | 31,
        .pgm_rsrc2 = 1 | 16 << 1 | 1 << 7,
        .pgm_rsrc3 = 31,
        .user_data = {0, 0, 2 * PAGE, 0x31027fac, PAGE, 0, 2 * PAGE - 4, 0},
        .wave32 = bits(options, 0, 0),
        .lds_size = bits(options, 2, 1) * KIB,
        .workgroup_size = {TAKE_ONE_OF(input, sizes), 1 + bits(options, 3, 3), 1},
        .scratch_base = regions[SCRATCH].start,
        .scratch_wave_size = PAGE,
        .scratch_waves = bits(options, 4, 4) ? 0 : SCRATCH_WAVES,
        .shared_aperture = (uint64_t)1 << 48,
        .private_aperture = (uint64_t)2 << 48,
        .stop = &stop,
        .interrupt = on_interrupt,
    };
    for (int axis = 0; axis < 3; axis++)
        launch.grid_size[axis] = launch.workgroup_size[axis] + (axis == 0 && bits(options, 5, 5));
    uint32_t *registers[] = {&launch.pgm_rsrc1, &launch.pgm_rsrc2, &launch.pgm_rsrc3};
    for (unsigned flips = bits(options, 7, 6); flips; flips--)
        *TAKE_ONE_OF(input, registers) ^= take(input, 4);
    return launch;
}

/* In s[8:15], a 2D array of 16x8x2 texels in the data, with a few bits of it or of s[4:7] flipped.
 */
static void take_image(struct input *input, unsigned generation, uint32_t user_data[16])
{
    /* Its format, 8_8_8_8_UNORM, and its width move between generations. */
    static const uint32_t second_words[] = {10U << 20, 56U << 20 | 3U << 30, 42U << 20 | 3U << 30,
                                            42U << 17 | 3U << 30};
    uint32_t *descriptor = user_data + 8;
    descriptor[0] = PAGE >> 8;
    descriptor[1] = second_words[generation - 9];
    descriptor[2] = (generation == 9 ? 15 : 3) | 7 << 14;
    descriptor[3] = 13U << 28 | 0xfac;
    descriptor[4] = 1;
    for (unsigned flips = take(input, 1) % 16; flips; flips--) {
        unsigned bit = take(input, 2) % (12 * 32);
        user_data[4 + bit / 32] ^= 1U << bit % 32;
    }
}

/* A sample leaves memory as it was. Every other launch then runs, and is counted. */
static void run_timed(size_t core, struct shader_launch *launch, struct shader_result *result)
{
    struct dispatch_timer *own = timers[core % ARRAY_SIZE(targets)];
    bool runs = launch->entry & 4;
    dispatch_timer_sample(own, launch, 0);
    REQUIRE(memcmp(regions[DATA].host + PAGE, pattern, PAGE) == 0);
    if (runs) {
        dispatch_timer_attach(own, launch, true, true);
        shader_run(cores[core], launch, result);
    }
    double time = dispatch_timer_finish(own, runs ? result : NULL).nanoseconds;
    REQUIRE(time >= 0 && time < 1e15);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {bytes, size};
    size_t core = take(&input, 1) % ARRAY_SIZE(cores);
    struct shader_launch launch = take_launch(&input);
    uint32_t target = targets[core % ARRAY_SIZE(targets)];
    unsigned generation = target / 10000;
    launch.wave32 &= generation >= 10;
    take_image(&input, generation, launch.user_data);

    uint8_t code[PAGE] = {0};
    size_t length = min_u64(input.size, PAGE) & -4;
    memcpy(code + PAGE - length, input.bytes, length);
    memcpy(regions[CODE].host, code, PAGE);
    memory.code_generation++;
    launch.entry = regions[CODE].start + PAGE - length;
    memset(regions[DATA].host, 0, PAGE);
    memcpy(regions[DATA].host + PAGE, pattern, PAGE);
    memset(regions[SCRATCH].host, 0, regions[SCRATCH].size);

    struct kernel_identity kernel = {cores[core], "kernel", launch.entry};
    if (core >= FIRST_CHECKING_CORE)
        REQUIRE(checker_begin_dispatch(&launch, &kernel, KERNEL_WITHOUT_RUNTIME, target));
    struct shader_result result = {0};
    stop = false;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000000}, NULL);
    if (core >= FIRST_TIMED_CORE && core < FIRST_CHECKING_CORE && size & 1)
        run_timed(core, &launch, &result);
    else
        shader_run(cores[core], &launch, &result);
    timer_settime(timer, 0, &(struct itimerspec){0}, NULL);
    checker_end_dispatch(&launch);

    REQUIRE(result.status != SHADER_OUT_OF_HOST_MEMORY);
    REQUIRE(result.status != SHADER_ILLEGAL_INSTRUCTION || result.detail[0]);
    REQUIRE(memcmp(regions[READ_ONLY].host, pattern, PAGE) == 0);
    REQUIRE(memcmp(regions[CODE].host, code, PAGE) == 0);
    return 0;
}
