#include "kmd/shader/isa/decode.h"

#include <string.h>

#include "kmd/base/util.h"

struct decoder {
    const struct isa *isa;
    struct instruction *out;
    uint64_t word; /* the first two */
};

static uint32_t field(const struct decoder *d, unsigned high, unsigned low)
{
    return bits(d->word, high, low);
}

static bool flag(const struct decoder *d, unsigned bit)
{
    return d->word >> bit & 1;
}

static int32_t signed_field(const struct decoder *d, unsigned high, unsigned low)
{
    return (int32_t)((int64_t)(d->word << (63 - high)) >> (63 - high + low));
}

/* GFX11 exchanged the codes of M0 and NULL. */
static uint16_t operand(const struct decoder *d, unsigned high, unsigned low)
{
    uint32_t code = field(d, high, low);
    bool exchanged = d->isa->generation >= 11 && (code == CODE_M0 || code == CODE_NULL);
    return (uint16_t)(code ^ exchanged);
}

static uint16_t vgpr(const struct decoder *d, unsigned low)
{
    return (uint16_t)(CODE_VGPR + field(d, low + 7, low));
}

/* A memory instruction's data register, which acc_bit can make an AGPR. */
static uint16_t data_register(const struct decoder *d, unsigned low, unsigned acc_bit)
{
    bool agpr = d->isa->traits & TRAIT_AGPR_OPERANDS && flag(d, acc_bit);
    return (uint16_t)((agpr ? CODE_AGPR : CODE_VGPR) + field(d, low + 7, low));
}

static uint32_t next_word(struct instruction *out)
{
    out->size += 4;
    return out->words[out->size / 4 - 1];
}

static bool always_has_literal(const char *name)
{
    return name && (strstr(name, "ak_f") || strstr(name, "mk_f") || strstr(name, "_imm32"));
}

static void take_literal(struct instruction *out)
{
    if (out->src[0] == CODE_LITERAL || out->src[1] == CODE_LITERAL || out->src[2] == CODE_LITERAL ||
        out->second.src[0] == CODE_LITERAL || always_has_literal(out->name) ||
        always_has_literal(out->second.name))
        out->literal = next_word(out);
}

static void decode_scalar(const struct decoder *d)
{
    struct instruction *out = d->out;
    enum format format = out->format;
    if (format != FORMAT_SOPC && format != FORMAT_SOPP)
        out->dst = operand(d, 22, 16);
    if (format == FORMAT_SOPK || format == FORMAT_SOPP)
        out->immediate = signed_field(d, 15, 0);
    else
        out->src[0] = operand(d, 7, 0);
    if (format == FORMAT_SOP2 || format == FORMAT_SOPC)
        out->src[1] = operand(d, 15, 8);
    take_literal(out);
}

static void decode_sdwa(const struct decoder *d)
{
    struct instruction *out = d->out;
    out->size += 4;
    out->extension = EXTENSION_SDWA;
    out->src[0] = flag(d, 55) ? operand(d, 39, 32) : vgpr(d, 32);
    if (flag(d, 63) && out->format != FORMAT_VOP1)
        out->src[1] -= CODE_VGPR;
    out->sdwa.src_select[0] = (uint8_t)field(d, 50, 48);
    out->sdwa.src_select[1] = (uint8_t)field(d, 58, 56);
    out->sdwa.sign_extend = flag(d, 51) | flag(d, 59) << 1;
    out->neg = flag(d, 52) | flag(d, 60) << 1;
    out->abs = flag(d, 53) | flag(d, 61) << 1;
    if (out->format == FORMAT_VOPC) {
        out->scalar_dst = flag(d, 47) ? operand(d, 46, 40) : CODE_VCC;
        return;
    }
    out->sdwa.dst_select = (uint8_t)field(d, 42, 40);
    out->sdwa.dst_unused = (uint8_t)field(d, 44, 43);
    out->clamp = flag(d, 45);
    out->omod = (uint8_t)field(d, 47, 46);
}

static bool decode_dpp(const struct decoder *d, bool has_modifiers)
{
    struct instruction *out = d->out;
    unsigned code = out->src[0];
    bool dpp8 = d->isa->generation >= 10 && (code == CODE_DPP8 || code == CODE_DPP8_FETCH_INACTIVE);
    if (!dpp8 && code != CODE_DPP16)
        return false;

    uint32_t word = next_word(out);
    out->src[0] = (uint16_t)(CODE_VGPR + bits(word, 7, 0));
    out->extension = dpp8 ? EXTENSION_DPP8 : EXTENSION_DPP16;
    if (dpp8) {
        out->dpp = (struct dpp_fields){word >> 8, 0xf, 0xf, true, code != CODE_DPP8};
        return true;
    }
    out->dpp = (struct dpp_fields){
        .control = bits(word, 16, 8),
        .row_mask = (uint8_t)bits(word, 31, 28),
        .bank_mask = (uint8_t)bits(word, 27, 24),
        .bound_control = bits(word, 19, 19),
        .fetch_inactive = d->isa->generation >= 10 && bits(word, 18, 18),
    };
    if (has_modifiers) {
        out->neg = (uint8_t)(bits(word, 20, 20) | bits(word, 22, 22) << 1);
        out->abs = (uint8_t)(bits(word, 21, 21) | bits(word, 23, 23) << 1);
    }
    return true;
}

static void decode_short_vector(const struct decoder *d)
{
    struct instruction *out = d->out;
    out->scalar_dst = CODE_VCC;
    out->src[0] = operand(d, 8, 0);
    if (out->format != FORMAT_VOP1)
        out->src[1] = vgpr(d, 9);
    if (out->format != FORMAT_VOPC)
        out->dst = vgpr(d, 17);
    if (out->src[0] == CODE_SDWA && d->isa->generation <= 10)
        decode_sdwa(d);
    else if (!decode_dpp(d, true))
        take_literal(out);
}

static void decode_long_vector(const struct decoder *d)
{
    struct instruction *out = d->out;
    out->dst = vgpr(d, 0);
    for (unsigned i = 0; i < 3; i++)
        out->src[i] = operand(d, 40 + 9 * i, 32 + 9 * i);
    out->clamp = flag(d, 15);
    out->neg = (uint8_t)field(d, 63, 61);
    if (out->format == FORMAT_VOP3P) {
        out->neg_hi = (uint8_t)field(d, 10, 8);
        out->op_sel = (uint8_t)field(d, 13, 11);
        out->op_sel_hi = (uint8_t)(field(d, 60, 59) | field(d, 14, 14) << 2);
    } else {
        bool compare = out->opcode < 256;
        out->scalar_dst = compare ? operand(d, 7, 0) : operand(d, 14, 8);
        out->abs = (uint8_t)field(d, 10, 8);
        out->op_sel = (uint8_t)field(d, 14, 11);
        out->omod = (uint8_t)field(d, 60, 59);
    }
    /* gfx950 scales an MFMA by putting v_mfma_ld_scale_b32 before it. */
    if (out->format == FORMAT_VOP3P && d->isa->id == ISA_GFX950 && out->opcode == 44 &&
        (out->words[2] >> 16 == 0xd3ad || out->words[2] >> 16 == 0xd3ae))
        out->size += 8;
    if (d->isa->generation >= 11 && decode_dpp(d, false))
        return;
    if (d->isa->generation >= 10)
        take_literal(out);
}

/* From GFX11 on. The older form reads LDS, which only graphics fills. */
static void decode_interpolation(const struct decoder *d)
{
    struct instruction *out = d->out;
    out->dst = vgpr(d, 0);
    for (unsigned i = 0; i < 3; i++)
        out->src[i] = operand(d, 40 + 9 * i, 32 + 9 * i);
    out->op_sel = (uint8_t)field(d, 14, 11);
    out->clamp = flag(d, 15);
    out->neg = (uint8_t)field(d, 63, 61);
}

static void decode_dual(const struct decoder *d)
{
    struct instruction *out = d->out;
    out->second.name = out->name;
    out->name = out->name ? isa_mnemonic(d->isa, FORMAT_VOPD, field(d, 25, 22)) : NULL;
    out->scalar_dst = CODE_VCC;
    out->dst = vgpr(d, 56);
    out->src[0] = operand(d, 8, 0);
    out->src[1] = vgpr(d, 9);
    out->second.dst = (uint16_t)(CODE_VGPR + (field(d, 55, 49) << 1 | !flag(d, 56)));
    out->second.src[0] = operand(d, 40, 32);
    out->second.src[1] = vgpr(d, 41);
    take_literal(out);
}

/* GLC says that a load misses the first cache, or that an atomic returns. CDNA3 calls it SC0. */
static void decode_cache_bits(const struct decoder *d, unsigned glc_bit, unsigned sc1_bit)
{
    struct memory_fields *memory = &d->out->memory;
    memory->returns = flag(d, glc_bit);
    if (d->isa->id == ISA_GFX942 || d->isa->id == ISA_GFX950)
        memory->scope = (uint8_t)(flag(d, sc1_bit) << 1 | flag(d, glc_bit));
    else
        memory->scope = flag(d, glc_bit) ? SCOPE_SYSTEM : SCOPE_WAVE;
}

static void decode_scalar_memory(const struct decoder *d)
{
    struct memory_fields *memory = &d->out->memory;
    unsigned generation = d->isa->generation;
    d->out->dst = memory->data[0] = operand(d, 12, 6);
    memory->base = (uint16_t)(field(d, 5, 0) * 2);
    memory->returns = generation <= 10 && flag(d, 16);
    if (generation >= 12)
        memory->scope = (uint8_t)field(d, 22, 21);
    else
        memory->scope = flag(d, generation == 11 ? 14 : 16) ? SCOPE_SYSTEM : SCOPE_WAVE;
    if (generation >= 10 || flag(d, 17))
        memory->offset = signed_field(d, generation >= 12 ? 55 : 52, 32);
    if (generation >= 10 || flag(d, 14))
        memory->scalar_offset = operand(d, 63, 57);
    else if (!flag(d, 17))
        memory->scalar_offset = operand(d, 38, 32);
}

static void decode_data_share(const struct decoder *d)
{
    struct memory_fields *memory = &d->out->memory;
    memory->offset = (int32_t)field(d, 15, 0);
    memory->gds = d->isa->generation <= 11 && flag(d, d->isa->generation == 9 ? 16 : 17);
    memory->address = vgpr(d, 32);
    memory->data[0] = data_register(d, 40, 25);
    memory->data[1] = data_register(d, 48, 25);
    d->out->dst = data_register(d, 56, 25);
}

/* What GFX12's flat and buffer encodings share. */
static void decode_three_word_memory(const struct decoder *d)
{
    struct instruction *out = d->out;
    out->dst = vgpr(d, 32);
    out->memory.returns = flag(d, 52);
    out->memory.scope = (uint8_t)field(d, 51, 50);
    out->memory.address = (uint16_t)(CODE_VGPR + bits(out->words[2], 7, 0));
    out->memory.offset = (int32_t)out->words[2] >> 8;
}

static void decode_flat(const struct decoder *d)
{
    enum {
        NO_BASE = 0x7f
    };
    struct instruction *out = d->out;
    struct memory_fields *memory = &out->memory;
    unsigned generation = d->isa->generation;
    bool architected = d->isa->traits & TRAIT_ARCHITECTED_SCRATCH;
    bool scratch_has_address = false;

    if (generation >= 12) {
        decode_three_word_memory(d);
        memory->data[0] = vgpr(d, 55);
        memory->base = operand(d, 6, 0);
        scratch_has_address = flag(d, 49);
    } else {
        unsigned top = generation == 10 ? 11 : 12;
        memory->offset =
            out->format == FORMAT_FLAT ? (int32_t)field(d, top - 1, 0) : signed_field(d, top, 0);
        decode_cache_bits(d, generation == 11 ? 14 : 16, 25);
        memory->to_lds = !architected && flag(d, 13);
        memory->address = vgpr(d, 32);
        memory->data[0] = data_register(d, 40, 55);
        memory->base = operand(d, 54, 48);
        out->dst = data_register(d, 56, 55);
        if (architected)
            scratch_has_address = flag(d, generation == 9 ? 13 : 55);
        else
            scratch_has_address = memory->base == (generation == 9 ? NO_BASE : CODE_NULL);
    }
    if (out->format == FORMAT_FLAT || memory->base == NO_BASE)
        memory->base = CODE_NULL;
    if (out->format == FORMAT_SCRATCH && !scratch_has_address)
        memory->address = CODE_NULL;
}

static void decode_buffer(const struct decoder *d)
{
    struct instruction *out = d->out;
    struct memory_fields *memory = &out->memory;
    unsigned generation = d->isa->generation;

    if (generation >= 12) {
        decode_three_word_memory(d);
        memory->scalar_offset = operand(d, 6, 0);
        memory->reports_miss = flag(d, 22);
        memory->base = operand(d, 47, 41);
        memory->format = (uint8_t)field(d, 61, 55);
        memory->has_offset = flag(d, 62);
        memory->has_index = flag(d, 63);
    } else {
        memory->offset = (int32_t)field(d, 11, 0);
        memory->has_offset = flag(d, generation == 11 ? 54 : 12);
        memory->has_index = flag(d, generation == 11 ? 55 : 13);
        decode_cache_bits(d, 14, out->format == FORMAT_MTBUF ? 53 : 15);
        memory->to_lds = generation <= 10 && out->format == FORMAT_MUBUF && flag(d, 16);
        memory->format = (uint8_t)field(d, 25, 19);
        memory->address = vgpr(d, 32);
        memory->base = (uint16_t)(field(d, 52, 48) * 4);
        memory->scalar_offset = operand(d, 63, 56);
        memory->reports_miss =
            !(d->isa->traits & TRAIT_AGPR_OPERANDS) && flag(d, generation == 11 ? 53 : 55);
        out->dst = data_register(d, 40, 55);
    }
    memory->data[0] = out->dst;
}

static void add_image_addresses(struct image_fields *image, uint32_t word, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        image->addresses[image->address_count++] = (uint8_t)(word >> 8 * i);
}

/*
 * Both image decoders pass over TFE and LWE. Those ask for a status that only partially resident
 * images write, and KFD has none.
 */
static void decode_three_word_image(const struct decoder *d)
{
    struct instruction *out = d->out;
    bool samples = out->format == FORMAT_SAMPLE;
    out->dst = out->memory.data[0] = vgpr(d, 32);
    out->memory.returns = flag(d, 52);
    out->memory.scope = (uint8_t)field(d, 51, 50);
    out->memory.base = operand(d, 47, 41);
    out->image = (struct image_fields){
        .sampler = samples ? operand(d, 61, 55) : CODE_NULL,
        .dimension = (uint8_t)field(d, 2, 0),
        .component_mask = (uint8_t)field(d, 25, 22),
        .is_unnormalized = samples && flag(d, 13),
        .has_short_descriptor = flag(d, 4),
        .has_half_address = flag(d, 6),
        .has_half_data = flag(d, 5),
    };
    add_image_addresses(&out->image, out->words[2], 4);
    add_image_addresses(&out->image, field(d, 63, 56), !samples);
}

static void decode_image(const struct decoder *d)
{
    struct instruction *out = d->out;
    bool gfx9 = d->isa->generation == 9, gfx11 = d->isa->generation == 11;
    out->dst = out->memory.data[0] = data_register(d, 40, 16);
    out->memory.base = (uint16_t)(field(d, 52, 48) * 4);
    decode_cache_bits(d, gfx11 ? 14 : 13, 0);
    out->image = (struct image_fields){
        .sampler = (uint16_t)((gfx11 ? field(d, 62, 58) : field(d, 57, 53)) * 4),
        .dimension = (uint8_t)(gfx9    ? (flag(d, 14) ? DIMENSION_2D_ARRAY : DIMENSION_2D)
                               : gfx11 ? field(d, 4, 2)
                                       : field(d, 5, 3)),
        .component_mask = (uint8_t)field(d, 11, 8),
        .is_unnormalized = flag(d, gfx11 ? 7 : 12),
        .has_short_descriptor = !gfx9 && flag(d, 15),
        .has_half_address = flag(d, gfx9    ? 15
                                    : gfx11 ? 16
                                            : 62),
        .has_half_data = flag(d, gfx11 ? 17 : 63),
    };
    add_image_addresses(&out->image, field(d, 39, 32), 1);
    for (unsigned more = gfx9 ? 0 : gfx11 ? field(d, 0, 0) : field(d, 2, 1); more; more--)
        add_image_addresses(&out->image, next_word(out), 4);
}

static void decode_fields(const struct decoder *d)
{
    switch (d->out->format) {
    case FORMAT_SOP1:
    case FORMAT_SOP2:
    case FORMAT_SOPC:
    case FORMAT_SOPK:
    case FORMAT_SOPP:
        decode_scalar(d);
        break;
    case FORMAT_VOP1:
    case FORMAT_VOP2:
    case FORMAT_VOPC:
        decode_short_vector(d);
        break;
    case FORMAT_VOP3:
    case FORMAT_VOP3P:
        decode_long_vector(d);
        break;
    case FORMAT_INTERP:
        if (d->isa->generation >= 11)
            decode_interpolation(d);
        break;
    case FORMAT_VOPD:
        decode_dual(d);
        break;
    case FORMAT_SMEM:
        decode_scalar_memory(d);
        break;
    case FORMAT_DS:
        decode_data_share(d);
        break;
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH:
        decode_flat(d);
        break;
    case FORMAT_MUBUF:
    case FORMAT_MTBUF:
        decode_buffer(d);
        break;
    case FORMAT_IMAGE:
    case FORMAT_SAMPLE:
        if (d->isa->generation >= 12)
            decode_three_word_image(d);
        else
            decode_image(d);
        break;
    default:
        break;
    }
}

bool decode(const struct isa *isa, const uint32_t words[MAX_INSTRUCTION_WORDS],
            struct instruction *instruction)
{
    *instruction = (struct instruction){
        .size = 4,
        .dst = CODE_NULL,
        .src = {CODE_NULL, CODE_NULL, CODE_NULL},
        .scalar_dst = CODE_NULL,
        .memory = {CODE_NULL, {CODE_NULL, CODE_NULL}, CODE_NULL, .scalar_offset = CODE_NULL},
    };
    memcpy(instruction->words, words, sizeof(instruction->words));
    const struct encoding *encoding = isa_encoding(isa, words[0]);
    if (!encoding)
        return false;

    struct decoder decoder = {isa, instruction, join_u64(words[0], words[1])};
    unsigned opcode = words[0] >> encoding->opcode_shift & ((1U << encoding->opcode_width) - 1);
    if (encoding->opcode_top_bit >= 0)
        opcode |= (unsigned)flag(&decoder, (unsigned)encoding->opcode_top_bit)
                  << encoding->opcode_width;
    instruction->format = encoding->format;
    instruction->opcode = opcode;
    instruction->size = 4U * encoding->words;
    instruction->name = isa_mnemonic(isa, encoding->format, opcode);
    decode_fields(&decoder);
    return instruction->name != NULL;
}
