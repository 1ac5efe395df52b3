/* Pointers, loads and stores. */
#include "kmd/shader/jit/aarch64/operations.h"
#include "kmd/shader/jit/graph.h"

#define SPAN_FIELD(base, field) ((struct a64_address){base, offsetof(struct memory_span, field)})

static void point_at_site(struct machine_code *code, unsigned to, struct site site)
{
    a64_add_immediate(code, A64_X, to, SPANS_REGISTER, site_offset(site));
}

/* On a miss, X0 has the address and W1 the site. */
static void span_pointer(struct machine_code *code, const struct machine_op *op, unsigned result,
                         const struct place sources[3])
{
    _Static_assert(offsetof(struct memory_span, size) == offsetof(struct memory_span, start) + 8,
                   "one instruction loads both");
    const unsigned span = X2, room = X3;
    join_words(code, X0, sources[0], sources[1]);
    if (sources[2].kind != PLACE_NONE)
        a64_write(code, A64_ADD | A64_X, X0, X0, in_general(code, sources[2], X1));
    if (op->offset)
        a64_add_immediate(code, A64_X, X0, X0, op->offset);
    a64_move_immediate(code, X1, site_as_word(op->site));
    point_at_site(code, span, op->site);
    a64_access_pair(code, A64_LDP_X, result, room, SPAN_FIELD(span, start));
    a64_write(code, A64_SUB | A64_X, result, X0, result);
    a64_write(code, A64_SUBS | A64_X, room, room, result);
    a64_branch_if(code, A64_BELOW, code->on_miss);
    a64_compare_immediate(code, A64_X, room, op->extent);
    a64_branch_if(code, A64_BELOW, code->on_miss);
    a64_access(code, A64_LDR_X, X0, SPAN_FIELD(span, host));
    a64_write(code, A64_ADD | A64_X, result, result, X0);
}

static void lds_pointer(struct machine_code *code, const struct machine_op *op, unsigned result,
                        struct place address)
{
    a64_add_immediate(code, 0, result, in_general(code, address, X0), op->offset);
    a64_add_immediate(code, A64_X, X0, result, op->extent);
    a64_access(code, A64_LDR_W, X1, wave_field(offsetof(struct wave, lds_size)));
    a64_write(code, A64_SUBS | A64_X, ZERO_REGISTER, X0, X1);
    a64_branch_if(code, A64_ABOVE, code->on_failure);
    a64_access(code, A64_LDR_X, X0, wave_field(offsetof(struct wave, lds)));
    a64_write(code, A64_ADD | A64_X, result, result, X0);
}

static void room(struct machine_code *code, const struct machine_op *op, unsigned result,
                 struct place pointer)
{
    const unsigned span = X2;
    point_at_site(code, span, op->site);
    a64_access(code, A64_LDR_X, X1, SPAN_FIELD(span, host));
    a64_write(code, A64_SUB | A64_X, X0, in_general(code, pointer, X0), X1);
    if (op->part) {
        a64_access(code, A64_LDR_X, X1, SPAN_FIELD(span, size));
        a64_write(code, A64_SUB | A64_X, X0, X1, X0);
        a64_add_immediate(code, A64_X, X0, X0, -(int64_t)op->extent);
    }
    a64_move_immediate(code, X1, MAX_ROOM);
    a64_write(code, A64_SUBS | A64_X, ZERO_REGISTER, X0, X1);
    a64_select(code, A64_CSEL, A64_BELOW, result, X0, X1);
}

static void predict_pointer(struct machine_code *code, const struct machine_op *op, unsigned result,
                            struct place pointer)
{
    const struct a64_address last = {X1, 0};
    unsigned now = in_general(code, pointer, X2);
    a64_access(code, A64_LDR_W, X1, wave_field(offsetof(struct wave, scalar[LAUNCH_WAVE_INDEX])));
    a64_write_shifted(code, A64_ADD | A64_X, X1, SPANS_REGISTER, X1, 2);
    a64_add_immediate(code, A64_X, X1, X1, site_history_offset(op->site));
    a64_access(code, A64_LDR_W, X0, last);
    a64_access(code, A64_STR_W, now, last);
    a64_write(code, A64_SUB, X0, now, X0);
    a64_write_shifted(code, A64_ADD_SXTW, result, now, X0,
                      (unsigned)__builtin_ctz(PREFETCH_DISTANCE));
}

/* A register that holds the whole address, for the instructions that take no offset. */
static unsigned whole_address(struct machine_code *code, struct a64_address at)
{
    if (at.offset)
        a64_add_immediate(code, A64_X, X0, at.base, at.offset);
    return at.offset ? X0 : at.base;
}

/* Each lane's offset is read before the lane is loaded, so the two may share registers. */
static void gather(struct machine_code *code, struct vector_pair result, struct a64_address at,
                   struct place offsets)
{
    unsigned base = whole_address(code, at);
    struct vector_pair source = in_pair(code, offsets, FIRST_SCRATCH);
    FOR_HALVES (half) {
        for (unsigned lane = 0; lane < NEON_WORDS; lane++)
            neon_read_lane(code, X1 + lane, source.halves[half], lane);
        for (unsigned lane = 0; lane < NEON_WORDS; lane++) {
            a64_write(code, A64_ADD | A64_X, X1 + lane, X1 + lane, base);
            neon_load_lane(code, result.halves[half], lane, X1 + lane);
        }
    }
}

static void load_chunk(struct machine_code *code, unsigned size, struct vector_pair result,
                       struct a64_address at)
{
    unsigned narrow = result.halves[0];
    if (size == sizeof(uint32_t)) {
        access_vectors(code, A64_LDP_Q, result, at);
        return;
    }
    a64_access(code, size == 1 ? A64_LDR_D : A64_LDR_Q, narrow, at);
    if (size == 1)
        a64_write(code, NEON_UXTL_8H, narrow, narrow, 0);
    neon_widen(code, NEON_UXTL, result, narrow);
}

static void store_chunk(struct machine_code *code, unsigned size, struct a64_address at,
                        struct place words)
{
    if (size == sizeof(uint32_t)) {
        store_place(code, at, words, false);
        return;
    }
    unsigned narrow = neon_narrow_to_halves(code, words);
    if (size == 1)
        a64_write(code, NEON_XTN_8B, narrow, narrow, 0);
    a64_access(code, size == 1 ? A64_STR_D : A64_STR_Q, narrow, at);
}

/* An item of 16 bytes goes through general registers, for the reason in memory/untorn.h. */
static void copy_item(struct machine_code *code, unsigned size, unsigned to, unsigned from)
{
    static const uint32_t stores[] = {
        [1] = A64_STRB, [2] = A64_STRH, [4] = A64_STR_W, [8] = A64_STR_X, [12] = A64_STR_X};
    if (size <= sizeof(uint64_t))
        a64_access(code, size == sizeof(uint64_t) ? A64_LDR_X : A64_LDR_W, X4,
                   (struct a64_address){from, 0});
    else
        a64_access_pair(code, A64_LDP_X, X4, X5, (struct a64_address){from, 0});
    if (size == 16)
        a64_access_pair(code, A64_STP_X, X4, X5, (struct a64_address){to, 0});
    else
        a64_access(code, stores[size], X4, (struct a64_address){to, 0});
    if (size == 12)
        a64_access(code, A64_STR_W, X5, (struct a64_address){to, 8});
}

static void move_items(struct machine_code *code, const struct machine_op *op,
                       const struct place sources[3])
{
    const unsigned in_memory = X0, lane = X1, in_frame = X1, lanes_left = X2, base = X3;
    a64_add_immediate(code, A64_X, base, in_general(code, sources[0], base), op->offset);
    if (code->lanes == MAX_LANES)
        join_words(code, lanes_left, sources[1], sources[2]);
    else
        load_general(code, lanes_left, sources[1]);

    const uint8_t *loop = code->next;
    a64_compare_immediate(code, A64_X, lanes_left, 0);
    uint8_t *if_done = a64_branch_if(code, A64_EQUAL, NULL);
    a64_write(code, A64_RBIT | A64_X, lane, lanes_left, 0);
    a64_write(code, A64_CLZ | A64_X, lane, lane, 0);
    a64_write_shifted(code, A64_ADD | A64_X, in_memory, FRAME_REGISTER, lane, 2);
    a64_access(code, A64_LDRSW, in_memory, (struct a64_address){in_memory, FRAME_LANE_WORDS});
    a64_write(code, A64_ADD | A64_X, in_memory, in_memory, base);
    a64_write_shifted(code, A64_ADD | A64_X, in_frame, FRAME_REGISTER, lane,
                      (unsigned)__builtin_ctz(item_stride(op->size)));
    a64_add_immediate(code, A64_X, in_frame, in_frame, op->items);
    bool stores = op->opcode == MACHINE_STORE_ITEMS;
    copy_item(code, op->size, stores ? in_memory : in_frame, stores ? in_frame : in_memory);
    a64_add_immediate(code, A64_X, X0, lanes_left, -1);
    a64_write(code, A64_AND | A64_X, lanes_left, lanes_left, X0);
    a64_branch(code, A64_B, loop);
    a64_land(code, if_done);
}

static void access(struct machine_code *code, const struct machine_op *op, struct place result,
                   const struct place sources[3])
{
    enum {
        FOR_LOADS_INTO_L1 = 0 /* PLDL1KEEP */
    };
    struct a64_address at = {in_general(code, sources[0], X0), op->offset};
    struct vector_pair to = pair_at(result);
    if (op->opcode == MACHINE_STORE) {
        store_chunk(code, op->size, at, sources[1]);
    } else if (op->opcode == MACHINE_PREFETCH) {
        a64_access(code, A64_PRFM, FOR_LOADS_INTO_L1, at);
    } else if (op->opcode == MACHINE_GATHER) {
        gather(code, to, at, sources[1]);
    } else if (op->opcode == MACHINE_LOAD_TO_ALL) {
        a64_write(code, NEON_LD1R, to.halves[0], whole_address(code, at), 0);
        a64_write(code, NEON_ORR, to.halves[1], to.halves[0], to.halves[0]);
    } else if (result.register_class == CLASS_GENERAL) {
        a64_access(code, A64_LDR_W, general_at(result), at);
    } else {
        load_chunk(code, op->size, to, at);
    }
}

void a64_memory_operation(struct machine_code *code, const struct machine_op *op,
                          struct place result, const struct place sources[3])
{
    if (op->opcode == MACHINE_SPAN_POINTER)
        span_pointer(code, op, general_at(result), sources);
    else if (op->opcode == MACHINE_LDS_POINTER)
        lds_pointer(code, op, general_at(result), sources[0]);
    else if (op->opcode == MACHINE_PREDICT_POINTER)
        predict_pointer(code, op, general_at(result), sources[0]);
    else if (op->opcode == MACHINE_ROOM)
        room(code, op, general_at(result), sources[0]);
    else if (op->opcode == MACHINE_LOAD_ITEMS || op->opcode == MACHINE_STORE_ITEMS)
        move_items(code, op, sources);
    else
        access(code, op, result, sources);
}
