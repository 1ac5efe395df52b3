/* Loads, stores and atomics of scalar registers. */
#include <string.h>

#include "kmd/shader/atomics.h"
#include "kmd/shader/memory.h"
#include "kmd/shader/ops/families.h"
#include "kmd/shader/ops/memory_names.h"

static uint64_t offset_of(const struct wave *wave, const struct access *access)
{
    return wave->scalar[access->scalar_offset] + (uint64_t)access->offset;
}

/* Returns how many of the access's bytes are in range. */
static uint32_t find_address(const struct wave *wave, const struct access *access,
                             uint64_t *address)
{
    const uint32_t *base = &wave->scalar[access->base];
    uint64_t offset = offset_of(wave, access), alignment = min_u64(access->size, 4);
    if (access->space != SPACE_BUFFER) {
        *address = (join_u64(base[0], base[1]) + offset) & -alignment;
        return access->size;
    }
    offset = (uint32_t)offset & -alignment;
    *address = (join_u64(base[0], bits(base[1], 15, 0)) & -alignment) + offset;
    uint64_t limit = max_u64(bits(base[1], 29, 16), 1) * base[2];
    return offset < limit ? (uint32_t)min_u64(round_up(limit - offset, alignment), access->size)
                          : 0;
}

static bool update(struct wave *wave, struct step *step, uint64_t address, uint32_t *old)
{
    const struct access *access = &step->access;
    void *memory = atomic_address(wave, step, address, access->size);
    if (!memory)
        return false;
    uint64_t operands[2] = {0};
    for (unsigned i = 0; i <= has_second_operand(access->atomic); i++)
        memcpy(&operands[i], &wave->scalar[step->src[1] + i * access->size / 4], access->size);
    uint64_t value = atomic_update(access->atomic, access->size, memory, operands[0], operands[1]);
    memcpy(old, &value, sizeof(value));
    return true;
}

static bool access_memory(struct wave *wave, struct step *step)
{
    const struct access *access = &step->access;
    uint64_t address;
    uint32_t size = find_address(wave, access, &address), words[16] = {0};
    if (access->transfer == TRANSFER_STORE)
        return copy_memory(wave, step, address, &wave->scalar[step->src[1]], size, MEMORY_WRITE);
    if (access->transfer == TRANSFER_ATOMIC
            ? size == access->size && !update(wave, step, address, words)
            : !copy_memory(wave, step, address, words, size, MEMORY_READ))
        return false;
    if (access->transfer == TRANSFER_LOAD_SIGNED)
        words[0] = (uint32_t)(access->size == 1 ? (int8_t)words[0] : (int16_t)words[0]);
    memcpy(&wave->scalar[step->dst], words, round_up(access->size, 4));
    return true;
}

__attribute__((noinline)) static struct step *any_access(struct wave *wave, struct step *step)
{
    return access_memory(wave, step) ? next_step(wave, step) : NULL;
}

/* Kernel arguments come this way, so every wave does it. */
#define DEFINE_LOAD(bytes)                                                                         \
    static struct step *load_##bytes(struct wave *wave, struct step *step)                         \
    {                                                                                              \
        const struct access *access = &step->access;                                               \
        const struct memory_span *span = &wave->engine->spans[access->span_hint];                  \
        uint64_t address = scalar_pair(wave, access->base) + offset_of(wave, access);              \
        uint64_t into = (address & ~(uint64_t)3) - span->start;                                    \
        if (unlikely(into >= span->size || span->size - into < (bytes) ||                          \
                     !(span->access & MEMORY_READ)))                                               \
            return any_access(wave, step);                                                         \
        memcpy(&wave->scalar[step->dst], span->host + into, bytes);                                \
        return next_step(wave, step);                                                              \
    }
DEFINE_LOAD(4)
DEFINE_LOAD(8)
DEFINE_LOAD(12)
DEFINE_LOAD(16)
DEFINE_LOAD(32)
DEFINE_LOAD(64)

static step_function *step_for(const struct access *access)
{
    static step_function *const loads[17] = {any_access, load_4,        load_8,        load_12,
                                             load_16,    [8] = load_32, [16] = load_64};
    bool plain = access->transfer == TRANSFER_LOAD && access->space == SPACE_GLOBAL;
    return plain ? loads[access->size / 4] : any_access;
}

bool translate_scalar_memory(struct translator *t)
{
    const struct memory_fields *fields = &t->instruction->memory;
    struct name name = name_of(t->instruction->name);
    bool in_buffer = take_word(&name, "buffer");
    struct access access = {
        .offset = fields->offset,
        .space = in_buffer ? SPACE_BUFFER : SPACE_GLOBAL,
        .base = scalar_source(t, fields->base, in_buffer ? 4 : 2),
        .scalar_offset = scalar_source(t, fields->scalar_offset, 1),
    };
    if (!parse_transfer(t, name, &access))
        return false;

    unsigned words = (unsigned)div_round_up(access.size, 4);
    bool is_atomic = access.transfer == TRANSFER_ATOMIC;
    struct step *step = emit(t, step_for(&access));
    step->access = access;
    step->role = access.transfer < TRANSFER_STORE ? ROLE_SCALAR_LOAD : ROLE_OPAQUE;
    step->dst =
        is_atomic && !fields->returns ? SCALAR_SINK : scalar_destination(t, fields->data[0], words);
    step->src[1] = scalar_source(t, fields->data[0],
                                 words << (is_atomic && has_second_operand(access.atomic)));
    return true;
}
