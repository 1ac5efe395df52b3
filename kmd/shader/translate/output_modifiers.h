/* Finishes a floating-point result: rounding, omod, clamp and flushing, in hardware's order. */
#pragma once

#include "kmd/shader/translate/modifiers.h"

/* For f32_to_f16_as. */
uint32_t narrowing_options(const struct translator *t, enum denormals denormals);

/* How a floating-point result is finished. */
struct result_rules {
    enum denormals denormals;
    enum rounding rounding; /* of the narrowing to f16, and of omod */
    bool takes_omod;
    bool keeps_signalling;
};

/* Those that MODE gives. */
struct result_rules usual_rules(const struct translator *t, enum type type,
                                enum denormals denormals);
/* Whether the instruction has omod, and would take it if its denormal results were flushed. */
bool allows_omod(const struct translator *t);
/* Whether a result that is too small for a normal number becomes zero. */
bool flushes_result(const struct translator *t, enum type type, struct result_rules rules);

/*
 * A result as registers hold it, after omod and a float's clamp. 16 bits may have junk above them.
 */
struct operand repack_by(struct translator *t, struct operand value, enum type type,
                         struct result_rules rules);
/* The same, by the usual rules. */
struct operand repack(struct translator *t, struct operand value, enum type type,
                      enum denormals denormals);
