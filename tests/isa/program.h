/*
 * What the programs of random_program.py share, on the host and on the GPU. Every operation has one
 * defined result, and the bits of a NaN are never seen.
 */
#pragma once

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long u64;
typedef long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define VECTOR(type, count) typedef type type##x##count __attribute__((ext_vector_type(count)))
VECTOR(u8, 4);
VECTOR(u16, 2);
VECTOR(i16, 2);
VECTOR(u32, 4);
VECTOR(f16, 2);
VECTOR(f32, 2);

#define INLINE static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#define CONSTANT __attribute__((address_space(4)))
#define LOCAL __attribute__((address_space(3)))
#define fma_f16 __builtin_fmaf16
#else
#define GLOBAL
#define CONSTANT
#define LOCAL
/* Wide enough to be exact, so that it rounds once. */
#define fma_f16(a, b, c) ((f16)((__float128)(a) * (__float128)(b) + (__float128)(c)))
#endif
#define fma_f32 __builtin_fmaf
#define fma_f64 __builtin_fma

#define INTEGER(type, is_signed)                                                                   \
    INLINE u64 bits_##type(type x)                                                                 \
    {                                                                                              \
        return (u64)x;                                                                             \
    }                                                                                              \
    INLINE type divisor_##type(type x)                                                             \
    {                                                                                              \
        return x == 0 || (is_signed && x == (type)-1) ? 3 : x;                                     \
    }
INTEGER(u8, 0)
INTEGER(i8, 1)
INTEGER(u16, 0)
INTEGER(i16, 1)
INTEGER(u32, 0)
INTEGER(i32, 1)
INTEGER(u64, 0)
INTEGER(i64, 1)

#define FLOAT(type, integer)                                                                       \
    INLINE u64 bits_##type(type x)                                                                 \
    {                                                                                              \
        return x != x ? ~0UL : __builtin_bit_cast(integer, x);                                     \
    }                                                                                              \
    INLINE type number_##type(type x)                                                              \
    {                                                                                              \
        return x != x ? 1 : x;                                                                     \
    }                                                                                              \
    INLINE type within_##type(type x, type low, type high)                                         \
    {                                                                                              \
        return x > low && x < high ? x : 1;                                                        \
    }
FLOAT(f16, u16)
FLOAT(f32, u32)
FLOAT(f64, u64)

/* On GFX11, clang may drop a uniform 16-bit load unless the value passes through a VGPR. */
INLINE u16 through_vgpr(u32 bits)
{
#ifdef __GFX11__
    __asm__("" : "+v"(bits));
#endif
    return bits;
}
#define UNIFORM16(type, x) __builtin_bit_cast(type, through_vgpr(__builtin_bit_cast(u16, x)))

/* One phase writes a side while the next reads it, and counts in cells of its own. */
struct shared {
    u8 of_u8[2][GROUP_SIZE];
    i16 of_i16[2][GROUP_SIZE];
    u32 of_u32[2][GROUP_SIZE];
    u64 of_u64[2][GROUP_SIZE];
    u32x4 of_u32x4[2][GROUP_SIZE];
    u32 counters[PHASES][GROUP_SIZE];
};

struct item {
    const CONSTANT u64 *inputs; /* INPUTS of each: integers, f16, f32, f64 */
    GLOBAL u64 *log;            /* a row of all work-items for each slot */
    LOCAL struct shared *shared;
    u32 group, local, id;
    u64 hash;
};

#define INPUT(type, table, index)                                                                  \
    (*(const CONSTANT type *)&it->inputs[(table)*INPUTS + (index) % INPUTS])
#define LOG(slot, bits) (it->log[(slot)*GROUPS * GROUP_SIZE + it->id] = (bits))
#define HASH(bits) (it->hash = (it->hash << 7 | it->hash >> 57) + (bits))

#ifdef __AMDGCN__
#define RUN_PHASE(phase)                                                                           \
    phase(&item, &variables);                                                                      \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");                                         \
    __builtin_amdgcn_s_barrier();                                                                  \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#define PROGRAM(phases)                                                                            \
    static LOCAL struct shared shared __attribute__((loader_uninitialized));                       \
    __attribute__((amdgpu_kernel)) void program(const CONSTANT u64 *inputs, GLOBAL u64 *log)       \
    {                                                                                              \
        u32 group = __builtin_amdgcn_workgroup_id_x(), local = __builtin_amdgcn_workitem_id_x();   \
        struct item item = {inputs, log, &shared, group, local, group * GROUP_SIZE + local, 0};    \
        struct variables variables;                                                                \
        phases                                                                                     \
    }
#else
#define RUN_PHASE(phase)                                                                           \
    for (u32 i = 0; i < GROUP_SIZE; i++)                                                           \
        phase(&items[i], &variables[i]);
#define PROGRAM(phases)                                                                            \
    void program(const u64 *inputs, u64 *log)                                                      \
    {                                                                                              \
        for (u32 group = 0; group < GROUPS; group++) {                                             \
            struct shared shared;                                                                  \
            struct item items[GROUP_SIZE];                                                         \
            struct variables variables[GROUP_SIZE];                                                \
            for (u32 i = 0; i < GROUP_SIZE; i++)                                                   \
                items[i] = (struct item){inputs, log, &shared, group, i, group * GROUP_SIZE + i};  \
            phases                                                                                 \
        }                                                                                          \
    }
#endif
