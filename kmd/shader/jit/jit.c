/* No code generator reads the IR yet, so every block runs as steps. */
#include "kmd/shader/jit/jit.h"

struct jit *jit_create(enum lane_width width, uint32_t hot_after)
{
    (void)width, (void)hot_after;
    return NULL;
}

void jit_destroy(struct jit *jit)
{
    (void)jit;
}

size_t jit_size(struct jit *jit)
{
    (void)jit;
    return 0;
}

struct step *jit_enter_block(struct wave *wave, struct step *step)
{
    return next_step(wave, step);
}

void jit_find_access(struct jit *jit, uintptr_t instruction, uint64_t *pc)
{
    (void)jit, (void)instruction, (void)pc;
}
