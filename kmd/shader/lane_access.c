#include "kmd/shader/lane_access.h"

#include <string.h>

#include "kmd/shader/atomics.h"

static struct buffer_view buffer_of(const struct wave *wave, const struct access *access)
{
    return access->space == SPACE_BUFFER ? open_buffer(wave, access) : (struct buffer_view){0};
}

static enum memory_access use_of(const struct access *access)
{
    return access->transfer == TRANSFER_STORE ? MEMORY_WRITE : MEMORY_READ;
}

static bool copy_place(struct wave *wave, struct step *step, struct place place, uint8_t *bytes,
                       uint32_t size)
{
    enum memory_access use = use_of(&step->access);
    if (place.kind == PLACE_NOWHERE)
        return true;
    if (place.kind != PLACE_LDS)
        return copy_memory(wave, step, place.address, bytes, size, use);
    uint8_t *lds = wave->lds + place.address;
    memcpy(use == MEMORY_WRITE ? lds : bytes, use == MEMORY_WRITE ? bytes : lds, size);
    return true;
}

/* Each word is placed and checked on its own. Interleaving also parts one that is not aligned. */
static bool copy_item(struct wave *wave, struct step *step, const struct buffer_view *buffer,
                      unsigned lane, uint8_t *item)
{
    uint32_t size = step->access.size;
    for (uint32_t done = 0, part; done < size; done += part) {
        part = (uint32_t)min_u64(size - done, 4);
        struct place place = locate(wave, step, buffer, lane, done, part);
        if (place.kind == PLACE_INTERLEAVED)
            part = (uint32_t)min_u64(part, 4 - place.address % 4);
        else if (place.kind == PLACE_MEMORY && step->access.space != SPACE_BUFFER)
            part = size - done; /* in one piece, as a 64-bit load or store may be an atomic one */
        if (!copy_place(wave, step, place, item + done, part))
            return false;
    }
    return true;
}

static bool transfer_lane(struct wave *wave, struct step *step, const struct buffer_view *buffer,
                          unsigned lane)
{
    const struct access *access = &step->access;
    uint32_t *registers = data_rows(wave, step, access->transfer) + lane;
    uint32_t item[4] = {0};
    size_t words = div_round_up(access->size, 4);
    if (access->transfer == TRANSFER_STORE)
        for (size_t word = 0; word < words; word++)
            item[word] = registers[word * wave->lanes];
    if (!copy_item(wave, step, buffer, lane, (uint8_t *)item))
        return false;
    if (access->transfer == TRANSFER_LOAD_SIGNED)
        item[0] = (uint32_t)(access->size == 1 ? (int8_t)item[0] : (int16_t)item[0]);
    if (access->transfer != TRANSFER_STORE)
        for (size_t word = 0; word < words; word++)
            registers[word * wave->lanes] = item[word];
    return true;
}

static bool share_an_address(struct wave *wave, const struct step *step, uint64_t lanes)
{
    const uint32_t *address = row_at(wave, step->src[0]), *upper = row_at(wave, step->access.upper);
    unsigned first = (unsigned)__builtin_ctzll(lanes);
    uint32_t differences = 0;
    if (address != wave->zero || upper != wave->zero)
        FOR_EACH_LANE_IN(lane, lanes)
    differences |= (address[lane] ^ address[first]) | (upper[lane] ^ upper[first]);
    return differences == 0;
}

/* A stack slot is a whole row in memory. False, with nothing done, for any other access. */
static bool transfer_stack_slot(struct wave *wave, struct step *step,
                                const struct buffer_view *buffer, uint64_t lanes)
{
    struct access *access = &step->access;
    unsigned first = (unsigned)__builtin_ctzll(lanes);
    uint32_t words = access->size / 4;
    struct place place = locate(wave, step, buffer, first, 0, access->size);
    if (!words || place.kind != PLACE_INTERLEAVED || place.address % 4 ||
        (access->space == SPACE_BUFFER && buffer->index_limit < wave->lanes) ||
        !share_an_address(wave, step, lanes))
        return false;
    uint8_t *memory =
        host_address(wave->engine, place.address - 4 * (uint64_t)first,
                     (uint64_t)words * wave->row_size, use_of(access), &access->span_hint);
    if (!memory)
        return false;

    uint8_t *registers = (uint8_t *)data_rows(wave, step, access->transfer);
    uint8_t *to = access->transfer == TRANSFER_STORE ? memory : registers;
    const uint8_t *from = access->transfer == TRANSFER_STORE ? registers : memory;
    if (lanes == UINT64_MAX >> (MAX_LANES - wave->lanes)) {
        memcpy(to, from, (size_t)words * wave->row_size);
        return true;
    }
    for (size_t row = 0; row < (size_t)words * wave->row_size; row += wave->row_size)
        FOR_EACH_LANE_IN(lane, lanes)
    memcpy(to + row + 4 * lane, from + row + 4 * lane, 4);
    return true;
}

struct step *transfer_lanes(struct wave *wave, struct step *step, uint64_t lanes)
{
    struct buffer_view buffer = buffer_of(wave, &step->access);
    if (!transfer_stack_slot(wave, step, &buffer, lanes))
        FOR_EACH_LANE_IN(lane, lanes)
    if (!transfer_lane(wave, step, &buffer, (unsigned)lane))
        return NULL;
    return next_step(wave, step);
}

static uint64_t read_lane(struct wave *wave, uint32_t row, size_t lane, unsigned size)
{
    const uint32_t *low = row_at(wave, row) + lane;
    return join_u64(*low, size == 8 ? low[wave->lanes] : 0);
}

/* No other thread sees a workgroup's LDS. */
ALWAYS_INLINE uint64_t update_lds(uint8_t *memory, enum atomic atomic, unsigned size, uint64_t data,
                                  uint64_t second)
{
    uint64_t value = 0;
    memcpy(&value, memory, size);
    uint64_t result =
        atomic == ATOMIC_ADD ? value + data : atomic_result(atomic, size, value, data, second);
    memcpy(memory, &result, size);
    return value;
}

ALWAYS_INLINE bool update_lanes(struct wave *wave, struct step *step, uint64_t lanes, unsigned size)
{
    const struct access *access = &step->access;
    struct buffer_view buffer = buffer_of(wave, access);
    struct window window = open_window(wave, step, (unsigned)__builtin_ctzll(lanes));
    const uint32_t *address = row_at(wave, step->src[0]), *upper = row_at(wave, access->upper);
    uint32_t *result = row_at(wave, step->dst);
    bool in_lds = window.host == wave->lds;

    FOR_EACH_LANE_IN(lane, lanes)
    {
        uint64_t data = read_lane(wave, step->src[1], lane, size);
        uint64_t second = read_lane(wave, step->src[2], lane, size), old = 0;
        uint32_t offset = address[lane] - window.first;
        bool served = window.host && upper[lane] == window.upper && offset <= window.limit &&
                      ((uintptr_t)window.host + offset) % size == 0;
        struct place place = served ? (struct place){in_lds ? PLACE_LDS : PLACE_MEMORY, offset}
                                    : locate(wave, step, &buffer, (unsigned)lane, 0, size);
        if (place.kind == PLACE_LDS) {
            old = update_lds(wave->lds + place.address, access->atomic, size, data, second);
        } else if (place.kind != PLACE_NOWHERE) {
            void *memory =
                served ? window.host + offset : atomic_address(wave, step, place.address, size);
            if (!memory)
                return false;
            old = atomic_update(access->atomic, size, memory, data, second);
        }
        result[lane] = (uint32_t)old;
        if (size == 8)
            result[wave->lanes + lane] = (uint32_t)(old >> 32);
    }
    return true;
}

struct step *atomic_step(struct wave *wave, struct step *step)
{
    uint64_t lanes = lane_mask(wave, step->mask);
    if (lanes && !(step->access.size == 8 ? update_lanes(wave, step, lanes, 8)
                                          : update_lanes(wave, step, lanes, 4)))
        return NULL;
    return next_step(wave, step);
}
