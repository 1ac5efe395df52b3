/* Registers chosen at run time by M0. Out of range, a read gives register 0 and a write is dropped.
 */
#include "kmd/shader/ops/indexing.h"

#include <string.h>

#include "kmd/shader/ops/families.h"
#include "kmd/shader/ops/modifiers.h"
#include "kmd/shader/ops/system.h"

enum {
    VGPRS = CODE_AGPR - CODE_VGPR
};

/* The bits of M0 that hold an index. */
enum index_field {
    NO_INDEX = 0,
    ALL_OF_M0 = 32,
    LOW_BYTE = 8,
    LOW_FIELD = 10,
    HIGH_FIELD = 16 << 8 | 10
};

/* The register is src[1] plus the index in field src[2]; option is the number of words. */
static uint64_t register_number(const struct wave *wave, const struct step *step)
{
    uint64_t mask = ((uint64_t)1 << (step->src[2] & 0xff)) - 1;
    return step->src[1] + (wave->scalar[CODE_M0] >> (step->src[2] >> 8) & mask);
}

static struct step *read_vector(struct wave *wave, struct step *step)
{
    uint64_t number = register_number(wave, step);
    number = number + step->option <= VGPRS ? number : 0;
    memcpy(row_at(wave, step->dst), &wave->vector[number * wave->lanes],
           (size_t)step->option * wave->row_size);
    return next_step(wave, step);
}

static struct step *write_vector(struct wave *wave, struct step *step)
{
    uint64_t number = register_number(wave, step);
    for (size_t word = 0; number + step->option <= VGPRS && word < step->option; word++)
        FOR_EACH_LANE_IN(lane, lane_mask(wave, step->mask))
    wave->vector[(number + word) * wave->lanes + lane] =
        row_at(wave, step->src[0])[word * wave->lanes + lane];
    return next_step(wave, step);
}

static struct step *read_scalar(struct wave *wave, struct step *step)
{
    uint64_t number = register_number(wave, step);
    set_scalar_pair(wave, step->dst,
                    scalar_pair(wave, number + step->option <= CODE_TTMP ? (unsigned)number : 0));
    return next_step(wave, step);
}

static struct step *write_scalar(struct wave *wave, struct step *step)
{
    uint64_t number = register_number(wave, step);
    if (number + step->option <= CODE_TTMP)
        memcpy(&wave->scalar[number], &wave->scalar[step->src[0]], step->option * sizeof(uint32_t));
    return next_step(wave, step);
}

static struct step *emit_indexed(struct translator *t, step_function *run, unsigned number,
                                 enum index_field field, unsigned words)
{
    struct step *step = emit(t, run);
    step->src[1] = number;
    step->src[2] = field;
    step->option = (uint8_t)words;
    step->mask = t->write_mask;
    return step;
}

static struct operand read_rows_at(struct translator *t, unsigned code, enum index_field field,
                                   unsigned words)
{
    vector_rows(t, code, words);
    return in_row(emit_indexed(t, read_vector, code - CODE_VGPR, field, words)->dst =
                      temporary_rows(t, words));
}

static void write_rows_at(struct translator *t, unsigned code, enum index_field field,
                          struct operand value, unsigned words)
{
    uint32_t rows = as_rows(t, value, words);
    vector_rows(t, code, words);
    emit_indexed(t, write_vector, code - CODE_VGPR, field, words)->src[0] = rows;
}

struct operand read_indexed(struct translator *t, unsigned code, unsigned words)
{
    return read_rows_at(t, code, LOW_BYTE, words);
}

void write_indexed(struct translator *t, unsigned code, struct operand value, unsigned words)
{
    write_rows_at(t, code, LOW_BYTE, value, words);
}

enum {
    INDEXED_SOURCE = 1,
    INDEXED_DESTINATION = 2,
    TWO_FIELDS = 4,
    TWO_WORDS = 8,
    SWAPS = 16
};

static enum index_field field_for(unsigned kind, unsigned side)
{
    if (kind & TWO_FIELDS)
        return side == INDEXED_SOURCE ? LOW_FIELD : HIGH_FIELD;
    return kind & side ? ALL_OF_M0 : NO_INDEX;
}

static void move_vector(struct translator *t, unsigned kind)
{
    unsigned source = t->instruction->src[0], dst = t->instruction->dst;
    enum index_field from = field_for(kind, INDEXED_SOURCE),
                     to = field_for(kind, INDEXED_DESTINATION);
    if (from && t->instruction->extension)
        reject(t, "is not implemented with DPP or SDWA");
    struct operand value =
        from ? read_rows_at(t, source, from, 1) : read_modified(t, 0, B32, DENORMALS_KEPT);
    if (kind & SWAPS)
        write_rows_at(t, source, from, read_rows_at(t, dst, to, 1), 1);
    write_rows_at(t, dst, to, value, 1);
}

static void move_scalar(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    enum index_field from = field_for(kind, INDEXED_SOURCE),
                     to = field_for(kind, INDEXED_DESTINATION);
    unsigned words = kind & TWO_WORDS ? 2 : 1;
    uint8_t value = temporary_pair(t);
    if (from)
        emit_indexed(t, read_scalar, instruction->src[0], from, words)->dst = value;
    else
        emit_scalar_move(t, value,
                         source_operand(t, instruction->src[0], words == 2 ? KIND_U64 : KIND_32),
                         words);
    if (to)
        emit_indexed(t, write_scalar, instruction->dst, to, words)->src[0] = value;
    else
        emit_scalar_move(t, scalar_destination(t, instruction->dst, words), in_scalar(value),
                         words);
}

static struct step *set_m0_bits(struct wave *wave, struct step *step)
{
    uint32_t *m0 = &wave->scalar[CODE_M0];
    *m0 = (*m0 & ~step->src[1]) | (source_u32(wave, step, 0) & step->src[1]);
    return next_step(wave, step);
}

static void change_m0(struct translator *t, struct operand value, uint32_t mask)
{
    struct step *step = emit(t, set_m0_bits);
    set_source(step, 0, value);
    step->src[1] = mask;
}

enum {
    SETS_INDEX = 1,
    SETS_OPERANDS = 2,
    SWITCHES = 4
};

static void set_indexing(struct translator *t, unsigned what)
{
    const struct instruction *instruction = t->instruction;
    if (what & SETS_INDEX)
        change_m0(t, source_operand(t, instruction->src[0], KIND_32), 0xff);
    if (what & SETS_OPERANDS) {
        uint32_t operands =
            (what & SETS_INDEX ? instruction->src[1] : (uint32_t)instruction->immediate) & 15;
        change_m0(t, constant(operands << 12), 0xf000);
        change_mode(t, 15U << MODE_INDEXED_SHIFT, operands << MODE_INDEXED_SHIFT);
    }
    if (what == SWITCHES)
        change_mode(t, MODE_INDEXING | 15U << MODE_INDEXED_SHIFT, 0);
    else if (what & SWITCHES)
        change_mode(t, MODE_INDEXING, MODE_INDEXING);
}

static const struct special_row rows[] = {
    {"v_movrels_b32", move_vector, INDEXED_SOURCE},
    {"v_movreld_b32", move_vector, INDEXED_DESTINATION},
    {"v_movrelsd_b32", move_vector, INDEXED_SOURCE | INDEXED_DESTINATION},
    {"v_movrelsd_2_b32", move_vector, TWO_FIELDS},
    {"v_swaprel_b32", move_vector, TWO_FIELDS | SWAPS},
    {"s_movrels_b32", move_scalar, INDEXED_SOURCE},
    {"s_movrels_b64", move_scalar, INDEXED_SOURCE | TWO_WORDS},
    {"s_movreld_b32", move_scalar, INDEXED_DESTINATION},
    {"s_movreld_b64", move_scalar, INDEXED_DESTINATION | TWO_WORDS},
    {"s_movrelsd_2_b32", move_scalar, TWO_FIELDS},
    {"s_set_gpr_idx_on", set_indexing, SETS_INDEX | SETS_OPERANDS | SWITCHES},
    {"s_set_gpr_idx_off", set_indexing, SWITCHES},
    {"s_set_gpr_idx_idx", set_indexing, SETS_INDEX},
    {"s_set_gpr_idx_mode", set_indexing, SETS_OPERANDS},
};

bool translate_indexing(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
