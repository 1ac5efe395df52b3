/*
 * Runs single operations of the host's back end, with operands in every kind of place. AVX2 and
 * NEON have the same chunks, and are held to the same results, NaNs included.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/jit/aarch64/backend.h"
#include "kmd/shader/jit/code_memory.h"
#include "kmd/shader/jit/x86/backend.h"

enum {
    LANES = 8,
    TRIALS = 120,
    HALF_OF_BUFFER = 8192,
    /* Chunks of the wave's vector file. */
    CHUNKS = ROW_COUNT * MAX_LANES / LANES,
    FIRST_SAVED = 0,
    FIRST_SOURCE = 32,
};

static const struct backend *backend;
static struct wave *wave;
static unsigned short seed[3];

static uint32_t below(uint32_t limit)
{
    return (uint32_t)nrand48(seed) % limit;
}

static uint32_t draw_word(void)
{
    static const uint32_t edges[] = {
        0,          1,          31,         32,         256,        0xfff,      0x1000,
        0xffff,     0x1000000,  0x00ff0000, 0xff0000ff, 0xffffff00, 0xffffffff, 0x80000000,
        0x7fffffff, 0x7f800000, 0xff800000, 0x7fc00001, 0xffc00002, 0x7f800003, 0xff800004,
        0x7ff00000, 0xfff00000, 0x7ff80005, 0x4f000000, 0xcf000000, 0x3fc00000, 0x7c01};
    return below(3) ? edges[below(ARRAY_SIZE(edges))] : (uint32_t)jrand48(seed) >> below(2) * 20;
}

static uint32_t *chunk_at(unsigned number)
{
    return &wave->vector[(size_t)number * LANES];
}

static struct place in_wave(enum register_class register_class, const uint32_t *words)
{
    return (struct place){PLACE_WAVE, register_class,
                          .offset = (int32_t)((const char *)words - (const char *)wave)};
}

static struct place in_register(enum register_class register_class, unsigned number)
{
    return (struct place){PLACE_REGISTER, register_class, .number = number};
}

struct trial {
    alignas(64) uint8_t bytes[2 * HALF_OF_BUFFER];
    struct machine_code code;
    const uint8_t *first_operation;
    enum register_class register_class;
    uint32_t registers[32][LANES], sources[3][LANES];
};

static void write(struct trial *trial, struct machine_op op, struct place result,
                  const struct place sources[3])
{
    backend->write_operation(&trial->code, &op, result, sources);
}

static void move(struct trial *trial, struct place to, struct place from)
{
    write(trial, (struct machine_op){.opcode = MACHINE_MOVE}, to, (struct place[3]){from});
}

/* Every register of the class gets a value of its own. */
static void begin(struct trial *trial, enum register_class register_class)
{
    uint8_t *start = trial->bytes + HALF_OF_BUFFER;
    trial->code = (struct machine_code){
        trial->bytes,      start, start, start, start + HALF_OF_BUFFER, .backend = backend,
        .lanes = MAX_LANES};
    trial->register_class = register_class;
    backend->write_runner(&trial->code);
    backend->write_preamble(&trial->code, NULL, NULL);
    trial->first_operation = trial->code.next;
    for (unsigned number = 0; number < backend->registers[register_class]; number++) {
        uint32_t *saved = chunk_at(FIRST_SAVED + number);
        for (unsigned lane = 0; lane < LANES; lane++)
            saved[lane] = trial->registers[number][lane] = draw_word();
        move(trial, in_register(register_class, number), in_wave(register_class, saved));
    }
}

/* Few, so that the result often shares a source's. */
static struct place draw_register(const struct trial *trial)
{
    unsigned last = backend->registers[trial->register_class] - 1;
    return in_register(trial->register_class, below(4) ? below(3) : last);
}

static struct place immediate_source(struct trial *trial, unsigned n, uint32_t word)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        trial->sources[n][lane] = word;
    return (struct place){PLACE_IMMEDIATE, trial->register_class, .immediate = word};
}

static struct place draw_source(struct trial *trial, unsigned n)
{
    enum register_class register_class = trial->register_class;
    bool is_vector = register_class == CLASS_VECTOR;
    uint32_t *words = trial->sources[n];
    if (below(2)) {
        struct place place = draw_register(trial);
        memcpy(words, trial->registers[place.number], sizeof(trial->sources[n]));
        return place;
    }
    if (below(3) == 0)
        return immediate_source(trial, n, draw_word());
    for (unsigned lane = 0; lane < LANES; lane++)
        words[lane] = draw_word();
    if (is_vector && below(3) == 0)
        return (struct place){PLACE_TABLE, CLASS_VECTOR, .table = words};
    uint32_t *chunk = chunk_at(FIRST_SOURCE + n + 3 * below((CHUNKS - FIRST_SOURCE) / 3));
    memcpy(chunk, words, sizeof(trial->sources[n]));
    if (below(2))
        return in_wave(register_class, chunk);
    unsigned slot = n + 3 * below((is_vector ? VECTOR_SLOTS : SMALL_SLOTS) / 3);
    struct place spilt = {PLACE_SLOT, register_class,
                          .offset =
                              (int32_t)(is_vector ? FRAME_VECTOR_SLOTS + slot * VECTOR_SLOT_SIZE
                                                  : FRAME_SMALL_SLOTS + slot * SMALL_SLOT_SIZE)};
    move(trial, spilt, in_wave(register_class, chunk));
    return spilt;
}

/* Runs the code. The registers must then be as trial->registers says. */
static void check_registers(struct trial *trial, unsigned operation)
{
    unsigned count = backend->registers[trial->register_class];
    for (unsigned number = 0; number < count; number++)
        write(trial,
              (struct machine_op){MACHINE_STORE_TO_WAVE,
                                  .offset = in_wave(0, chunk_at(FIRST_SAVED + number)).offset},
              (struct place){0}, (struct place[3]){in_register(trial->register_class, number)});
    write(trial, (struct machine_op){MACHINE_EXIT, .exit = &(struct trace_exit){0}},
          (struct place){0}, (struct place[3]){0});
    assert_false(trial->code.has_failed);

    struct code_memory memory = {0};
    const uint8_t *copy = install_code(&memory, trial->bytes, sizeof(trial->bytes));
    assert_non_null(copy);
    code_runner *run = (code_runner *)(uintptr_t)(copy + HALF_OF_BUFFER);
    assert_null(run((char *)wave + backend->wave_bias(MAX_LANES), NULL,
                    copy + (trial->first_operation - trial->bytes)));
    free_code_memory(&memory);

    for (unsigned number = 0; number < count; number++)
        for (unsigned lane = 0; lane < (trial->register_class == CLASS_VECTOR ? LANES : 1); lane++)
            if (chunk_at(FIRST_SAVED + number)[lane] != trial->registers[number][lane])
                fail_msg("operation %u of %#x %#x %#x leaves %#x in register %u, not %#x",
                         operation, trial->sources[0][lane], trial->sources[1][lane],
                         trial->sources[2][lane], chunk_at(FIRST_SAVED + number)[lane], number,
                         trial->registers[number][lane]);
}

static const uint8_t source_counts[] = {
#define FLOAT_1(name, ...) 1,
#define INTEGER_2(name, ...) 2,
#define INTEGER_3(name, ...) 3,
#define FLOAT_2 INTEGER_2
#define FLOAT_3 INTEGER_3
#define DOUBLE_1 FLOAT_1
#define DOUBLE_2 INTEGER_2
#define DOUBLE_3 INTEGER_3
#define DOUBLE_TEST INTEGER_2
#include "kmd/shader/ir/operations/primitives.inc"
};

static bool is_arithmetic(enum primitive primitive)
{
    return (primitive >= PRIMITIVE_f_add && primitive <= PRIMITIVE_f_sqrt) ||
           (primitive >= PRIMITIVE_f_fma && primitive <= PRIMITIVE_f_fms) ||
           (takes_doubles(primitive) && !is_test(primitive) && primitive != PRIMITIVE_d_negate);
}

/* The NaNs are those of docs/reference/instruction-rules.md, whatever the compiler makes of C. */
static uint64_t expected_element(enum primitive primitive, const uint64_t sources[3])
{
    bool is_double = takes_doubles(primitive);
    uint64_t result = evaluate_primitive(primitive, sources[0], sources[1], sources[2]);
    if (is_double && is_test(primitive))
        return join_u64((uint32_t)result, (uint32_t)result);
    uint64_t sign = is_double ? 1ULL << 63 : 1U << 31, quiet = is_double ? 1ULL << 51 : 1U << 22;
    uint64_t infinity = sign - 2 * quiet;
    if (!is_arithmetic(primitive) || (result & ~sign) <= infinity)
        return result;
    for (unsigned n = 0; n < source_counts[primitive]; n++)
        if ((sources[n] & ~sign) > infinity)
            return sources[n] | quiet;
    return sign | infinity | quiet;
}

static void check_primitive(enum primitive primitive, enum register_class register_class)
{
    struct trial trial = {0};
    begin(&trial, register_class);
    struct place sources[3] = {0}, result = draw_register(&trial);
    for (unsigned n = 0; n < source_counts[primitive]; n++)
        sources[n] = draw_source(&trial, n);
    /* The graph gives these no other counts. */
    if (primitive == PRIMITIVE_sar_halves ||
        (is_shift(primitive) && register_class == CLASS_GENERAL))
        sources[1] = immediate_source(&trial, 1, below(32));
    write(&trial, (struct machine_op){MACHINE_PRIMITIVE, .primitive = primitive}, result, sources);

    size_t words = takes_doubles(primitive) ? 2 : 1;
    for (size_t lane = 0; lane < LANES; lane += words) {
        uint64_t elements[3] = {0};
        for (unsigned n = 0; n < 3; n++)
            memcpy(&elements[n], &trial.sources[n][lane], words * sizeof(uint32_t));
        uint64_t expected = expected_element(primitive, elements);
        memcpy(&trial.registers[result.number][lane], &expected, words * sizeof(uint32_t));
    }
    check_registers(&trial, primitive);
}

static void require_backend(void)
{
    if (!backend)
        skip();
}

static void primitives_on_vectors(void **state)
{
    (void)state;
    require_backend();
    for (unsigned primitive = 0; primitive < ARRAY_SIZE(source_counts); primitive++)
        for (unsigned number = 0; number < TRIALS; number++)
            check_primitive(primitive, CLASS_VECTOR);
}

static void primitives_on_words(void **state)
{
    (void)state;
    require_backend();
    for (unsigned primitive = 0; primitive < ARRAY_SIZE(source_counts); primitive++)
        for (unsigned number = 0; number < TRIALS && has_scalar_form(primitive); number++)
            check_primitive(primitive, CLASS_GENERAL);
}

static void shuffles(void **state)
{
    (void)state;
    require_backend();
    for (unsigned number = 0; number < 4 * TRIALS; number++) {
        struct trial trial = {0};
        begin(&trial, CLASS_VECTOR);
        unsigned count = 1 + number % 2;
        struct place sources[3] = {0}, result = draw_register(&trial);
        for (unsigned n = 0; n < count; n++)
            sources[n] = draw_source(&trial, n);
        uint32_t table[LANES];
        for (unsigned lane = 0; lane < LANES; lane++) {
            table[lane] = below(count * LANES);
            trial.registers[result.number][lane] =
                trial.sources[table[lane] / LANES][table[lane] % LANES];
        }
        write(&trial, (struct machine_op){MACHINE_SHUFFLE, .table = table}, result, sources);
        check_registers(&trial, MACHINE_SHUFFLE);
    }
}

/* Each way to encode an offset has its limits, so they are drawn at every magnitude. */
static void loads_at_any_offset(void **state)
{
    (void)state;
    require_backend();
    for (unsigned number = 0; number < 8 * TRIALS; number++) {
        struct trial trial = {0};
        begin(&trial, CLASS_VECTOR);
        unsigned size = 1U << number % 3;
        int32_t offset = (int32_t)jrand48(seed) >> (1 + below(31)) & -(1 << below(6));
        for (unsigned lane = 0; lane < LANES; lane++)
            trial.sources[0][lane] = draw_word();
        uintptr_t pointer = (uintptr_t)trial.sources[0] - (uintptr_t)(intptr_t)offset;
        memcpy(chunk_at(FIRST_SOURCE), &pointer, sizeof(pointer));
        /* A pointer can come only from the frame, and gets there as part of a vector. */
        move(&trial, (struct place){PLACE_SLOT, CLASS_VECTOR, .offset = FRAME_VECTOR_SLOTS},
             in_wave(CLASS_VECTOR, chunk_at(FIRST_SOURCE)));
        struct place result = draw_register(&trial);
        write(&trial, (struct machine_op){MACHINE_LOAD, .size = (uint8_t)size, .offset = offset},
              result, (struct place[3]){{PLACE_SLOT, CLASS_GENERAL, .offset = FRAME_VECTOR_SLOTS}});
        memset(trial.registers[result.number], 0, sizeof(*trial.registers));
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy(&trial.registers[result.number][lane], (uint8_t *)trial.sources[0] + lane * size,
                   size);
        check_registers(&trial, MACHINE_LOAD);
    }
}

int main(void)
{
    enum lane_width width = shader_host_width();
    backend = width == WIDTH_NEON ? &neon_backend : width >= WIDTH_AVX2 ? &avx2_backend : NULL;
    if (!(wave = wave_create()))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primitives_on_vectors),
        cmocka_unit_test(primitives_on_words),
        cmocka_unit_test(shuffles),
        cmocka_unit_test(loads_at_any_offset),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    wave_destroy(wave);
    return failures;
}
