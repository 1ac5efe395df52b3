#include "kmd/shader/isa/isa.h"

#include "kmd/base/util.h"

#define CDNA2 (TRAIT_SRAM_ECC | TRAIT_PACKED_IDS | TRAIT_AGPR_OPERANDS | TRAIT_SWIZZLES_BY_LANE)
#define CDNA3 (CDNA2 | TRAIT_ARCHITECTED_SCRATCH)
#define RDNA3 (TRAIT_PACKED_IDS | TRAIT_ARCHITECTED_SCRATCH)

static const struct isa isas[ISA_COUNT] = {
    {"gfx900", ISA_GFX900, 9, 0},
    {"gfx906", ISA_GFX906, 9, 0},
    {"gfx908", ISA_GFX908, 9, TRAIT_SRAM_ECC},
    {"gfx90a", ISA_GFX90A, 9, CDNA2},
    {"gfx942", ISA_GFX942, 9, CDNA3 | TRAIT_FP8_UNSIGNED_ZERO},
    {"gfx950", ISA_GFX950, 9, CDNA3 | TRAIT_LARGE_LDS},
    {"gfx1010", ISA_GFX1010, 10, 0},
    {"gfx1012", ISA_GFX1012, 10, 0},
    {"gfx1030", ISA_GFX1030, 10, 0},
    {"gfx1100", ISA_GFX1100, 11, RDNA3},
    {"gfx1150", ISA_GFX1150, 11, RDNA3},
    {"gfx1200", ISA_GFX1200, 12, RDNA3},
};

static const struct {
    uint32_t first, last;
    enum isa_id id;
} targets[] = {
    {90000, 90002, ISA_GFX900},    {90006, 90006, ISA_GFX906},    {90008, 90008, ISA_GFX908},
    {90009, 90009, ISA_GFX900},    {90010, 90010, ISA_GFX90A},    {90012, 90012, ISA_GFX900},
    {90400, 90402, ISA_GFX942},    {90500, 90500, ISA_GFX950},    {100100, 100100, ISA_GFX1010},
    {100101, 100102, ISA_GFX1012}, {100103, 100103, ISA_GFX1010}, {100300, 100306, ISA_GFX1030},
    {110000, 110003, ISA_GFX1100}, {110500, 110503, ISA_GFX1150}, {120000, 120001, ISA_GFX1200},
};

static const struct encoding encodings[] = {
#define ENCODING(format, ...) {FORMAT_##format, __VA_ARGS__},
#define OPCODE(...)
#include "kmd/shader/isa/opcodes.inc"
#undef ENCODING
#undef OPCODE
};

/* Sorted by format, then number. */
static const struct opcode opcodes[] = {
#define ENCODING(...)
#define OPCODE(format, number, isas, name) {FORMAT_##format, number, isas, #name},
#include "kmd/shader/isa/opcodes.inc"
};

const struct isa *isa_for_target(uint32_t gfx_target_version)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        if (gfx_target_version >= targets[i].first && gfx_target_version <= targets[i].last)
            return &isas[targets[i].id];
    return NULL;
}

const struct isa *isa_by_id(enum isa_id id)
{
    return &isas[id];
}

const struct encoding *isa_encoding(const struct isa *isa, uint32_t word)
{
    for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
        const struct encoding *encoding = &encodings[i];
        if ((word & encoding->mask) == encoding->match &&
            encoding->generations >> isa->generation & 1)
            return encoding;
    }
    return NULL;
}

static unsigned sort_key(unsigned format, unsigned number)
{
    return format << 16 | number;
}

const char *isa_mnemonic(const struct isa *isa, enum format format, unsigned number)
{
    unsigned key = sort_key(format, number);
    size_t low = 0;
    for (size_t high = ARRAY_SIZE(opcodes); low < high;) {
        size_t middle = (low + high) / 2;
        if (sort_key(opcodes[middle].format, opcodes[middle].number) < key)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < ARRAY_SIZE(opcodes) && sort_key(opcodes[low].format, opcodes[low].number) == key;
         low++)
        if (opcodes[low].isas >> isa->id & 1)
            return opcodes[low].name;
    return NULL;
}

const struct opcode *isa_opcodes(size_t *count)
{
    *count = ARRAY_SIZE(opcodes);
    return opcodes;
}
