#include "kmd/shader/translate.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/shader/ops/families.h"

const char NOT_IMPLEMENTED[] = "is not implemented";

struct translator *translator_create(void)
{
    struct translator *t = aligned_alloc(alignof(struct translator), sizeof(*t));
    if (t)
        memset(t->remembered, 0, sizeof(t->remembered));
    return t;
}

void translator_begin(struct translator *t, const struct isa *isa, enum lane_width width,
                      unsigned lanes, uint32_t mode, uint64_t pc)
{
    t->isa = isa;
    t->width = width;
    t->lanes = lanes;
    t->row_size = lanes * (uint32_t)sizeof(uint32_t);
    t->mode = mode;
    t->pc = pc;
    t->step_count = t->instruction_count = 0;
    t->ended = false;
}

bool translator_has_room(const struct translator *t)
{
    return !t->ended && t->step_count + MAX_INSTRUCTION_STEPS < MAX_BLOCK_STEPS &&
           t->instruction_count < MAX_BLOCK_STEPS;
}

static bool translate_by_family(struct translator *t)
{
    switch (t->instruction->format) {
    case FORMAT_SOP1:
    case FORMAT_SOP2:
    case FORMAT_SOPC:
    case FORMAT_SOPK:
    case FORMAT_SOPP:
        return translate_scalar_alu(t) || translate_control(t) || translate_barrier(t) ||
               translate_system(t) || translate_indexing(t) || translate_scalar_float(t);
    case FORMAT_SMEM:
        return translate_system(t) || translate_scalar_memory(t);
    case FORMAT_VOP1:
    case FORMAT_VOP2:
    case FORMAT_VOPC:
    case FORMAT_VOP3:
    case FORMAT_VOP3P:
        return translate_vector_alu(t) || translate_compare(t) || translate_packed(t) ||
               translate_cross_lane(t) || translate_irregular(t) || translate_indexing(t) ||
               translate_matrix(t) || translate_scalar_float(t) || translate_system(t) ||
               translate_scaled_conversion(t);
    case FORMAT_VOPD:
        return translate_dual(t);
    case FORMAT_DS:
        return translate_cross_lane(t) || translate_barrier(t) || translate_system(t) ||
               translate_special_transfer(t) || translate_data_share(t);
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH:
    case FORMAT_MUBUF:
    case FORMAT_MTBUF:
        return translate_system(t) || translate_vector_memory(t) || translate_typed_buffer(t) ||
               translate_special_transfer(t);
    default:
        return false;
    }
}

bool translate_instruction(struct translator *t, const struct instruction *instruction)
{
    unsigned first_step = t->step_count;
    t->instruction = instruction;
    t->problem = NULL;
    t->temporary_rows = t->temporary_scalars = 0;
    t->write_mask = CODE_EXEC;
    t->computed = NULL;
    t->instruction_count++;
    if (!translate_by_family(t))
        t->problem = NOT_IMPLEMENTED;
    if (t->problem) {
        t->step_count = first_step;
        t->instruction_count--;
        t->ended = false;
        return false;
    }
    t->pc += instruction->size;
    return true;
}

void translator_finish(struct translator *t)
{
    if (!t->ended)
        emit_jump(t, t->pc);
}

void reject(struct translator *t, const char *problem)
{
    if (!t->problem)
        t->problem = problem;
}

const void *find_row(struct translator *t, const void *table, size_t count, size_t row_size,
                     const char *name)
{
    uint64_t hash = (uintptr_t)table;
    for (const char *letter = name; *letter; letter++)
        hash = (hash + (uint8_t)*letter) * 0x9e3779b97f4a7c15;
    struct remembered_row *known = &t->remembered[(hash >> 32) % REMEMBERED_ROWS];
    if (known->table == table && strcmp(known->name, name) == 0)
        return known->row;
    *known = (struct remembered_row){.table = table};
    memcpy(known->name, name, strnlen(name, MAX_NAME - 1));
    for (size_t i = 0; i < count && !known->row; i++)
        if (has_name((const char *)table + i * row_size, name))
            known->row = (const char *)table + i * row_size;
    return known->row;
}

bool translate_special(struct translator *t, const struct special_row *row)
{
    if (row)
        row->translate(t, row->argument);
    return row != NULL;
}

struct step *emit(struct translator *t, step_function *run)
{
    if (t->step_count == MAX_BLOCK_STEPS) {
        reject(t, "takes too many steps");
        t->step_count--;
    }
    struct step *step = &t->steps[t->step_count++];
    t->computed = NULL;
    *step = (struct step){
        .run = run,
        .pc = t->pc,
        .mask = CODE_EXEC,
        .flag_in = SCALAR_ZERO,
        .flag_out = SCALAR_SINK,
        .count = (uint16_t)t->instruction_count,
    };
    return step;
}

void emit_data(struct translator *t, const void *bytes, size_t size)
{
    t->steps[t->step_count - 1].role = (uint16_t)(ROLE_WITH_DATA + DATA_STEPS(size));
    for (size_t done = 0; done < size; done += sizeof(struct step))
        memcpy(emit(t, NULL), (const char *)bytes + done,
               min_u64(size - done, sizeof(struct step)));
}

void set_source(struct step *step, unsigned n, struct operand operand)
{
    step->src[n] = operand.at;
    step->constant[n] = operand.constant;
}

const struct kernel_shape kernel_shapes[KERNEL_COUNT] = {
#define FLAGGED(name, variants, D, A, B, C, ...) {WORDS_##D, {WORDS_##A, WORDS_##B, WORDS_##C}},
#include "kmd/shader/lanes/kernels.inc"
#undef FLAGGED
};

/* The variant of kernel that takes the most of these sources straight from the scalar file. */
static step_function *best_variant(const struct translator *t, enum kernel kernel,
                                   unsigned *scalars)
{
    for (unsigned subset = *scalars;; subset = (subset - 1) & *scalars) {
        step_function *run = BY_WIDTH(t->width, kernel_step)(kernel, subset);
        if (run) {
            *scalars = subset;
            return run;
        }
    }
}

static struct operand copy(struct translator *t, struct operand operand, unsigned count)
{
    return compute1(t, count == 2 ? KERNEL_mov64 : KERNEL_mov, operand);
}

uint32_t as_rows(struct translator *t, struct operand operand, unsigned count)
{
    if (operand.is_row)
        return operand.at;
    if (is_constant(operand) && (uint32_t)operand.constant == 0 && count == 1)
        return ROW_ZERO;
    return copy(t, operand, count).at;
}

struct operand compute(struct translator *t, enum kernel kernel, struct operand a, struct operand b,
                       struct operand c)
{
    const uint8_t *words = kernel_shapes[kernel].src_words;
    struct operand sources[3] = {a, b, c};
    unsigned scalars = 0;
    for (unsigned n = 0; n < 3; n++)
        scalars |= (unsigned)(words[n] && !sources[n].is_row) << n;
    step_function *run = best_variant(t, kernel, &scalars);
    for (unsigned n = 0; n < 3; n++)
        if (!(scalars >> n & 1))
            sources[n] = words[n] ? in_row(as_rows(t, sources[n], words[n])) : NO_OPERAND;

    struct step *step = emit(t, run);
    step->dst = temporary_rows(t, kernel_shapes[kernel].dst_words);
    step->mask = SCALAR_ONES;
    step->role = (uint16_t)(ROLE_KERNEL + kernel);
    for (unsigned n = 0; n < 3; n++)
        set_source(step, n, sources[n]);
    t->computed = step;
    return in_row(step->dst);
}

void write_rows(struct translator *t, uint32_t dst, struct operand value, unsigned count)
{
    if (!value.is_row || !t->computed || t->computed->dst != value.at)
        copy(t, value, count);
    t->computed->dst = dst;
    t->computed->mask = t->write_mask;
    t->computed = NULL;
}
