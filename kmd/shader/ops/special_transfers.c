#include "kmd/shader/ops/special_transfers.h"

#include <string.h>

#include "kmd/shader/ops/families.h"

struct step *emit_plain_transfer(struct translator *t, const char *name, unsigned skip)
{
    const struct instruction *original = t->instruction;
    struct instruction plain = *original;
    plain.name = name;
    plain.dst += skip;
    plain.memory.data[0] += skip;
    plain.memory.offset += 4 * (int32_t)skip;
    plain.memory.to_lds = false;
    if (original->memory.to_lds)
        reject(t, "is not implemented for LDS");
    t->instruction = &plain;
    if (plain.format == FORMAT_DS)
        translate_data_share(t);
    else
        translate_vector_memory(t);
    t->instruction = original;
    return &t->steps[t->step_count - 1];
}

static struct step *mask_by_m0(struct wave *wave, struct step *step)
{
    bool chosen = wave->scalar[CODE_M0] >> step->option & 1;
    set_scalar_pair(wave, step->dst, chosen ? scalar_pair(wave, CODE_EXEC) : 0);
    return next_step(wave, step);
}

/* M0 has a bit for each of 32 registers. */
static void transfer_block(struct translator *t, unsigned stores)
{
    unsigned first = stores ? t->instruction->memory.data[0] : t->instruction->dst;
    uint8_t mask = temporary_pair(t);
    for (unsigned n = 0; n < 32 && first + n < CODE_AGPR; n++) {
        struct step *step = emit(t, mask_by_m0);
        step->dst = mask;
        step->option = (uint8_t)n;
        emit_plain_transfer(t, stores ? "_store_b32" : "_load_b32", n)->mask = mask;
    }
}

/*
 * Each group of lanes has loaded a matrix, row after row, that has as many columns as the group has
 * lanes. Each lane takes one column.
 */
static struct step *transpose(struct wave *wave, struct step *step)
{
    unsigned width = step->option, words = step->src[1], group = step->src[2];
    unsigned per_word = 32 / width, count = words * per_word, lanes = wave->lanes;
    uint32_t loaded[4 * MAX_LANES], *rows = row_at(wave, step->dst);
    memcpy(loaded, rows, (size_t)words * wave->row_size);
    FOR_EACH_LANE_IN(lane, lane_mask(wave, CODE_EXEC))
    {
        for (unsigned word = 0; word < words; word++)
            rows[word * lanes + lane] = 0;
        for (unsigned i = 0; i < count; i++) {
            unsigned position = i * group + (unsigned)lane % group, item = position % count;
            uint32_t from =
                loaded[item / per_word * lanes + lane - lane % group + position / count];
            rows[i / per_word * lanes + lane] |=
                (from >> item % per_word * width & ((1U << width) - 1)) << i % per_word * width;
        }
    }
    return next_step(wave, step);
}

static void load_transposed(struct translator *t, unsigned width)
{
    bool from_lds = t->instruction->format == FORMAT_DS;
    if (!from_lds && t->lanes != HALF_LANES)
        reject(t, "is not implemented for wave64");
    uint32_t dst = emit_plain_transfer(t, from_lds ? "_load_b64" : "_load_b128", 0)->dst;
    struct step *step = emit(t, transpose);
    step->dst = dst;
    step->option = (uint8_t)width;
    step->src[1] = from_lds ? 2 : 4;
    step->src[2] = from_lds ? 16 : 8;
}

static const struct special_row rows[] = {
    {"global_load_block scratch_load_block", transfer_block, false},
    {"global_store_block scratch_store_block", transfer_block, true},
    {"ds_read_b64_tr_b16 global_load_tr_b128", load_transposed, 16},
    {"ds_read_b64_tr_b8", load_transposed, 8},
    {"ds_read_b64_tr_b4", load_transposed, 4},
};

bool translate_special_transfer(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
