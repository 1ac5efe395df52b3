/*
 * A card, like x86, passes on the first source that is a NaN, and makes a negative NaN of an
 * invalid operation. Arm prefers a signalling NaN or an addend, and makes a positive one. So each
 * result is tested, and a chunk that has a NaN is mended by a routine.
 */
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/jit/aarch64/operations.h"

enum {
    RESULT = 3 /* it follows the sources */
};

static struct a64_address operand_address(unsigned number, unsigned half)
{
    return (struct a64_address){FRAME_REGISTER, (int32_t)(number * PAIR_BYTES + half * NEON_BYTES) -
                                                    NAN_OPERANDS_SIZE};
}

static void fill_elements(struct machine_code *code, uint32_t precision, unsigned to,
                          uint32_t for_floats, uint64_t for_doubles)
{
    if (precision == NEON_DOUBLES)
        neon_load_constant(code, to, (uint64_t[]){for_doubles, for_doubles});
    else
        neon_fill(code, to, for_floats);
}

static const uint8_t *write_routine(struct machine_code *code, uint32_t precision)
{
    const unsigned result = FIRST_SCRATCH.halves[0], is_number = FIRST_SCRATCH.halves[1],
                   other = SECOND_SCRATCH.halves[0], other_is_number = SECOND_SCRATCH.halves[1];
    const uint8_t *start = code->next;
    FOR_HALVES (half) {
        a64_access(code, A64_LDR_Q, result, operand_address(RESULT, half));
        a64_write(code, NEON_FCMEQ | precision, is_number, result, result);
        fill_elements(code, precision, other, INVALID_NAN_32, INVALID_NAN_64);
        a64_write(code, NEON_BIF, result, other, is_number);
        for (unsigned n = RESULT; n--;) {
            a64_access(code, A64_LDR_Q, other, operand_address(n, half));
            a64_write(code, NEON_FCMEQ | precision, other_is_number, other, other);
            a64_write(code, NEON_BIF, result, other, other_is_number);
        }
        fill_elements(code, precision, other, QUIET_32, QUIET_64);
        a64_write(code, NEON_BIC, other, other, is_number);
        a64_write(code, NEON_ORR, result, result, other);
        a64_access(code, A64_STR_Q, result, operand_address(RESULT, half));
    }
    a64_write(code, A64_RET, 0, 0, 0);
    return start;
}

void neon_write_nan_routines(struct machine_code *code)
{
    code->routines[FLOAT_NAN_ROUTINE] = write_routine(code, 0);
    code->routines[DOUBLE_NAN_ROUTINE] = write_routine(code, NEON_DOUBLES);
}

void neon_mend_nans(struct machine_code *code, uint32_t precision, struct vector_pair result,
                    const struct place sources[3])
{
    /* The maximum is a NaN if any element is. */
    unsigned greatest = FIRST_SCRATCH.halves[0];
    a64_write(code, NEON_FMAX | precision, greatest, result.halves[0], result.halves[1]);
    a64_write(code, precision ? NEON_FMAXP_2D : NEON_FMAXV, greatest, greatest, 0);
    a64_write(code, NEON_FCMP | precision, 0, greatest, greatest);
    uint8_t *if_none = a64_branch_if(code, A64_ORDERED, NULL);

    access_vectors(code, A64_STP_Q, result, operand_address(RESULT, 0));
    for (unsigned n = 0; n < RESULT; n++)
        store_place(code, operand_address(n, 0), sources[sources[n].kind == PLACE_NONE ? 0 : n],
                    false);
    a64_branch(code, A64_BL, code->routines[precision ? DOUBLE_NAN_ROUTINE : FLOAT_NAN_ROUTINE]);
    access_vectors(code, A64_LDP_Q, result, operand_address(RESULT, 0));
    a64_land(code, if_none);
}
