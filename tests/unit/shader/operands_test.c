/* The IR says everything: for seeded random instructions, a step reads and writes only what its
 * operation names. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/image/footprint.h"
#include "kmd/shader/steps/lower.h"
#include "kmd/shader/translate/translator.h"
#include "kmd/shader/wave/device.h"
#include "kmd/shader/wave/lockstep.h"

enum {
    PAGE_WORDS = 1024,
    LDS_SIZE = 1024,
};

/* A wave with memory of its own. Every page of its address space is the same one. */
struct world {
    struct shader_memory memory;
    struct wave *wave;
    struct span_cache spans;
    struct workgroup workgroup;
    struct {
        uint32_t page[PAGE_WORDS];
        uint8_t lds[LDS_SIZE];
    } contents;
};

static struct world worlds[2];
static struct wave *before;
static uint32_t noise[ROW_COUNT * MAX_LANES + PAGE_WORDS];
static unsigned short seed[3];

static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    struct world *world = CONTAINER_OF(memory, struct world, memory);
    size_t size = sizeof(world->contents.page);
    *span = (struct memory_span){address & -size, size, (uint8_t *)world->contents.page, access,
                                 .is_solid = true};
    return true;
}

static struct step *stop(struct wave *wave, struct step *step)
{
    (void)wave, (void)step;
    return NULL;
}

static void fill_with_noise(struct wave *wave)
{
    const uint32_t *from = noise + nrand48(seed) % PAGE_WORDS;
    memcpy(wave->scalar, from, SCALAR_SCC * sizeof(*from));
    memcpy(wave->scalar + SCALAR_SINK, from + SCALAR_SINK,
           (SCALAR_COUNT - SCALAR_SINK) * sizeof(*from));
    memcpy(wave->scalar + SCALAR_SCRATCH_BASE, from + SCALAR_SCRATCH_BASE, 3 * sizeof(*from));
    wave->scalar[SCALAR_SCC] = *from & 1;
    memcpy(row_at(wave, ROW_SINK), from, sizeof(*from) * (ROW_COUNT - ROW_SINK) * wave->lanes);
}

static uint32_t *words_of(struct wave *wave, struct operand operand, size_t *size)
{
    *size = operand.file < FILE_SCALAR
                ? 0
                : sizeof(uint32_t) * operand.words * (is_row(operand) ? wave->lanes : 1);
    return is_row(operand) ? row_at(wave, operand.index) : &wave->scalar[operand.index];
}

static void copy_operand(struct wave *to, struct wave *from, struct operand operand)
{
    size_t size;
    const uint32_t *words = words_of(from, operand, &size);
    memcpy(words_of(to, operand, &size), words, size);
}

static bool results_agree(const struct ir_op *op, struct operand result, uint64_t lanes)
{
    size_t size;
    const uint32_t *first = words_of(worlds[0].wave, result, &size),
                   *second = words_of(worlds[1].wave, result, &size);
    if (is_scalar_register(result, SCALAR_SINK))
        return true;
    bool is_masked = is_row(result) && op->mask.words;
    for (size_t i = 0; i < size / sizeof(*first); i++)
        if (first[i] != second[i] && (!is_masked || lanes >> i % before->lanes & 1))
            return false;
    return true;
}

/* The second wave shares with the first only what op names. */
static void check_step(struct step steps[2], const char *name)
{
    const struct ir_op *op = &steps->op;
    struct wave *wave = worlds[0].wave, *other = worlds[1].wave;
    size_t rows_size = sizeof(uint32_t) * ROW_COUNT * wave->lanes;
    fill_with_noise(other);
    copy_operand(other, wave, op->mask);
    for (unsigned n = 0; n < MAX_SOURCES; n++)
        copy_operand(other, wave, op->src[n]);
    worlds[1].contents = worlds[0].contents;
    memcpy(before->scalar, wave->scalar, sizeof(wave->scalar));
    memcpy(before->vector, wave->vector, rows_size);
    uint64_t lanes = active_lanes(wave, op);

    for (size_t i = 0; i < ARRAY_SIZE(worlds); i++) {
        lockstep_begin_turn(worlds[i].wave);
        worlds[i].wave->state = WAVE_READY;
        steps->run(worlds[i].wave, steps);
    }
    bool has_failed = wave->state == WAVE_FAILED;
    if (wave->state != other->state ||
        memcmp(&worlds[0].contents, &worlds[1].contents, sizeof(worlds->contents)) != 0 ||
        !(has_failed ||
          (results_agree(op, op->dst, lanes) && results_agree(op, op->flags_out, lanes))))
        fail_msg("an operation of kind %u of %s reads more than it names", op->kind, name);

    copy_operand(before, wave, op->dst);
    copy_operand(before, wave, op->flags_out);
    /* Lockstep's words and the sink have no meaning in the IR. */
    copy_operand(before, wave, in_scalars(SCALAR_HAS_READ_MEMORY, 4));
    copy_operand(before, wave, in_scalars(SCALAR_SINK, SCALAR_TEMPORARY - SCALAR_SINK));
    if (memcmp(before->scalar, wave->scalar, sizeof(wave->scalar)) != 0 ||
        memcmp(before->vector, wave->vector, rows_size) != 0)
        fail_msg("an operation of kind %u of %s writes more than it names", op->kind, name);
}

static bool reaches_texels(struct wave *wave, const struct ir_op *op)
{
    struct image_request request;
    struct footprint footprint;
    if (open_image_request(wave, op, &request) || !request.image.is_bound)
        return false;
    find_footprint(&request, 0, &footprint);
    return footprint.count;
}

/* Noise is almost never an image's descriptor. Returns whether it found one with texels in reach.
 */
static bool draw_descriptors(struct wave *wave, const struct ir_op *op)
{
    static const unsigned sources[] = {ACCESS_BASE, ACCESS_SAMPLER};
    uint32_t *addresses = source_row(wave, op, ACCESS_ADDRESS);
    for (unsigned word = 0; word < op->src[ACCESS_ADDRESS].words; word++)
        addresses[word * wave->lanes] = 0; /* so that lane 0 is in range */
    for (unsigned tries = 0; tries < 10000; tries++) {
        for (size_t n = 0; n < ARRAY_SIZE(sources); n++) {
            struct operand words = op->src[sources[n]];
            for (int i = words.index; i < words.index + words.words && i < SCALAR_SCC; i++) {
                wave->scalar[i] = UINT32_MAX;
                for (long halvings = 1 + nrand48(seed) % 6; halvings; halvings--)
                    wave->scalar[i] &= (uint32_t)jrand48(seed);
            }
        }
        if (reaches_texels(wave, op))
            return true;
    }
    return false;
}

/* The opcode, if the instruction set has it, with all other bits drawn at random. */
static bool draw_instruction(const struct isa *isa, const struct opcode *opcode,
                             struct instruction *instruction)
{
    uint32_t words[MAX_INSTRUCTION_WORDS];
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        words[i] = (uint32_t)jrand48(seed);
    const struct encoding *encoding = NULL;
    for (unsigned tries = 0; opcode->isas >> isa->id & 1 && tries < 4096 &&
                             (!encoding || encoding->format != opcode->format);
         tries++)
        encoding = isa_encoding(isa, words[0] = (uint32_t)jrand48(seed));
    if (!encoding)
        return false;
    uint32_t field = ((1U << encoding->opcode_width) - 1) << encoding->opcode_shift;
    words[0] = (words[0] & ~field) | ((uint32_t)opcode->number << encoding->opcode_shift & field);
    return decode(isa, words, instruction);
}

static void open_worlds(struct device *device, unsigned lanes)
{
    static const struct shader_launch launch;
    wave_set_lanes(before, lanes);
    for (struct world *world = worlds; world < worlds + ARRAY_SIZE(worlds); world++) {
        world->memory.resolve = resolve;
        world->spans.memory = &world->memory;
        world->workgroup.horizon = NO_HORIZON;
        world->workgroup.size[0] = lanes;
        world->workgroup.size[1] = world->workgroup.size[2] = 1;
        struct wave *wave = world->wave;
        wave_set_lanes(wave, lanes);
        wave->spans = &world->spans;
        wave->workgroup = &world->workgroup;
        wave->device = device;
        wave->launch = &launch;
        wave->lds = world->contents.lds;
        wave->lds_size = LDS_SIZE;
    }
}

static void steps_keep_to_their_operands(void **state)
{
    (void)state;
    struct translator *t = translator_create();
    struct lowering lowering = {.width = shader_host_width()};
    uint64_t kinds = 0;
    unsigned images = 0;
    size_t opcode_count;
    const struct opcode *opcodes = isa_opcodes(&opcode_count);
    for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
        noise[i] = (uint32_t)jrand48(seed) & (nrand48(seed) % 2 ? UINT32_MAX : LDS_SIZE - 8);
    memcpy(&worlds[0].contents, noise, sizeof(worlds->contents));
    before = wave_create();
    worlds[0].wave = wave_create();
    worlds[1].wave = wave_create();

    for (enum isa_id id = 0; id < ISA_COUNT; id++) {
        struct device device = {.isa = isa_by_id(id)};
        for (unsigned number = 0; number < opcode_count; number++) {
            unsigned lanes =
                device.isa->generation >= 10 && nrand48(seed) % 2 ? HALF_LANES : MAX_LANES;
            struct instruction instruction;
            translator_begin(t, device.isa, lanes, (uint32_t)nrand48(seed) & 0x3ff, 0);
            if (!draw_instruction(device.isa, &opcodes[number], &instruction) ||
                !translate_instruction(t, &instruction))
                continue;
            open_worlds(&device, lanes);
            fill_with_noise(worlds[0].wave);
            for (const struct ir_op *op = t->ops;
                 op < t->ops + t->op_count && op->kind < IR_READ_CLOCK; op++) {
                if (op->kind == IR_IMAGE_ACCESS)
                    images += draw_descriptors(worlds[0].wave, op);
                struct step steps[3];
                size_t count = lower_to_steps(&lowering, op, 1, lanes, steps);
                steps[count].run = stop;
                if (count)
                    check_step(&steps[count - 1], instruction.name);
                kinds |= (uint64_t)1 << op->kind;
            }
            fesetround(FE_TONEAREST);
        }
    }
    assert_int_equal(kinds, ((uint64_t)1 << IR_READ_CLOCK) - 1);
    assert_in_range(images, 100, UINT32_MAX);
    wave_destroy(before);
    wave_destroy(worlds[0].wave);
    wave_destroy(worlds[1].wave);
    free(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_keep_to_their_operands)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
