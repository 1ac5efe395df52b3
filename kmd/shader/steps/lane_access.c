#include "kmd/shader/steps/lane_access.h"

#include <string.h>

#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/memory/copy.h"
#include "kmd/shader/steps/functions.h"

static struct buffer_view buffer_of(const struct wave *wave, const struct ir_op *op)
{
    return op->access.space == SPACE_BUFFER ? open_buffer(wave, op) : (struct buffer_view){0};
}

static size_t row_size(const struct wave *wave)
{
    return wave->lanes * sizeof(uint32_t);
}

static bool copy_location(struct wave *wave, struct step *step, struct location location,
                          uint8_t *bytes, uint32_t size)
{
    if (location.kind == LOCATION_NOWHERE)
        return true;
    if (location.kind != LOCATION_LDS)
        return copy_memory(wave, step->site, location.address, bytes, size);
    bool writes = step->site.use == SITE_WRITES;
    uint8_t *lds = wave->lds + location.address;
    memcpy(writes ? lds : bytes, writes ? bytes : lds, size);
    return true;
}

/* Each word is placed and checked on its own. Interleaving also parts one that is not aligned. */
static bool copy_item(struct wave *wave, struct step *step, const struct buffer_view *buffer,
                      unsigned lane, uint8_t *item)
{
    uint32_t size = step->op.access.size;
    for (uint32_t done = 0, part; done < size; done += part) {
        part = (uint32_t)min_u64(size - done, 4);
        struct location location = locate(wave, &step->op, buffer, lane, done, part);
        if (location.kind == LOCATION_INTERLEAVED)
            part = (uint32_t)min_u64(part, 4 - location.address % 4);
        else if (location.kind == LOCATION_MEMORY && step->op.access.space != SPACE_BUFFER)
            part = size - done; /* in one piece, so that it does not tear */
        if (!copy_location(wave, step, location, item + done, part))
            return false;
    }
    return true;
}

static bool transfer_lane(struct wave *wave, struct step *step, const struct buffer_view *buffer,
                          unsigned lane)
{
    const struct access *access = &step->op.access;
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

static bool is_uniform(const struct wave *wave, const uint32_t *row)
{
    return memcmp(row, row + 1, row_size(wave) - sizeof(*row)) == 0;
}

/* A wave's scratch memory, where word w of lane l is at 4 (w lanes + l) from an origin. */
struct stack {
    const struct memory_span *span;
    uint64_t origin; /* in the span, and so perhaps negative */
    uint32_t offset; /* to add to a lane's address */
    uint32_t upper;
};

/* False unless lane is in such memory, with no range check. */
static bool open_stack(struct wave *wave, struct step *step, const struct buffer_view *buffer,
                       unsigned lane, struct stack *stack)
{
    const struct access *access = &step->op.access;
    struct location location = locate(wave, &step->op, buffer, lane, 0, access->size);
    bool in_buffer = access->space == SPACE_BUFFER;
    if (location.kind != LOCATION_INTERLEAVED ||
        (in_buffer && (buffer->index_limit < wave->lanes || buffer->offset_limit != UINT64_MAX)))
        return false;
    stack->span = find_span(wave->spans, step->site, location.address);
    stack->offset = (uint32_t)access->offset +
                    (in_buffer ? 0 : scalar_source_word(wave, &step->op, ACCESS_SCALAR_OFFSET));
    stack->upper = source_row(wave, &step->op, ACCESS_UPPER)[lane];
    if (stack->span)
        stack->origin =
            location.address - stack->span->start -
            interleaved(source_row(wave, &step->op, ACCESS_ADDRESS)[lane] + stack->offset,
                        wave->lanes, lane);
    return stack->span != NULL;
}

/* NULL unless the span holds rows whole rows from there. */
static uint8_t *in_stack(const struct wave *wave, const struct stack *stack, uint32_t address,
                         unsigned lane, size_t rows)
{
    uint64_t into = stack->origin + interleaved(address + stack->offset, wave->lanes, lane);
    uint64_t size = rows * row_size(wave) - 4 * (uint64_t)lane - (address + stack->offset) % 4;
    return into < stack->span->size && size <= stack->span->size - into ? stack->span->host + into
                                                                        : NULL;
}

/* Returns the lanes that are left. */
static uint64_t transfer_stack(struct wave *wave, struct step *step, const struct stack *stack,
                               uint64_t lanes)
{
    const struct access *access = &step->op.access;
    const uint32_t *address = source_row(wave, &step->op, ACCESS_ADDRESS),
                   *upper = source_row(wave, &step->op, ACCESS_UPPER);
    uint32_t *rows = data_rows(wave, step, access->transfer);
    size_t words = div_round_up(access->size, 4), part = min_u64(access->size, 4);
    bool stores = access->transfer == TRANSFER_STORE;

    /* Spills, and variables whose address is known, are whole rows. */
    if (part == 4 && lanes == low_mask(wave->lanes) && (address[0] + stack->offset) % 4 == 0 &&
        is_uniform(wave, address) && is_uniform(wave, upper)) {
        uint8_t *memory = in_stack(wave, stack, address[0], 0, words);
        if (memory)
            memcpy(stores ? memory : (uint8_t *)rows, stores ? (uint8_t *)rows : memory,
                   words * row_size(wave));
        return memory ? 0 : lanes;
    }
    FOR_EACH_LANE_IN (lane, lanes) {
        uint8_t *memory = in_stack(wave, stack, address[lane], (unsigned)lane, words);
        if (!memory || upper[lane] != stack->upper ||
            (address[lane] + stack->offset) % 4 + part > 4)
            continue;
        lanes ^= (uint64_t)1 << lane;
        if (part == 1)
            move_item(rows + lane, 0, memory, access->transfer, 1);
        else if (part == 2)
            move_item(rows + lane, 0, memory, access->transfer, 2);
        for (size_t word = 0; part == 4 && word < words; word++)
            move_item(rows + word * wave->lanes + lane, 0, memory + word * row_size(wave),
                      access->transfer, 4);
    }
    return lanes;
}

struct step *transfer_lanes(struct wave *wave, struct step *step, uint64_t lanes)
{
    struct buffer_view buffer = buffer_of(wave, &step->op);
    struct stack stack;
    if (open_stack(wave, step, &buffer, (unsigned)__builtin_ctzll(lanes), &stack))
        lanes = transfer_stack(wave, step, &stack, lanes);
    FOR_EACH_LANE_IN (lane, lanes) {
        if (!transfer_lane(wave, step, &buffer, (unsigned)lane)) {
            wave_blame_lane(wave, (unsigned)lane);
            return NULL;
        }
    }
    return next_step(wave, step);
}

static uint64_t read_lane(struct wave *wave, uint32_t row, size_t lane, unsigned size)
{
    const uint32_t *low = row_at(wave, row) + lane;
    return join_u64(*low, size == 8 ? low[wave->lanes] : 0);
}

/* No other thread sees a workgroup's LDS. */
ALWAYS_INLINE uint64_t update_lds(uint8_t *memory, const struct access *access, unsigned size,
                                  uint64_t data, uint64_t second)
{
    uint64_t value = 0;
    memcpy(&value, memory, size);
    uint64_t result =
        access->atomic == ATOMIC_ADD ? value + data : atomic_result(access, value, data, second);
    memcpy(memory, &result, size);
    return value;
}

ALWAYS_INLINE bool update_lanes(struct wave *wave, struct step *step, uint64_t lanes, unsigned size)
{
    const struct access *access = &step->op.access;
    struct buffer_view buffer = buffer_of(wave, &step->op);
    struct window window =
        open_window(wave, &step->op, step->site, (unsigned)__builtin_ctzll(lanes));
    const uint32_t *address = source_row(wave, &step->op, ACCESS_ADDRESS),
                   *upper = source_row(wave, &step->op, ACCESS_UPPER);
    uint32_t *result = result_row(wave, &step->op);
    bool in_lds = window.host == wave->lds;

    FOR_EACH_LANE_IN (lane, lanes) {
        uint64_t data = read_lane(wave, step->op.src[ACCESS_DATA].index, lane, size);
        uint64_t second = read_lane(wave, step->op.src[ACCESS_SECOND].index, lane, size), old = 0;
        uint32_t offset = address[lane] - window.first;
        bool served = window.host && upper[lane] == window.upper && offset <= window.limit &&
                      ((uintptr_t)window.host + offset) % size == 0;
        struct location location =
            served ? (struct location){in_lds ? LOCATION_LDS : LOCATION_MEMORY, offset}
                   : locate(wave, &step->op, &buffer, (unsigned)lane, 0, size);
        if (location.kind == LOCATION_LDS) {
            old = update_lds(wave->lds + location.address, access, size, data, second);
        } else if (location.kind != LOCATION_NOWHERE) {
            void *memory = served ? window.host + offset
                                  : atomic_address(wave, step->site, location.address, size);
            if (!memory) {
                wave_blame_lane(wave, (unsigned)lane);
                return false;
            }
            old = atomic_update(access, memory, data, second);
        }
        result[lane] = (uint32_t)old;
        if (size == 8)
            result[wave->lanes + lane] = (uint32_t)(old >> 32);
    }
    return true;
}

struct step *run_atomic(struct wave *wave, struct step *step)
{
    uint64_t lanes = active_lanes(wave, &step->op);
    if (!begin_access(wave, step))
        return pause_wave(wave, WAVE_READY, step);
    wave->workgroup->has_synchronized |= step->op.access.space != SPACE_LDS;
    if (lanes && !(step->op.access.size == 8 ? update_lanes(wave, step, lanes, 8)
                                             : update_lanes(wave, step, lanes, 4)))
        return NULL;
    return next_step(wave, step);
}
