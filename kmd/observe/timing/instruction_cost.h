/* What an instruction takes of its wave and of its SIMD, whatever its operands hold. */
#pragma once

#include "kmd/observe/timing/counts.h"
#include "kmd/observe/timing/hardware.h"
#include "kmd/shader/isa/decode.h"

/* Indexed by the wave's size: 32 lanes, then 64. */
struct instruction_cost {
    uint8_t kind; /* enum count */
    struct cycles {
        uint16_t issue;   /* until the wave can issue its next instruction */
        uint16_t vector;  /* of the SIMD's vector pipeline */
        uint16_t matrix;  /* of its matrix pipeline */
        uint16_t latency; /* until the result can be used */
    } cycles[2];
};

struct instruction_cost cost_of(const struct hardware *hardware,
                                const struct instruction *instruction);

/* What a wave loses when it does not go on with the next instruction. */
unsigned jump_cycles(const struct hardware *hardware);
