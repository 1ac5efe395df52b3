/* Loads and stores whose lanes fall in one window, which is checked once for the wave. */
#include "kmd/shader/lane_access.h"
#include "kmd/shader/lanes/simd.h"

struct move {
    uint32_t *rows;
    size_t lanes;
    enum transfer transfer;
    size_t size;
};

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

/* count is a constant, so that the compiler can make vector moves of this. */
ALWAYS_INLINE void move_consecutive(struct move move, size_t lane, size_t count, uint8_t *memory)
{
    uint32_t *row = move.rows + lane;
    if (move.size <= 4) {
        INDEPENDENT_LANES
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

/* Tiles make a wave's addresses regular in parts, even where the whole is not. */
ALWAYS_INLINE void move_chunk(struct move move, size_t lane, const uint32_t *address,
                              struct window window)
{
    uint32_t first = address[lane];
    uint8_t *memory = window.host + (first - window.first);
    uint32_t step = address[lane + 1] - first;
    if (move.size <= 4 && step == move.size &&
        is_progression(address + lane, CHUNK_LANES, first, (uint32_t)move.size)) {
        move_consecutive(move, lane, CHUNK_LANES, memory);
    } else if (move.transfer != TRANSFER_STORE && step == 0 &&
               is_progression(address + lane, CHUNK_LANES, first, 0)) {
        load_to_all(move, lane, CHUNK_LANES, memory);
    } else {
        uint8_t *at[CHUNK_LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < CHUNK_LANES; i++)
            at[i] = window.host + (((const volatile uint32_t *)address)[lane + i] - window.first);
        move_scattered(move, lane, at);
    }
}

/* The lanes of a half that the window serves. upper is NULL if it cannot differ. */
ALWAYS_INLINE uint32_t served_lanes(const uint32_t *address, const uint32_t *upper,
                                    struct window window)
{
    uint32_t flags[HALF_LANES];
    FOR_HALF(i)
    flags[i] = (address[i] - window.first <= window.limit ? UINT32_MAX : 0) &
               (!upper || upper[i] == window.upper ? UINT32_MAX : 0);
    return pack_flags(flags);
}

/* Moves the active lanes that the window serves, and returns the other active ones. */
ALWAYS_INLINE uint64_t move_lanes(struct wave *wave, const struct step *step, struct move move,
                                  struct window window, const uint32_t *upper)
{
    const uint32_t *address = row_at(wave, step->src[0]);
    uint64_t left = 0;
    for (size_t half = 0; half < move.lanes; half += HALF_LANES) {
        uint32_t active = wave->scalar[step->mask + half / HALF_LANES];
        if (!active)
            continue;
        uint32_t served =
            active & served_lanes(address + half, upper ? upper + half : NULL, window);
        left |= (uint64_t)(active ^ served) << half;
        for (size_t lane = half; served; lane += CHUNK_LANES, served >>= CHUNK_LANES) {
            if ((served & 0xff) == 0xff)
                move_chunk(move, lane, address, window);
            else
                FOR_EACH_LANE_IN(i, served & 0xff)
            move_item(move.rows + lane + i, move.lanes,
                      window.host + (address[lane + i] - window.first), move.transfer, move.size);
        }
    }
    return left;
}

/* The commonest case by far. False, with nothing done, unless each lane's item follows the last. */
ALWAYS_INLINE bool move_whole(const uint32_t *address, const uint32_t *upper, struct move move,
                              struct window window, size_t lanes)
{
    uint32_t offset = address[0] - window.first;
    if (address[lanes - 1] - address[0] != (lanes - 1) * move.size ||
        offset + (lanes - 1) * move.size > window.limit ||
        !is_progression(address, lanes, address[0], (uint32_t)move.size) ||
        (upper && !is_progression(upper, lanes, window.upper, 0)))
        return false;
    move_consecutive(move, 0, lanes, window.host + offset);
    return true;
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

    struct move move = {data_rows(wave, step, transfer), wave->lanes, transfer, size};
    upper = in_lds ? NULL : upper;
    if (has_all_lanes(wave, step->mask) &&
        (move.lanes == MAX_LANES ? move_whole(address, upper, move, window, MAX_LANES)
                                 : move_whole(address, upper, move, window, HALF_LANES)))
        return next_step(wave, step);
    uint64_t left = move_lanes(wave, step, move, window, upper);
    return likely(!left) ? next_step(wave, step) : transfer_lanes(wave, step, left);
}

#define FOR_EACH_TRANSFER(X)                                                                       \
    X(LOAD, 1)                                                                                     \
    X(LOAD, 2)                                                                                     \
    X(LOAD, 4)                                                                                     \
    X(LOAD, 8) X(LOAD, 12) X(LOAD, 16) X(LOAD_SIGNED, 1) X(LOAD_SIGNED, 2) X(STORE, 1) X(STORE, 2) \
        X(STORE, 4) X(STORE, 8) X(STORE, 12) X(STORE, 16)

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
