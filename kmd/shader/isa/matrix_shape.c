#include "kmd/shader/isa/matrix_shape.h"

#include <stdio.h>
#include <string.h>

#include "kmd/base/util.h"
#include "kmd/shader/isa/mnemonic.h"

static const char element_names[ELEMENT_COUNT][12] = {
    [ELEMENT_F64] = "f64",        [ELEMENT_F32] = "f32",   [ELEMENT_XF32] = "xf32",
    [ELEMENT_F16] = "f16",        [ELEMENT_BF16] = "bf16", [ELEMENT_BF8] = "bf8",
    [ELEMENT_FP8] = "fp8 f8f6f4", [ELEMENT_I32] = "i32",   [ELEMENT_I8] = "i8 iu8",
    [ELEMENT_I4] = "iu4",
};

/* Leaves element as it is if word names none. */
static void parse_element(const char *word, enum element *element)
{
    for (unsigned i = 0; i < ELEMENT_COUNT; i++)
        if (has_name(element_names[i], word))
            *element = i;
}

/* Older mnemonics do not give the number. There are as many blocks as fill every lane's share. */
static unsigned count_blocks(const struct isa *isa, const char *mnemonic,
                             const struct matrix_shape *shape)
{
    enum element element = shape->factors[FACTOR_A];
    unsigned least_share = element_bits(element) >= 32 ? 1 : 4;
    if (element == ELEMENT_BF16 && isa->id <= ISA_GFX90A && !strstr(mnemonic, "_1k"))
        least_share = 2;
    return (unsigned)max_u64(64 * least_share / (shape->size * shape->depth), 1);
}

bool parse_matrix_shape(const struct isa *isa, const char *mnemonic, struct matrix_shape *shape)
{
    char family[8], result[8], types[MAX_NAME];
    *shape = (struct matrix_shape){0};
    if (!strstr(mnemonic, "ma") || sscanf(mnemonic, "v_%7[a-z]_%7[a-z0-9]_%ux%*ux%u%23s", family,
                                          result, &shape->size, &shape->depth, types) != 5)
        return false;
    shape->sparse = has_name("smfmac swmmac", family);
    shape->encodes_factors = strstr(types, "f8f6f4") != NULL;
    parse_element(result, &shape->result);

    /* The last type is B's, and the first A's. */
    enum element *a = &shape->factors[FACTOR_A], *b = &shape->factors[FACTOR_B];
    *a = *b = ELEMENT_COUNT;
    for (char *rest = types; rest;) {
        parse_element(strsep(&rest, "_"), b);
        *a = *a == ELEMENT_COUNT ? *b : *a;
    }
    if (*a == ELEMENT_COUNT)
        return false;
    shape->blocks = count_blocks(isa, mnemonic, shape);
    return true;
}
