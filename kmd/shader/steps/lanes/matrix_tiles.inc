/* The multiplication, for the type REAL with its multiply-add FUSED. Names end in T. */

#define VECTOR PASTE(vector, T)
#define VECTOR_LANES (VECTOR_BYTES / sizeof(REAL))

typedef REAL VECTOR __attribute__((vector_size(VECTOR_BYTES), may_alias));

/*
 * Each sum starts with its addend and takes one fused step for each k, so width cannot matter.
 * Returns the total of the results, as a cheap sign of any that is not finite.
 */
ALWAYS_INLINE VECTOR PASTE(multiply_tile, T)(const struct product *product, struct tile tile,
                                             enum tile_kind kind)
{
    enum {
        COLUMNS = TILE_BYTES / VECTOR_BYTES
    };
    const REAL *a = (const REAL *)product->a + tile.a, *b = (const REAL *)product->b + tile.b;
    const VECTOR *addends = (const VECTOR *)((const REAL *)product->addends + tile.result);
    VECTOR *results = (VECTOR *)((REAL *)product->results + tile.result);
    size_t stride = product->stride / VECTOR_LANES;

    VECTOR sums[TILE_ROWS][COLUMNS];
    FOR_TILE(row, column)
    sums[row][column] = addends[row * stride + column];
    if (product->saved_addends) {
        VECTOR *saved = (VECTOR *)((REAL *)product->saved_addends + tile.result);
        FOR_TILE(row, column)
        saved[row * stride + column] = sums[row][column];
    }
    size_t at = 0;
    do {
        FOR_TILE(row, column)
        {
            size_t b_row = kind == TILE_SPARSE ? product->choices[at + tile.a + row] : at;
            VECTOR right = ((const VECTOR *)(b + b_row))[column], left, sum;
            UNROLLED for (size_t i = 0; i < VECTOR_LANES; i++) left[i] =
                a[at + row + (kind == TILE_QUADS ? (column * VECTOR_LANES + i) / 4 * 4 : 0)];
            UNROLLED for (size_t i = 0; i < VECTOR_LANES; i++) sum[i] =
                FUSED(left[i], right[i], sums[row][column][i]);
            sums[row][column] = sum;
        }
    } while ((at += product->width) < product->a_elements);
    FOR_TILE(row, column)
    results[row * stride + column] = sums[row][column];
    FOR_TILE(row, column)
    if (column)
        sums[row][0] += sums[row][column];
    return (sums[0][0] + sums[1][0]) + (sums[2][0] + sums[3][0]);
}

ALWAYS_INLINE VECTOR PASTE(multiply_tiles, T)(const struct product *shared, enum tile_kind kind)
{
    const struct product product = *shared; /* that no store can alias */
    VECTOR total = {0};
    for (size_t n = 0; n < product.tile_count; n++)
        total += PASTE(multiply_tile, T)(&product, product.tiles[n].tile, kind);
    return total;
}

/* True only if all results are finite. */
static bool PASTE(multiply, T)(const struct product *product)
{
    VECTOR total = product->kind == TILE_DENSE   ? PASTE(multiply_tiles, T)(product, TILE_DENSE)
                   : product->kind == TILE_QUADS ? PASTE(multiply_tiles, T)(product, TILE_QUADS)
                                                 : PASTE(multiply_tiles, T)(product, TILE_SPARSE);
    total *= 0;
    bool any_nan = false;
    UNROLLED for (size_t i = 0; i < VECTOR_LANES / 2; i++) any_nan |=
        isunordered(total[i], total[VECTOR_LANES / 2 + i]);
    if (likely(!any_nan))
        return true;
    /* Which NaN an operation passes on depends on the host, and on the compiler. */
    VECTOR *results = product->results;
    for (size_t n = 0; n < product->tile_count * TILE_ROWS * TILE_BYTES / VECTOR_BYTES; n++)
        for (size_t i = 0; i < VECTOR_LANES; i++)
            results[n][i] = isnan(results[n][i]) ? product->nan : results[n][i];
    return false;
}

#undef VECTOR
#undef VECTOR_LANES
#undef T
#undef REAL
#undef FUSED
