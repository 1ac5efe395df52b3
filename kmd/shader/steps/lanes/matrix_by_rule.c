/* A matrix product by the card's rule: each tile's products, a stage at a time. */
#include "kmd/shader/steps/lanes/matrix.h"
#include "kmd/shader/steps/lanes/sums.h"

#define TILE_COLUMNS (TILE_BYTES / sizeof(float))
#define FOR_COLUMNS(i) _Pragma("GCC unroll 1") for (size_t i = 0; i < TILE_COLUMNS; i++)

_Static_assert(TILE_ROWS *TILE_COLUMNS == STAGE_LANES, "a stage has a lane for each sum of a tile");

struct split_matrix {
    alignas(64) float significands[MAX_MATRIX_ELEMENTS];
    int32_t exponents[MAX_MATRIX_ELEMENTS];
};

struct work {
    struct split_matrix a, b;
    struct stage stage;
};

ALWAYS_INLINE void multiply_stage(struct work *restrict w, const struct product *product,
                                  struct tile tile, size_t first, size_t count, enum tile_kind kind)
{
    size_t width = product->width;
    const uint32_t *choices = product->choices;
    for (size_t n = 0, at = first; n < count; n++, at += width)
        _Pragma("GCC unroll 4") for (size_t row = 0; row < TILE_ROWS; row++)
        {
            size_t a_first = at + tile.a + row;
            size_t b_first = (kind == TILE_SPARSE ? choices[a_first] : at) + tile.b;
            FOR_COLUMNS (i) {
                size_t a = a_first + (kind == TILE_QUADS ? i / QUAD_LANES * QUAD_LANES : 0);
                size_t b = b_first + i, lane = row * TILE_COLUMNS + i;
                w->stage.significands[n][lane] = w->a.significands[a] * w->b.significands[b];
                w->stage.exponents[n][lane] = w->a.exponents[a] + w->b.exponents[b];
            }
        }
}

ALWAYS_INLINE void sum_tile(struct work *w, const struct sum_rule *rule,
                            const struct product *product, struct tile tile, enum tile_kind kind)
{
    alignas(64) float sums[TILE_ROWS][TILE_COLUMNS];
    const register_f32 *addends = (const register_f32 *)product->addends + tile.result;
    register_f32 *results = (register_f32 *)product->results + tile.result;
    for (size_t row = 0; row < TILE_ROWS; row++)
        memcpy(sums[row], addends + row * product->stride, TILE_BYTES);
    for (size_t at = 0; at < product->a_elements; at += rule->products * product->width) {
        multiply_stage(w, product, tile, at, rule->products, kind);
        WIDE(add_stage)(rule, &w->stage, (float *)sums, STAGE_LANES);
    }
    for (size_t row = 0; row < TILE_ROWS; row++)
        memcpy(results + row * product->stride, sums[row], TILE_BYTES);
}

void WIDE(multiply_by_rule)(const struct matrix_plan *plan, const struct product *product)
{
    const struct sum_rule *rule = &plan->rule;
    struct work w;
    size_t b_elements = plan->factors[FACTOR_B].depth * product->width;
    WIDE(split_factors)
    (rule, FACTOR_A, product->a, product->a_elements, w.a.significands, w.a.exponents);
    WIDE(split_factors)(rule, FACTOR_B, product->b, b_elements, w.b.significands, w.b.exponents);
    for (size_t n = 0; n < product->tile_count; n++) {
        if (product->kind == TILE_DENSE)
            sum_tile(&w, rule, product, product->tiles[n].tile, TILE_DENSE);
        else if (product->kind == TILE_QUADS)
            sum_tile(&w, rule, product, product->tiles[n].tile, TILE_QUADS);
        else
            sum_tile(&w, rule, product, product->tiles[n].tile, TILE_SPARSE);
    }
}
