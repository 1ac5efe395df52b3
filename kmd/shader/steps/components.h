/* The registers in which a lane has the components of a typed buffer's element, or of a texel. */
#pragma once

#include "kmd/shader/isa/elements.h"
#include "kmd/shader/wave/operands.h"

struct component_registers {
    unsigned row;
    unsigned mask;         /* the components that they hold, one after the other */
    bool is_half, is_high; /* each takes 16 bits; the first is in the high ones */
};

/* A component that is not given is zero, and from GFX12 on the first one again. */
void read_components(struct wave *wave, const struct component_registers *registers,
                     const struct element_type *type, unsigned lane, uint32_t components[4]);
void write_components(struct wave *wave, const struct component_registers *registers,
                      const struct element_type *type, unsigned lane, const uint32_t components[4]);
