#include "kmd/shader/translate/coverage.h"

#include <stdlib.h>

#include "kmd/shader/translate/translator.h"

#define KEEP_ALL_DENORMALS (15 << MODE_DENORMAL_SHIFT)

const char *instruction_problem(const struct isa *isa, const struct instruction *instruction,
                                unsigned lanes)
{
    /* Kept for its remembered rows: tests ask millions of times. */
    static _Thread_local struct translator *t;
    if (!t && !(t = translator_create()))
        return "cannot be translated without memory";
    translator_begin(t, isa, lanes, KEEP_ALL_DENORMALS, 0);
    translate_instruction(t, instruction);
    return t->problem;
}

bool opcode_is_implemented(const struct isa *isa, const struct opcode *opcode)
{
    struct instruction instruction = {
        .name = opcode->name,
        .format = opcode->format,
        .opcode = opcode->number,
        .dst = opcode->format == FORMAT_VOP3 ? CODE_VGPR : 0,
        .second.name = opcode->name,
    };
    return instruction_problem(isa, &instruction, isa->generation >= 10 ? HALF_LANES : MAX_LANES) !=
           NOT_IMPLEMENTED;
}
