/* Loads, stores and atomics of scalar registers. */
#include <string.h>

#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/memory/copy.h"
#include "kmd/shader/steps/functions.h"
#include "kmd/shader/wave/lockstep.h"

static uint64_t offset_of(const struct wave *wave, const struct ir_op *op)
{
    return scalar_source_word(wave, op, ACCESS_SCALAR_OFFSET) + (uint64_t)op->access.offset;
}

uint32_t find_scalar_address(const struct wave *wave, const struct ir_op *op, uint64_t *address)
{
    const struct access *access = &op->access;
    const uint32_t *base = &wave->scalar[op->src[ACCESS_BASE].index];
    uint64_t offset = offset_of(wave, op), alignment = min_u64(access->size, 4);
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

static bool update(struct wave *wave, const struct step *step, uint64_t address, uint32_t *old)
{
    const struct ir_op *op = &step->op;
    unsigned size = op->access.size;
    void *memory = atomic_address(wave, step->site, address, size);
    if (!memory)
        return false;
    uint64_t data = 0, second = 0;
    memcpy(&data, &wave->scalar[op->src[ACCESS_DATA].index], size);
    memcpy(&second, &wave->scalar[op->src[ACCESS_SECOND].index], size);
    uint64_t value = atomic_update(&op->access, memory, data, second);
    memcpy(old, &value, sizeof(value));
    return true;
}

static bool access_memory(struct wave *wave, const struct step *step)
{
    const struct ir_op *op = &step->op;
    const struct access *access = &op->access;
    uint64_t address;
    uint32_t size = find_scalar_address(wave, op, &address), words[16] = {0};
    wave->pc = op->pc;
    if (access->transfer == TRANSFER_STORE)
        return copy_memory(wave, step->site, address, &wave->scalar[op->src[ACCESS_DATA].index],
                           size);
    if (access->transfer == TRANSFER_ATOMIC
            ? size == access->size && !update(wave, step, address, words)
            : !copy_memory(wave, step->site, address, words, size))
        return false;
    if (access->transfer == TRANSFER_LOAD_SIGNED)
        words[0] = (uint32_t)(access->size == 1 ? (int8_t)words[0] : (int16_t)words[0]);
    memcpy(&wave->scalar[op->dst.index], words, round_up(access->size, 4));
    return true;
}

__attribute__((noinline)) static struct step *any_access(struct wave *wave, struct step *step)
{
    if (step->op.access.transfer < TRANSFER_STORE &&
        !lockstep_allows_load(wave, step->op.pc, false))
        return pause_wave(wave, WAVE_READY, step);
    return access_memory(wave, step) ? next_step(wave, step) : NULL;
}

/* Kernel arguments come this way, so every wave does it. */
static struct step *load_words(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    const struct memory_span *span = span_at(wave->spans, step->site);
    uint64_t address = scalar_source_pair(wave, op, ACCESS_BASE) + offset_of(wave, op);
    uint64_t into = (address & ~(uint64_t)3) - span->start;
    if (unlikely(into >= span->size || span->size - into < op->access.size ||
                 !lockstep_allows_load(wave, op->pc, false)))
        return any_access(wave, step);
    wave->pc = op->pc;
    memcpy(&wave->scalar[op->dst.index], span->host + into, op->access.size);
    return next_step(wave, step);
}

step_function *scalar_access_step(const struct access *access)
{
    bool is_plain = access->transfer == TRANSFER_LOAD && access->space == SPACE_GLOBAL &&
                    access->size >= 4 && !is_coherent_load(access);
    return is_plain ? load_words : any_access;
}
