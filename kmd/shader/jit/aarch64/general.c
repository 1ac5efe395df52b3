/* The primitives in general registers. A word's upper half is always zero. */
#include "kmd/shader/jit/aarch64/operations.h"

static void two_sources(struct machine_code *code, uint32_t opcode, unsigned result, struct place a,
                        struct place b)
{
    unsigned first = in_general(code, a, X0);
    a64_write(code, opcode, result, first, in_general(code, b, X1));
}

static void add_or_subtract(struct machine_code *code, uint32_t opcode, unsigned result,
                            struct place a, struct place b)
{
    int64_t constant = (int32_t)b.immediate;
    if (b.kind == PLACE_IMMEDIATE)
        a64_add_immediate(code, 0, result, in_general(code, a, X0),
                          opcode == A64_SUB ? -constant : constant);
    else
        two_sources(code, opcode, result, a, b);
}

static void logic(struct machine_code *code, uint32_t with_register, uint32_t with_immediate,
                  unsigned result, struct place a, struct place b)
{
    unsigned first = in_general(code, a, X0);
    if (b.kind != PLACE_IMMEDIATE ||
        !a64_logic_immediate(code, with_immediate, result, first, b.immediate))
        a64_write(code, with_register, result, first, in_general(code, b, X1));
}

static void shift(struct machine_code *code, uint32_t by_register, unsigned result, struct place a,
                  struct place count)
{
    unsigned constant = count.immediate % 32;
    if (count.kind != PLACE_IMMEDIATE)
        two_sources(code, by_register, result, a, count);
    else if (by_register == A64_LSLV)
        a64_move_bits(code, A64_UBFM, result, in_general(code, a, X0), (32 - constant) % 32,
                      31 - constant);
    else
        a64_move_bits(code, by_register == A64_LSRV ? A64_UBFM : A64_SBFM, result,
                      in_general(code, a, X0), constant, 31);
}

enum a64_condition a64_compare(struct machine_code *code, enum primitive test, struct place a,
                               struct place b)
{
    if (b.kind == PLACE_IMMEDIATE)
        a64_compare_immediate(code, 0, in_general(code, a, X0), b.immediate);
    else
        two_sources(code, A64_SUBS, ZERO_REGISTER, a, b);
    return test == PRIMITIVE_equal ? A64_EQUAL : test == PRIMITIVE_below ? A64_BELOW : A64_GREATER;
}

/* a if the condition holds between a and b, or else b. */
static void extreme(struct machine_code *code, enum a64_condition condition, unsigned result,
                    struct place a, struct place b)
{
    unsigned first = in_general(code, a, X0), second = in_general(code, b, X1);
    a64_write(code, A64_SUBS, ZERO_REGISTER, first, second);
    a64_select(code, A64_CSEL, condition, result, first, second);
}

static void pick(struct machine_code *code, unsigned result, const struct place sources[3])
{
    a64_compare_immediate(code, 0, in_general(code, sources[0], X0), 0);
    unsigned if_set = in_general(code, sources[1], X0), if_clear = in_general(code, sources[2], X1);
    a64_select(code, A64_CSEL, A64_LESS, result, if_set, if_clear);
}

void a64_general_primitive(struct machine_code *code, enum primitive primitive, unsigned result,
                           const struct place sources[3])
{
    struct place a = sources[0], b = sources[1];
    switch (primitive) {
    case PRIMITIVE_add:
        add_or_subtract(code, A64_ADD, result, a, b);
        break;
    case PRIMITIVE_sub:
        add_or_subtract(code, A64_SUB, result, a, b);
        break;
    case PRIMITIVE_mul:
        two_sources(code, A64_MUL, result, a, b);
        break;
    case PRIMITIVE_mul_high:
        two_sources(code, A64_UMULL, result, a, b);
        a64_move_bits(code, A64_UBFM_X, result, result, 32, 63);
        break;
    case PRIMITIVE_and:
        logic(code, A64_AND, A64_AND_IMM, result, a, b);
        break;
    case PRIMITIVE_or:
        logic(code, A64_ORR, A64_ORR_IMM, result, a, b);
        break;
    case PRIMITIVE_xor:
        logic(code, A64_EOR, A64_EOR_IMM, result, a, b);
        break;
    case PRIMITIVE_and_not:
        two_sources(code, A64_BIC, result, a, b);
        break;
    case PRIMITIVE_shl:
        shift(code, A64_LSLV, result, a, b);
        break;
    case PRIMITIVE_shr:
        shift(code, A64_LSRV, result, a, b);
        break;
    case PRIMITIVE_sar:
        shift(code, A64_ASRV, result, a, b);
        break;
    case PRIMITIVE_min_unsigned:
        extreme(code, A64_BELOW, result, a, b);
        break;
    case PRIMITIVE_max_unsigned:
        extreme(code, A64_ABOVE, result, a, b);
        break;
    case PRIMITIVE_min_signed:
        extreme(code, A64_LESS, result, a, b);
        break;
    case PRIMITIVE_max_signed:
        extreme(code, A64_GREATER, result, a, b);
        break;
    case PRIMITIVE_equal:
    case PRIMITIVE_greater:
    case PRIMITIVE_below: /* zero if it does not hold, or else the inverse of zero */
        a64_select(code, A64_CSINV, a64_compare(code, primitive, a, b) ^ 1, result, ZERO_REGISTER,
                   ZERO_REGISTER);
        break;
    case PRIMITIVE_pick:
        pick(code, result, sources);
        break;
    default:
        code->has_failed = true;
    }
}
