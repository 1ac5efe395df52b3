/* The primitives in general registers. A word's upper half is always zero. */
#include "kmd/shader/jit/x86/operations.h"

static void apply(struct machine_code *code, enum x86_instruction with_operand,
                  enum x86_instruction with_immediate, uint8_t to, struct place b)
{
    if (b.kind == PLACE_IMMEDIATE)
        x86_write(
            code, with_immediate,
            (struct x86_fields){.r = to, .m = x86_register(to), .immediate = (int32_t)b.immediate});
    else
        x86_write(code, with_operand, (struct x86_fields){.r = to, .m = operand_at(code, b)});
}

/* For an instruction that overwrites its first source. */
static void in_place(struct machine_code *code, enum x86_instruction with_operand,
                     enum x86_instruction with_immediate, struct place result, struct place a,
                     struct place b)
{
    bool overwrites_b = is_same_register(result, b) && !is_same_register(result, a);
    if (overwrites_b && with_operand != X86_SUB) {
        apply(code, with_operand, with_immediate, register_at(result), a);
        return;
    }
    uint8_t to = overwrites_b ? RAX : register_at(result);
    load_into(code, to, a);
    apply(code, with_operand, with_immediate, to, b);
    if (overwrites_b)
        X86(code, MOV, .r = register_at(result), .m = x86_register(RAX));
}

static void add(struct machine_code *code, struct place result, struct place a, struct place b)
{
    bool spares_move = a.kind == PLACE_REGISTER && !is_same_register(result, a);
    if (spares_move && b.kind == PLACE_IMMEDIATE)
        X86(code, LEA, .r = register_at(result),
            .m = x86_memory(register_at(a), (int32_t)b.immediate));
    else if (spares_move && b.kind == PLACE_REGISTER)
        X86(code, LEA, .r = register_at(result),
            .m = x86_indexed(register_at(a), register_at(b), 0, 0));
    else
        in_place(code, X86_ADD, X86_ADD_IMMEDIATE, result, a, b);
}

static void multiply_high(struct machine_code *code, struct place result, struct place a,
                          struct place b)
{
    load_into(code, RAX, b);
    load_into(code, register_at(result), a);
    X86(code, IMUL, .r = register_at(result), .m = x86_register(RAX), .is_64_bit = true);
    X86(code, SHR, .m = x86_register(register_at(result)), .immediate = 32, .is_64_bit = true);
}

static void shift(struct machine_code *code, enum x86_instruction by_register,
                  enum x86_instruction by_immediate, struct place result, struct place a,
                  struct place count)
{
    if (count.kind != PLACE_IMMEDIATE) {
        uint8_t by = in_register(code, count, RAX);
        x86_write(code, by_register,
                  (struct x86_fields){.r = register_at(result), .v = by, .m = operand_at(code, a)});
        return;
    }
    load_into(code, register_at(result), a);
    x86_write(code, by_immediate,
              (struct x86_fields){.m = x86_register(register_at(result)),
                                  .immediate = (int32_t)count.immediate});
}

enum x86_condition x86_compare(struct machine_code *code, enum primitive test, struct place a,
                               struct place b)
{
    if (b.kind == PLACE_IMMEDIATE) {
        X86(code, CMP_IMMEDIATE, .m = operand_at(code, a), .immediate = (int32_t)b.immediate);
    } else {
        uint8_t first = in_register(code, a, RAX);
        X86(code, CMP, .r = first, .m = operand_at(code, b));
    }
    return test == PRIMITIVE_equal ? X86_ZERO : test == PRIMITIVE_below ? X86_BELOW : X86_GREATER;
}

static void test(struct machine_code *code, enum primitive primitive, uint8_t result,
                 struct place a, struct place b)
{
    enum x86_condition condition = x86_compare(code, primitive, a, b);
    if (condition == X86_BELOW) {
        X86(code, SBB, .r = result, .m = x86_register(result));
        return;
    }
    x86_write(code, condition == X86_ZERO ? X86_SETZ : X86_SETNLE,
              (struct x86_fields){.m = x86_register(RAX)});
    X86(code, MOVZX_BYTE, .r = result, .m = x86_register(RAX));
    X86(code, NEG, .m = x86_register(result));
}

/* After a comparison: usual, unless the conditional move takes other. */
static void choose(struct machine_code *code, enum x86_instruction move, struct place result,
                   struct place usual, struct place other)
{
    uint8_t to = is_same_register(result, other) ? RAX : register_at(result);
    load_into(code, to, usual);
    x86_write(code, move, (struct x86_fields){.r = to, .m = operand_at(code, other)});
    if (to == RAX)
        X86(code, MOV, .r = register_at(result), .m = x86_register(RAX));
}

static void extreme(struct machine_code *code, enum x86_instruction move, struct place result,
                    struct place a, struct place b)
{
    x86_compare(code, PRIMITIVE_equal, a, b);
    choose(code, move, result, a, b);
}

void x86_join_words(struct machine_code *code, enum general_register to, struct place low,
                    struct place high)
{
    load_into(code, to, high);
    X86(code, SHL, .m = x86_register(to), .immediate = 32, .is_64_bit = true);
    X86(code, OR, .r = (uint8_t)to, .m = x86_register(in_register(code, low, RCX)),
        .is_64_bit = true);
}

void x86_general_primitive(struct machine_code *code, enum primitive primitive, struct place result,
                           const struct place sources[3])
{
    struct place a = sources[0], b = sources[1];
    switch (primitive) {
    case PRIMITIVE_add:
        add(code, result, a, b);
        break;
    case PRIMITIVE_sub:
        in_place(code, X86_SUB, X86_SUB_IMMEDIATE, result, a, b);
        break;
    case PRIMITIVE_mul:
        in_place(code, X86_IMUL, X86_IMUL_IMMEDIATE, result, a, b);
        break;
    case PRIMITIVE_mul_high:
        multiply_high(code, result, a, b);
        break;
    case PRIMITIVE_and:
        in_place(code, X86_AND, X86_AND_IMMEDIATE, result, a, b);
        break;
    case PRIMITIVE_or:
        in_place(code, X86_OR, X86_OR_IMMEDIATE, result, a, b);
        break;
    case PRIMITIVE_xor:
        in_place(code, X86_XOR, X86_XOR_IMMEDIATE, result, a, b);
        break;
    case PRIMITIVE_and_not:
        X86(code, ANDN, .r = register_at(result), .v = in_register(code, b, RAX),
            .m = operand_at(code, a));
        break;
    case PRIMITIVE_shl:
        shift(code, X86_SHLX, X86_SHL, result, a, b);
        break;
    case PRIMITIVE_shr:
        shift(code, X86_SHRX, X86_SHR, result, a, b);
        break;
    case PRIMITIVE_sar:
        shift(code, X86_SARX, X86_SAR, result, a, b);
        break;
    case PRIMITIVE_min_unsigned:
        extreme(code, X86_CMOVNBE, result, a, b);
        break;
    case PRIMITIVE_max_unsigned:
        extreme(code, X86_CMOVB, result, a, b);
        break;
    case PRIMITIVE_min_signed:
        extreme(code, X86_CMOVNLE, result, a, b);
        break;
    case PRIMITIVE_max_signed:
        extreme(code, X86_CMOVL, result, a, b);
        break;
    case PRIMITIVE_equal:
    case PRIMITIVE_greater:
    case PRIMITIVE_below:
        test(code, primitive, register_at(result), a, b);
        break;
    case PRIMITIVE_pick:
        X86(code, CMP_IMMEDIATE, .m = operand_at(code, a), .immediate = 0);
        choose(code, X86_CMOVL, result, sources[2], b);
        break;
    default:
        code->has_failed = true;
    }
}
