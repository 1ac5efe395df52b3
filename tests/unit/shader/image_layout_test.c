/* Every texel of an image has bytes of its own, within the memory that a runtime gives it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>

#include "kmd/base/util.h"
#include "kmd/shader/image/layout.h"

/* The sizes are those that the address library of ROCr computes. */
static const struct surface {
    unsigned generation;
    enum image_dimension dimension;
    unsigned swizzle_mode, texel_size;
    uint32_t width, height, depth;
    unsigned levels;
    uint64_t size;
} surfaces[] = {
    {9, DIMENSION_1D_ARRAY, 0, 4, 44, 1, 4, 1, 1024},
    {9, DIMENSION_2D_ARRAY, 0, 16, 253, 16, 3, 6, 393216},
    {9, DIMENSION_2D_ARRAY, 5, 4, 26, 12, 4, 1, 16384},
    {9, DIMENSION_2D_ARRAY, 25, 16, 194, 14, 2, 4, 1572864},
    {9, DIMENSION_3D, 9, 1, 32, 83, 6, 5, 393216},
    {9, DIMENSION_3D, 26, 8, 117, 29, 5, 1, 327680},
    {10, DIMENSION_2D_ARRAY, 0, 1, 51, 13, 4, 4, 26624},
    {10, DIMENSION_2D_ARRAY, 1, 8, 149, 78, 4, 4, 526336},
    {10, DIMENSION_2D_ARRAY, 22, 4, 82, 22, 4, 5, 114688},
    {10, DIMENSION_2D_ARRAY, 27, 1, 241, 41, 2, 1, 131072},
    {10, DIMENSION_3D, 21, 16, 51, 39, 8, 1, 266240},
    {10, DIMENSION_3D, 27, 4, 72, 165, 11, 6, 2162688},
    {11, DIMENSION_1D_ARRAY, 27, 2, 36, 1, 2, 1, 131072},
    {11, DIMENSION_2D_ARRAY, 2, 8, 56, 41, 3, 1, 59136},
    {11, DIMENSION_2D_ARRAY, 27, 16, 30, 20, 2, 5, 131072},
    {11, DIMENSION_2D_ARRAY, 31, 1, 24, 29, 2, 5, 524288},
    {11, DIMENSION_3D, 29, 2, 157, 16, 5, 8, 2883584},
    {12, DIMENSION_2D_ARRAY, 0, 8, 176, 25, 4, 1, 153600},
    {12, DIMENSION_2D_ARRAY, 0, 2, 95, 151, 2, 6, 153088},
    {12, DIMENSION_2D_ARRAY, 1, 8, 185, 65, 3, 7, 430848},
    {12, DIMENSION_2D_ARRAY, 2, 1, 31, 135, 2, 6, 49152},
    {12, DIMENSION_2D_ARRAY, 3, 4, 135, 31, 4, 1, 524288},
    {12, DIMENSION_3D, 4, 2, 82, 30, 9, 6, 2359296},
    {12, DIMENSION_3D, 6, 16, 79, 10, 7, 7, 786432},
};

static struct image image_of(const struct surface *surface)
{
    bool is_volume = surface->dimension == DIMENSION_3D;
    return (struct image){
        .dimension = surface->dimension,
        .texel = {.generation = surface->generation, .size = surface->texel_size},
        .size = {surface->width, surface->height, is_volume ? surface->depth : 1},
        .layer_count = is_volume ? 1 : surface->depth,
        .is_whole_volume = is_volume,
        .stored_levels = surface->levels,
        .swizzle_mode = surface->swizzle_mode,
    };
}

static void claim_level(const struct image *image, const struct image_layout *layout,
                        unsigned level, uint64_t size, bool taken[])
{
    uint32_t index[3];
    for (index[2] = 0; index[2] < level_size(image, level, 2); index[2]++) {
        for (index[1] = 0; index[1] < level_size(image, level, 1); index[1]++) {
            for (index[0] = 0; index[0] < level_size(image, level, 0); index[0]++) {
                uint64_t address = texel_address(image, layout, level, index);
                assert_true(address < size && address % image->texel.size == 0);
                assert_false(taken[address]);
                taken[address] = true;
            }
        }
    }
}

static void texels_keep_apart_and_within_the_allocation(void **state)
{
    (void)state;
    for (const struct surface *each = surfaces; each < surfaces + ARRAY_SIZE(surfaces); each++) {
        struct image image = image_of(each);
        struct image_layout layout;
        bool *taken = calloc(each->size, sizeof(*taken));
        assert_true(lay_out_image(&image, &layout) && taken);
        for (unsigned level = 0; level < each->levels; level++)
            claim_level(&image, &layout, level, each->size, taken);
        free(taken);
    }
}

/* So a view whose base address is that of one layer shows that layer. */
static void layers_start_where_they_do_on_a_card(void **state)
{
    (void)state;
    for (const struct surface *each = surfaces; each < surfaces + ARRAY_SIZE(surfaces); each++) {
        struct image image = image_of(each);
        struct image_layout layout;
        assert_true(lay_out_image(&image, &layout));
        bool is_gfx9_chain = each->generation == 9 && each->swizzle_mode && each->levels > 1;
        if (each->dimension != DIMENSION_3D && !is_gfx9_chain)
            assert_int_equal(layout.slice_size * each->depth, each->size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texels_keep_apart_and_within_the_allocation),
        cmocka_unit_test(layers_start_where_they_do_on_a_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
