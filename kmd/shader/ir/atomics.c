#include "kmd/shader/ir/atomics.h"

#include <stdatomic.h>

#include "kmd/base/util.h"
#include "kmd/shader/ir/float_atomics.h"

static const struct {
    char stems[32];
    char kind; /* of the type that follows the stem; zero for any or none */
    enum atomic atomic;
} names[] = {
    {"add", 'f', ATOMIC_FADD},
    {"min", 'f', ATOMIC_FMIN},
    {"max", 'f', ATOMIC_FMAX},
    {"min", 'i', ATOMIC_SMIN},
    {"max", 'i', ATOMIC_SMAX},
    {"cmpswap cmpst cmpstore", 'f', ATOMIC_FCMPSWAP},
    {"pk_add", 'f', ATOMIC_ADD_F16S},
    {"pk_add", 'B', ATOMIC_ADD_BF16S},
    {"swap wrxchg storexchg", 0, ATOMIC_SWAP},
    {"add", 0, ATOMIC_ADD},
    {"sub", 0, ATOMIC_SUB},
    {"rsub", 0, ATOMIC_RSUB},
    {"and", 0, ATOMIC_AND},
    {"or", 0, ATOMIC_OR},
    {"xor", 0, ATOMIC_XOR},
    {"umin min", 0, ATOMIC_UMIN},
    {"umax max", 0, ATOMIC_UMAX},
    {"smin", 0, ATOMIC_SMIN},
    {"smax", 0, ATOMIC_SMAX},
    {"fmin", 0, ATOMIC_FMIN},
    {"fmax", 0, ATOMIC_FMAX},
    {"inc", 0, ATOMIC_INC},
    {"dec", 0, ATOMIC_DEC},
    {"csub sub_clamp", 0, ATOMIC_SUB_CLAMP},
    {"cond_sub", 0, ATOMIC_SUB_IF_ENOUGH},
    {"cmpswap cmpst cmpstore", 0, ATOMIC_CMPSWAP},
    {"fcmpswap", 0, ATOMIC_FCMPSWAP},
    {"mskor", 0, ATOMIC_MASK_OR},
    {"wrap", 0, ATOMIC_WRAP},
};

bool parse_atomic(struct name name, uint8_t *atomic, uint8_t *size)
{
    take_word(&name, "num");
    struct type_word type = take_type(&name);
    *size = take_word(&name, "x2") || type.bits == 64 ? 8 : 4;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (has_name(names[i].stems, name.text) && (!names[i].kind || names[i].kind == type.kind)) {
            *atomic = (uint8_t)names[i].atomic;
            return true;
        }
    }
    return false;
}

static int64_t with_sign(uint64_t value, unsigned size)
{
    return size == 8 ? (int64_t)value : (int32_t)value;
}

uint64_t atomic_result(const struct access *access, uint64_t old, uint64_t data, uint64_t second)
{
    unsigned size = access->size;
    switch ((enum atomic)access->atomic) {
    case ATOMIC_SWAP:
        return data;
    case ATOMIC_ADD:
        return old + data;
    case ATOMIC_SUB:
        return old - data;
    case ATOMIC_RSUB:
        return data - old;
    case ATOMIC_AND:
        return old & data;
    case ATOMIC_OR:
        return old | data;
    case ATOMIC_XOR:
        return old ^ data;
    case ATOMIC_UMIN:
        return min_u64(old, data);
    case ATOMIC_UMAX:
        return max_u64(old, data);
    case ATOMIC_SMIN:
        return with_sign(data, size) < with_sign(old, size) ? data : old;
    case ATOMIC_SMAX:
        return with_sign(data, size) > with_sign(old, size) ? data : old;
    case ATOMIC_INC:
        return old >= data ? 0 : old + 1;
    case ATOMIC_DEC:
        return old == 0 || old > data ? data : old - 1;
    case ATOMIC_SUB_CLAMP:
        return old < data ? 0 : old - data;
    case ATOMIC_SUB_IF_ENOUGH:
        return old < data ? old : old - data;
    case ATOMIC_FADD:
    case ATOMIC_FMIN:
    case ATOMIC_FMAX:
    case ATOMIC_ADD_F16S:
    case ATOMIC_ADD_BF16S:
    case ATOMIC_FCMPSWAP:
        return float_atomic_result(access, old, data, second);
    case ATOMIC_CMPSWAP:
        return old == second ? data : old;
    case ATOMIC_MASK_OR:
        return (old & ~data) | second;
    case ATOMIC_WRAP:
        return old >= data ? old - data : old + second;
    }
    return old;
}

#define UPDATE(word)                                                                               \
    do {                                                                                           \
        _Atomic word *shared = memory;                                                             \
        if (access->atomic == ATOMIC_ADD)                                                          \
            return atomic_fetch_add(shared, (word)data);                                           \
        word old = atomic_load(shared);                                                            \
        while (!atomic_compare_exchange_weak(shared, &old,                                         \
                                             (word)atomic_result(access, old, data, second)))      \
            ;                                                                                      \
        return old;                                                                                \
    } while (0)

uint64_t atomic_update(const struct access *access, void *memory, uint64_t data, uint64_t second)
{
    if (access->size == 8)
        UPDATE(uint64_t);
    UPDATE(uint32_t);
}
