#include "kmd/shader/translate/matrix_layout.h"

#include "kmd/base/util.h"

struct layout {
    const struct matrix_shape *shape;
    unsigned generation, lanes;
    struct matrix_plan *plan;
    union matrix_part *next;
};

/*
 * A group of lanes has a lane for each row of A or column of B. Runs of consecutive k are dealt to
 * the groups in turn. Returns the number of elements in a lane.
 */
static unsigned lay_out_factor(struct layout *layout, enum factor which)
{
    const struct matrix_shape *shape = layout->shape;
    enum element element = shape->factors[which];
    unsigned size = element_bits(element), width = layout->plan->width;
    unsigned depth = shape->sparse && which == FACTOR_A ? shape->depth / 2 : shape->depth;

    /* GFX11's other groups hold copies of the first. */
    unsigned groups = layout->generation == 11 ? 1 : layout->generation == 12 ? 2 : 64 / width;
    unsigned items = depth / groups;
    bool short_runs = layout->generation == 12 && !(shape->sparse && which == FACTOR_B);
    unsigned run_bits = short_runs ? 64 : 128;
    unsigned run = size == 6 ? items : (unsigned)min_u64(items, run_bits / size);
    /* In wave64, GFX12 moves the later half of wave32's registers to the upper lanes. */
    if (layout->generation == 12 && layout->lanes == 64 && items * size > 32)
        items /= 2;

    union matrix_part *first = layout->next;
    for (unsigned k = 0; k < depth; k += piece_depth(element)) {
        unsigned item = k / (run * groups) * run + k % run;
        unsigned group = k / run % groups + item / items * groups;
        unsigned word = item % items * size / 32 * layout->lanes + group * width;
        for (unsigned column = 0; column < width; column += PIECE_LANES)
            layout->next++->piece = (struct piece){word + column, k * width + column};
    }
    layout->plan->factors[which] = (struct matrix_factor){
        .element = element,
        .piece_count = layout->next - first,
        .depth = depth,
    };
    return items;
}

/* Whether the lanes take consecutive rows of D before the registers do. */
static bool is_row_major(const struct layout *layout)
{
    return layout->generation == 11 || layout->shape->result == ELEMENT_F64;
}

/* Where a tile's rows start in D. Rows are counted through all blocks. */
static unsigned first_result(const struct layout *layout, unsigned row)
{
    unsigned size = layout->shape->size, lanes = layout->lanes;
    if (is_row_major(layout))
        return row * size;
    if (layout->generation == 12)
        return row % 8 / TILE_ROWS * (lanes == 32 ? TILE_ROWS * lanes : 32) + row / 8 * size;
    unsigned lane = row / TILE_ROWS * size;
    return lane / lanes * TILE_ROWS * lanes + lane % lanes;
}

static void lay_out_tiles(struct layout *layout)
{
    struct matrix_plan *plan = layout->plan;
    unsigned size = layout->shape->size;
    unsigned columns = TILE_BYTES / (plan->result == ELEMENT_F64 ? sizeof(double) : sizeof(float));
    union matrix_part *first = layout->next;
    if (size == TILE_ROWS) {
        plan->tile_kind = TILE_QUADS;
        for (unsigned column = 0; column < plan->width; column += columns)
            layout->next++->tile = (struct tile){column, column, column};
    } else {
        plan->tile_kind = layout->shape->sparse ? TILE_SPARSE : TILE_DENSE;
        for (unsigned row = 0; row < plan->width; row += TILE_ROWS)
            for (unsigned column = 0; column < size; column += columns)
                layout->next++->tile = (struct tile){first_result(layout, row) + column, row,
                                                     row / size * size + column};
    }
    plan->tile_count = layout->next - first;
    plan->tile_stride = is_row_major(layout) ? plan->width : layout->lanes;
}

struct matrix_extents lay_out_matrices(const struct matrix_shape *shape, unsigned generation,
                                       unsigned lanes, struct matrix_plan *plan)
{
    struct layout layout = {shape, generation, lanes, plan, plan->parts};
    plan->width = shape->size * shape->blocks;
    plan->result = shape->result;
    plan->result_items = shape->size * plan->width / lanes;
    unsigned a_items = lay_out_factor(&layout, FACTOR_A);
    unsigned b_items = lay_out_factor(&layout, FACTOR_B);
    lay_out_tiles(&layout);

    /* GFX11 gives each 16-bit result a register. */
    unsigned result_bits = generation == 11 ? 32 : element_bits(shape->result);
    return (struct matrix_extents){
        .factors = {a_items * element_bits(shape->factors[FACTOR_A]) / 32,
                    b_items * element_bits(shape->factors[FACTOR_B]) / 32},
        .result = plan->result_items * result_bits / 32,
        .a_items = a_items,
    };
}
