/* Loads and stores whose lanes fall in one window, which is checked once for the wave. */
#include "kmd/shader/steps/lane_access.h"
#include "kmd/shader/steps/lanes/simd.h"

enum {
    GROUP_LANES = 16,
    WHOLE_GROUP = (1 << GROUP_LANES) - 1,
    WHOLE_CHUNK = (1 << CHUNK_LANES) - 1,
    CACHE_LINE = 64
};

struct move {
    uint32_t *rows;
    size_t lanes;
    enum transfer transfer;
    size_t size;
    const uint32_t *address;
    const uint32_t *upper; /* NULL in LDS */
};

ALWAYS_INLINE void copy_chunks(uint8_t *to, const uint8_t *from, size_t lanes)
{
    typedef uint32_t words __attribute__((vector_size(4 * CHUNK_LANES), aligned(1), may_alias));
    for (size_t i = 0; i < lanes / CHUNK_LANES; i++)
        ((words *)to)[i] = ((const words *)from)[i];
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

/* Host memory for a lane, and how many bytes of it follow. */
struct reach {
    uint8_t *host;
    uint64_t room;
};

ALWAYS_INLINE bool has_stride(struct move move, size_t lane, size_t count, uint32_t stride,
                              uint64_t room)
{
    const uint32_t *address = move.address + lane, *upper = move.upper ? move.upper + lane : NULL;
    uint64_t length = (count - 1) * stride;
    return address[count - 1] == address[0] + length && length + move.size <= room &&
           is_progression(address, upper, count, stride, upper ? upper[0] : 0);
}

/* A first look, at only the ends. */
ALWAYS_INLINE bool may_have_pattern(struct move move, size_t lane, size_t count)
{
    uint32_t length = move.address[lane + count - 1] - move.address[lane];
    bool loads = move.transfer != TRANSFER_STORE;
    return likely(length == (count - 1) * move.size) || (loads && length == 0) ||
           (loads && move.size > 4 && length == (count - 1) * 4);
}

/* False, with nothing done, unless the addresses of count lanes have a pattern that is quick. */
ALWAYS_INLINE bool move_group(struct move move, size_t lane, size_t count, struct reach reach)
{
    bool loads = move.transfer != TRANSFER_STORE;
    if (likely(has_stride(move, lane, count, (uint32_t)move.size, reach.room)))
        move_consecutive(move, lane, count, reach.host);
    else if (loads && has_stride(move, lane, count, 0, reach.room))
        load_to_all(move, lane, count, reach.host);
    else if (loads && move.size > 4 && has_stride(move, lane, count, 4, reach.room))
        load_overlapping(move, lane, count, reach.host);
    else
        return false;

    /* The CPU cannot look ahead to later waves, which mostly go on where this one leaves off. */
    size_t bytes = count * move.size, ahead = count == GROUP_LANES ? 2 * bytes : 4 * bytes;
    for (size_t line = 0; move.upper && line < bytes; line += CACHE_LINE)
        __builtin_prefetch(reach.host + max_u64(ahead, CACHE_LINE) + line);
    return true;
}

/* Memory that is linear in the lanes' addresses, which count from origin bytes into it. */
struct region {
    uintptr_t host;
    uint64_t size, origin;
};

ALWAYS_INLINE bool move_group_in(struct move move, size_t lane, size_t count, struct region region)
{
    uint64_t into = move.upper ? region.origin + join_u64(move.address[lane], move.upper[lane])
                               : (uint32_t)region.origin + move.address[lane];
    return likely(into < region.size) &&
           move_group(move, lane, count,
                      (struct reach){(uint8_t *)(region.host + into), region.size - into});
}

/* Returns the lanes that are left. Tiles make groups regular where the whole wave is not. */
ALWAYS_INLINE uint64_t move_groups(struct move move, uint64_t active, struct region region)
{
    for (size_t lane = 0; lane < move.lanes; lane += GROUP_LANES) {
        uint64_t group = active >> lane & WHOLE_GROUP;
        /* It stops at the first that is not, as stores must stay in the order of their lanes. */
        if (group == WHOLE_GROUP ? !move_group_in(move, lane, GROUP_LANES, region) : group != 0)
            return active >> lane << lane;
    }
    return 0;
}

/* The lanes of a half that the window serves, and their offsets in it. */
ALWAYS_INLINE uint32_t served_lanes(struct move move, struct window window, size_t half,
                                    uint32_t *offsets)
{
    uint32_t flags[HALF_LANES];
    FOR_HALF (i) {
        offsets[half + i] = move.address[half + i] - window.first;
        flags[i] = (offsets[half + i] <= window.limit ? UINT32_MAX : 0) &
                   (!move.upper || move.upper[half + i] == window.upper ? UINT32_MAX : 0);
    }
    return pack_flags(flags);
}

/* Moves those of lanes that the window serves, in any pattern, and returns the others. */
ALWAYS_INLINE uint64_t move_served(struct move move, uint64_t lanes, struct window window,
                                   uint32_t offsets[MAX_LANES])
{
    uint64_t served = served_lanes(move, window, 0, offsets);
    if (move.lanes == MAX_LANES)
        served |= (uint64_t)served_lanes(move, window, HALF_LANES, offsets) << HALF_LANES;
    served &= lanes;
    /* Loading each offset again is quicker than taking a vector of them apart. */
    const volatile uint32_t *offset = offsets;
    uint64_t rest = served;
    for (size_t lane = 0; lane < move.lanes && (rest >> lane & WHOLE_CHUNK) == WHOLE_CHUNK;
         lane += CHUNK_LANES) {
        uint8_t *at[CHUNK_LANES];
#pragma GCC unroll 16
        for (size_t i = 0; i < CHUNK_LANES; i++)
            at[i] = window.host + offset[lane + i];
        move_scattered(move, lane, at);
        rest ^= (uint64_t)WHOLE_CHUNK << lane;
    }
    FOR_EACH_LANE_IN (lane, rest)
        move_item(move.rows + lane, move.lanes, window.host + offset[lane], move.transfer,
                  move.size);
    return lanes ^ served;
}

/* What a step's function is compiled for. */
struct kind {
    bool in_lds;
    enum transfer transfer;
    size_t size;
};

ALWAYS_INLINE struct move open_move(struct wave *wave, const struct step *step, struct kind kind)
{
    return (struct move){data_rows(wave, step, kind.transfer),
                         wave->lanes,
                         kind.transfer,
                         kind.size,
                         source_row(wave, &step->op, ACCESS_ADDRESS),
                         kind.in_lds ? NULL : source_row(wave, &step->op, ACCESS_UPPER)};
}

/* LDS, or the span that served the step last. No aperture is in one, so flat addresses will do. */
ALWAYS_INLINE struct region usual_region(struct wave *wave, const struct step *step,
                                         struct kind kind)
{
    if (kind.in_lds)
        return (struct region){(uintptr_t)wave->lds, wave->lds_size,
                               (uint64_t)step->op.access.offset};
    const struct memory_span *span = span_at(wave->spans, step->site);
    return (struct region){(uintptr_t)span->host, span->size,
                           global_origin(wave, &step->op) - span->start};
}

/*
 * A step tries these three in turn. They are functions of their own, so that the usual cases do not
 * pay for the registers and stack of the others.
 */
ALWAYS_INLINE bool move_whole_wave(struct wave *wave, struct step *step, struct kind kind,
                                   size_t lanes)
{
    struct move move = open_move(wave, step, kind);
    move.lanes = lanes;
    const uint32_t *mask = &wave->scalar[step->op.mask.index];
    return may_have_pattern(move, 0, lanes) &&
           likely((mask[0] & mask[lanes / MAX_LANES]) == UINT32_MAX) &&
           move_group_in(move, 0, lanes, usual_region(wave, step, kind));
}

ALWAYS_INLINE uint64_t move_in_groups(struct wave *wave, struct step *step, struct kind kind)
{
    struct move move = open_move(wave, step, kind);
    uint64_t active = active_lanes(wave, &step->op);
    if (active & 1 && !may_have_pattern(move, 0, GROUP_LANES))
        return active;
    return move_groups(move, active, usual_region(wave, step, kind));
}

ALWAYS_INLINE struct step *move_in_window(struct wave *wave, struct step *step, struct kind kind,
                                          uint64_t active)
{
    struct move move = open_move(wave, step, kind);
    const struct access *access = &step->op.access;
    unsigned first = (unsigned)__builtin_ctzll(active);
    struct window window =
        kind.in_lds ? lds_window(wave, access, 0)
        : likely(access->space == SPACE_GLOBAL)
            ? global_window(wave, &step->op, step->site, move.address[first], move.upper[first])
            : open_window(wave, &step->op, step->site, first);
    if (window.host && !kind.in_lds && access->space == SPACE_BUFFER)
        active = move_groups(move, active,
                             (struct region){(uintptr_t)window.host, window.limit + kind.size,
                                             -join_u64(window.first, window.upper)});
    if (window.host && active)
        active = move_served(move, active, window, wave->step_rows[0]);
    return likely(!active) ? next_step(wave, step) : transfer_lanes(wave, step, active);
}

/* clang-format off */
#define FOR_EACH_TRANSFER(X) \
    X(LOAD, 1) X(LOAD, 2) X(LOAD, 4) X(LOAD, 8) X(LOAD, 12) X(LOAD, 16) \
    X(LOAD_SIGNED, 1) X(LOAD_SIGNED, 2) \
    X(STORE, 1) X(STORE, 2) X(STORE, 4) X(STORE, 8) X(STORE, 12) X(STORE, 16)
/* clang-format on */

#define DEFINE_STEPS_FOR(name, ...)                                                                \
    __attribute__((noinline)) static struct step *name##_in_window(                                \
        struct wave *wave, struct step *step, uint64_t active)                                     \
    {                                                                                              \
        return move_in_window(wave, step, __VA_ARGS__, active);                                    \
    }                                                                                              \
    __attribute__((noinline)) static struct step *name##_in_groups(struct wave *wave,              \
                                                                   struct step *step)              \
    {                                                                                              \
        uint64_t left = move_in_groups(wave, step, __VA_ARGS__);                                   \
        return left ? name##_in_window(wave, step, left) : next_step(wave, step);                  \
    }                                                                                              \
    static struct step *name##_32(struct wave *wave, struct step *step)                            \
    {                                                                                              \
        if (!begin_access(wave, step))                                                             \
            return pause_wave(wave, WAVE_READY, step);                                             \
        return move_whole_wave(wave, step, __VA_ARGS__, HALF_LANES)                                \
                   ? next_step(wave, step)                                                         \
                   : name##_in_groups(wave, step);                                                 \
    }                                                                                              \
    static struct step *name##_64(struct wave *wave, struct step *step)                            \
    {                                                                                              \
        if (!begin_access(wave, step))                                                             \
            return pause_wave(wave, WAVE_READY, step);                                             \
        return move_whole_wave(wave, step, __VA_ARGS__, MAX_LANES) ? next_step(wave, step)         \
                                                                   : name##_in_groups(wave, step); \
    }

#define DEFINE_STEPS(transfer, size)                                                               \
    DEFINE_STEPS_FOR(lds_##transfer##_##size, (struct kind){true, TRANSFER_##transfer, size})      \
    DEFINE_STEPS_FOR(memory_##transfer##_##size, (struct kind){false, TRANSFER_##transfer, size})  \
    static struct step *other_##transfer##_##size(struct wave *wave, struct step *step)            \
    {                                                                                              \
        uint64_t active = active_lanes(wave, &step->op);                                           \
        wave->pc = step->op.pc;                                                                    \
        return active ? memory_##transfer##_##size##_in_window(wave, step, active)                 \
                      : next_step(wave, step);                                                     \
    }
FOR_EACH_TRANSFER(DEFINE_STEPS)

step_function *WIDE(transfer_step)(const struct access *access, unsigned lanes)
{
    bool is_linear = access->space == SPACE_GLOBAL || access->space == SPACE_FLAT;
#define FOR_LANES(name) (lanes == MAX_LANES ? name##_64 : name##_32)
#define CHOOSE(kind, bytes)                                                                        \
    if (access->transfer == TRANSFER_##kind && access->size == (bytes))                            \
        return access->space == SPACE_LDS ? FOR_LANES(lds_##kind##_##bytes)                        \
               : is_linear                ? FOR_LANES(memory_##kind##_##bytes)                     \
                                          : other_##kind##_##bytes;
    FOR_EACH_TRANSFER(CHOOSE)
    return NULL;
}
