#include "kmd/shader/steps/components.h"

#include "kmd/shader/wave/device.h"

static uint32_t *register_of(struct wave *wave, const struct component_registers *registers,
                             unsigned lane, unsigned position)
{
    return row_at(wave, registers->row + (registers->is_half ? position / 2 : position)) + lane;
}

static unsigned shift_of(const struct component_registers *registers, unsigned position)
{
    return 16 * (position % 2 + registers->is_high);
}

void read_components(struct wave *wave, const struct component_registers *registers,
                     const struct element_type *type, unsigned lane, uint32_t components[4])
{
    for (unsigned i = 0, given = 0; i < 4; i++) {
        bool is_given = registers->mask >> i & 1;
        unsigned position = is_given ? given++ : 0;
        uint32_t value = *register_of(wave, registers, lane, position);
        if (registers->is_half)
            value = widen_component(type, value >> shift_of(registers, position) & 0xffff);
        components[i] = is_given || type->generation >= 12 ? value : 0;
    }
}

void write_components(struct wave *wave, const struct component_registers *registers,
                      const struct element_type *type, unsigned lane, const uint32_t components[4])
{
    bool clears = wave->device->isa->traits & TRAIT_SRAM_ECC;
    for (unsigned i = 0, position = 0; i < 4; i++) {
        if (!(registers->mask >> i & 1))
            continue;
        uint32_t *target = register_of(wave, registers, lane, position), value = components[i];
        if (registers->is_half) {
            unsigned shift = shift_of(registers, position);
            uint32_t kept = clears && position % 2 == 0 ? 0 : *target & ~(0xffffU << shift);
            value = kept | narrow_component(type, value) << shift;
        }
        *target = value;
        position++;
    }
}
