#include "kmd/observe/check/registers.h"

#include <stdio.h>

static struct registers chosen_registers(struct registers range, uint64_t index, unsigned count)
{
    return (struct registers){range.first + (index + count <= range.count ? (unsigned)index : 0),
                              count};
}

void find_register_uses(const struct ir_op *op, const struct wave *wave, struct register_uses *uses)
{
    uses->writes[0] = registers_of(&op->dst);
    uses->writes[1] = registers_of(&op->flags_out);
    for (unsigned n = 0; n < MAX_SOURCES; n++)
        uses->reads[n] = registers_of(&op->src[n]);
    uses->reads[MAX_SOURCES] = registers_of(&op->mask);

    if (wave && op->kind == IR_READ_INDEXED) {
        uses->reads[0] =
            chosen_registers(uses->reads[0], scalar_source_pair(wave, op, 1), op->dst.words);
    } else if (wave && op->kind == IR_WRITE_INDEXED) {
        uses->writes[0] =
            chosen_registers(uses->writes[0], scalar_source_pair(wave, op, 1), op->src[0].words);
        uses->reads[2].count = 0;
    }
}

struct register_name register_name(unsigned number)
{
    struct register_name name;
    if (number >= FIRST_AGPR_REGISTER)
        snprintf(name.text, sizeof name.text, "a%u", (uint8_t)(number - FIRST_AGPR_REGISTER));
    else if (number >= FIRST_VGPR_REGISTER)
        snprintf(name.text, sizeof name.text, "v%u", (uint8_t)(number - FIRST_VGPR_REGISTER));
    else if (number / 2 == CODE_VCC / 2)
        snprintf(name.text, sizeof name.text, "vcc");
    else
        snprintf(name.text, sizeof name.text, "s%u", (uint8_t)number);
    return name;
}
