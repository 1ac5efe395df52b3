/* Loads and stores whose lanes fall in one window, which is checked once for the wave. */
#include "kmd/shader/lane_access.h"
#include "kmd/shader/lanes/simd.h"

enum {
    GROUP_LANES = 16,
    CACHE_LINE = 64
};

struct move {
    uint32_t *rows;
    size_t lanes;
    enum transfer transfer;
    size_t size;
    const uint32_t *address;
    const uint32_t *upper; /* NULL in LDS */
    struct window window;
};

/* Whole vectors, as the next step could not load one quickly from smaller stores. */
ALWAYS_INLINE void copy_chunks(uint8_t *to, const uint8_t *from, size_t lanes)
{
    typedef uint32_t chunk __attribute__((vector_size(4 * CHUNK_LANES), aligned(1), may_alias));
    for (size_t i = 0; i < lanes / CHUNK_LANES; i++)
        ((chunk *)to)[i] = ((const chunk *)from)[i];
}

ALWAYS_INLINE void move_scattered(struct move move, size_t lane, uint8_t *const at[CHUNK_LANES])
{
    if (move.size >= 4 && move.transfer == TRANSFER_STORE)
        scatter_chunk(move.rows + lane, move.lanes, at, move.size / 4);
    else if (move.size >= 4)
        gather_chunk(move.rows + lane, move.lanes, at, move.size / 4);
    else
        for (size_t i = 0; i < CHUNK_LANES; i++)
            move_item(move.rows + lane + i, move.lanes, at[i], move.transfer, move.size);
}

/* count is a constant in these, so that the compiler can make vector moves of them. */
ALWAYS_INLINE void move_consecutive(struct move move, size_t lane, size_t count, uint8_t *memory)
{
    uint32_t *row = move.rows + lane;
    if (move.size == 4) {
        bool stores = move.transfer == TRANSFER_STORE;
        copy_chunks(stores ? memory : (uint8_t *)row, stores ? (uint8_t *)row : memory, count);
        return;
    }
    if (move.size < 4) {
        INDEPENDENT_LANES
#pragma GCC unroll 1 /* or it is unrolled instead of vectorised */
        for (size_t i = 0; i < count; i++)
            move_item(row + i, 0, memory + i * move.size, move.transfer, move.size);
        return;
    }
    for (size_t done = 0; done < count; done += CHUNK_LANES) {
        uint8_t *at[CHUNK_LANES];
        for (size_t i = 0; i < CHUNK_LANES; i++)
            at[i] = memory + (done + i) * move.size;
        move_scattered(move, lane + done, at);
    }
}

ALWAYS_INLINE void load_to_all(struct move move, size_t lane, size_t count, uint8_t *memory)
{
    uint32_t item[4];
    move_item(item, 1, memory, move.transfer, move.size);
    for (size_t word = 0; 4 * word < move.size; word++)
        for (size_t i = 0; i < count; i++)
            move.rows[word * move.lanes + lane + i] = item[word];
}

/* Each lane loads its own word and its neighbours'. */
ALWAYS_INLINE void load_overlapping(struct move move, size_t lane, size_t count, uint8_t *memory)
{
    for (size_t word = 0; 4 * word < move.size; word++)
        move_consecutive((struct move){move.rows + word * move.lanes, .size = 4}, lane, count,
                         memory + 4 * word);
}

ALWAYS_INLINE bool has_stride(struct move move, size_t lane, size_t count, uint32_t stride)
{
    const uint32_t *address = move.address + lane;
    uint32_t length = (uint32_t)(count - 1) * stride;
    return address[count - 1] - address[0] == length &&
           (uint64_t)(address[0] - move.window.first) + length <= move.window.limit &&
           is_progression(address, move.upper ? move.upper + lane : NULL, count, stride,
                          move.window.upper);
}

/* False, with nothing done, unless the addresses of count lanes have a pattern that moves quickly.
 */
ALWAYS_INLINE bool move_group(struct move move, size_t lane, size_t count)
{
    bool loads = move.transfer != TRANSFER_STORE;
    uintptr_t memory = (uintptr_t)move.window.host + (move.address[lane] - move.window.first);
    if (has_stride(move, lane, count, (uint32_t)move.size))
        move_consecutive(move, lane, count, (uint8_t *)memory);
    else if (loads && has_stride(move, lane, count, 0))
        load_to_all(move, lane, count, (uint8_t *)memory);
    else if (loads && move.size > 4 && has_stride(move, lane, count, 4))
        load_overlapping(move, lane, count, (uint8_t *)memory);
    else
        return false;

    /* The CPU cannot look ahead to later waves, which mostly go on where this one leaves off. */
    size_t bytes = count * move.size, ahead = count == GROUP_LANES ? 2 * bytes : 4 * bytes;
    for (size_t line = 0; move.upper && line < bytes; line += CACHE_LINE)
        __builtin_prefetch((void *)(memory + max_u64(ahead, CACHE_LINE) + line));
    return true;
}

/* The lanes of a half that the window serves. */
ALWAYS_INLINE uint32_t served_lanes(struct move move, size_t half)
{
    uint32_t flags[HALF_LANES];
    FOR_HALF(i)
    flags[i] = (move.address[half + i] - move.window.first <= move.window.limit ? UINT32_MAX : 0) &
               (!move.upper || move.upper[half + i] == move.window.upper ? UINT32_MAX : 0);
    return pack_flags(flags);
}

ALWAYS_INLINE uint8_t *item_of(struct move move, size_t lane)
{
    /* Loading each address again is quicker than taking a vector of them apart. */
    return move.window.host + (((const volatile uint32_t *)move.address)[lane] - move.window.first);
}

/* Moves those of lanes that the window serves, in any pattern, and returns the others. */
ALWAYS_INLINE uint64_t move_served(struct move move, uint64_t lanes)
{
    uint64_t served = served_lanes(move, 0);
    if (move.lanes == MAX_LANES)
        served |= (uint64_t)served_lanes(move, HALF_LANES) << HALF_LANES;
    served &= lanes;
    uint64_t rest = served;
    for (size_t lane = 0; lane < move.lanes && (rest >> lane & 0xff) == 0xff; lane += CHUNK_LANES) {
        uint8_t *at[CHUNK_LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < CHUNK_LANES; i++)
            at[i] = item_of(move, lane + i);
        move_scattered(move, lane, at);
        rest ^= (uint64_t)0xff << lane;
    }
    FOR_EACH_LANE_IN(lane, rest)
    move_item(move.rows + lane, move.lanes, item_of(move, lane), move.transfer, move.size);
    return lanes ^ served;
}

/* Returns the lanes that are left. Tiles make groups regular where the whole wave is not. */
ALWAYS_INLINE uint64_t move_regular(struct move move, uint64_t active, size_t lanes)
{
    move.lanes = lanes;
    if (active == UINT64_MAX >> (MAX_LANES - lanes) && move_group(move, 0, lanes))
        return 0;
    for (size_t lane = 0; lane < lanes; lane += GROUP_LANES) {
        uint64_t group = active >> lane & 0xffff;
        if (group == 0xffff && move_group(move, lane, GROUP_LANES))
            active ^= group << lane;
        else if (group)
            break; /* stores must stay in the order of their lanes */
    }
    return active;
}

ALWAYS_INLINE struct step *run_transfer(struct wave *wave, struct step *step, bool in_lds,
                                        enum transfer transfer, size_t size)
{
    struct access *access = &step->access;
    uint64_t active = lane_mask(wave, step->mask);
    if (unlikely(!active))
        return next_step(wave, step);

    const uint32_t *address = row_at(wave, step->src[0]), *upper = row_at(wave, access->upper);
    unsigned first = (unsigned)__builtin_ctzll(active);
    struct window window = in_lds ? lds_window(wave, access, 0)
                           : likely(access->space == SPACE_GLOBAL)
                               ? global_window(wave, access, address[first], upper[first])
                               : open_window(wave, step, first);
    if (unlikely(!window.host))
        return transfer_lanes(wave, step, active);

    struct move move = {data_rows(wave, step, transfer), wave->lanes, transfer, size, address,
                        in_lds ? NULL : upper,           window};
    active = move.lanes == MAX_LANES ? move_regular(move, active, MAX_LANES)
                                     : move_regular(move, active, HALF_LANES);
    active = active ? move_served(move, active) : 0;
    return likely(!active) ? next_step(wave, step) : transfer_lanes(wave, step, active);
}

/* clang-format off */
#define FOR_EACH_TRANSFER(X) \
    X(LOAD, 1) X(LOAD, 2) X(LOAD, 4) X(LOAD, 8) X(LOAD, 12) X(LOAD, 16) \
    X(LOAD_SIGNED, 1) X(LOAD_SIGNED, 2) \
    X(STORE, 1) X(STORE, 2) X(STORE, 4) X(STORE, 8) X(STORE, 12) X(STORE, 16)
/* clang-format on */

#define DEFINE_STEPS(transfer, size)                                                               \
    static struct step *lds_##transfer##_##size(struct wave *wave, struct step *step)              \
    {                                                                                              \
        return run_transfer(wave, step, true, TRANSFER_##transfer, size);                          \
    }                                                                                              \
    static struct step *memory_##transfer##_##size(struct wave *wave, struct step *step)           \
    {                                                                                              \
        return run_transfer(wave, step, false, TRANSFER_##transfer, size);                         \
    }
FOR_EACH_TRANSFER(DEFINE_STEPS)

step_function *WIDE(transfer_step)(const struct access *access)
{
#define CHOOSE(kind, bytes)                                                                        \
    if (access->transfer == TRANSFER_##kind && access->size == (bytes))                            \
        return access->space == SPACE_LDS ? lds_##kind##_##bytes : memory_##kind##_##bytes;
    FOR_EACH_TRANSFER(CHOOSE)
    return atomic_step;
}
