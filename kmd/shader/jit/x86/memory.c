/* Pointers, loads and stores. */
#include "kmd/shader/jit/graph.h"
#include "kmd/shader/jit/x86/operations.h"

#define SPAN_FIELD(site, field) in_span(site, offsetof(struct memory_span, field))

static struct x86_operand in_span(struct site site, size_t field)
{
    return x86_memory((enum general_register)SPANS_REGISTER, site_offset(site) + (int32_t)field);
}

/* On a miss, RAX has the address and EDX the site. */
static void span_pointer(struct machine_code *code, const struct machine_op *op, uint8_t result,
                         const struct place sources[3])
{
    x86_join_words(code, RAX, sources[0], sources[1]);
    if (sources[2].kind != PLACE_NONE)
        X86(code, LEA, .r = RAX,
            .m = x86_indexed(RAX, in_register(code, sources[2], RCX), 0, op->offset),
            .is_64_bit = true);
    else if (op->offset)
        X86(code, ADD_IMMEDIATE, .m = x86_register(RAX), .immediate = op->offset,
            .is_64_bit = true);
    x86_move_64(code, RDX, site_as_word(op->site));
    X86(code, MOV, .r = result, .m = x86_register(RAX), .is_64_bit = true);
    X86(code, SUB, .r = result, .m = SPAN_FIELD(op->site, start), .is_64_bit = true);
    X86(code, MOV, .r = RCX, .m = SPAN_FIELD(op->site, size), .is_64_bit = true);
    X86(code, SUB, .r = RCX, .m = x86_register(result), .is_64_bit = true);
    x86_jump_if(code, X86_BELOW, code->on_miss);
    X86(code, CMP_IMMEDIATE, .m = x86_register(RCX), .immediate = (int32_t)op->extent,
        .is_64_bit = true);
    x86_jump_if(code, X86_BELOW, code->on_miss);
    X86(code, ADD, .r = result, .m = SPAN_FIELD(op->site, host), .is_64_bit = true);
}

static void lds_pointer(struct machine_code *code, const struct machine_op *op, uint8_t result,
                        struct place address)
{
    X86(code, LEA, .r = result, .m = x86_memory(in_register(code, address, RAX), op->offset));
    X86(code, LEA, .r = RAX, .m = x86_memory(result, (int32_t)op->extent), .is_64_bit = true);
    X86(code, MOV, .r = RCX, .m = in_wave(code, offsetof(struct wave, lds_size)));
    X86(code, CMP, .r = RAX, .m = x86_register(RCX), .is_64_bit = true);
    x86_jump_if(code, X86_ABOVE, code->on_failure);
    X86(code, ADD, .r = result, .m = in_wave(code, offsetof(struct wave, lds)), .is_64_bit = true);
}

static void room(struct machine_code *code, const struct machine_op *op, uint8_t result,
                 struct place pointer)
{
    load_into(code, RAX, pointer);
    X86(code, SUB, .r = RAX, .m = SPAN_FIELD(op->site, host), .is_64_bit = true);
    if (op->part) {
        X86(code, NEG, .m = x86_register(RAX), .is_64_bit = true);
        X86(code, ADD, .r = RAX, .m = SPAN_FIELD(op->site, size), .is_64_bit = true);
        X86(code, SUB_IMMEDIATE, .m = x86_register(RAX), .immediate = (int32_t)op->extent,
            .is_64_bit = true);
    }
    x86_move_64(code, result, MAX_ROOM);
    X86(code, CMP, .r = RAX, .m = x86_register(result), .is_64_bit = true);
    X86(code, CMOVB, .r = result, .m = x86_register(RAX));
}

static void predict_pointer(struct machine_code *code, const struct machine_op *op, uint8_t result,
                            struct place pointer)
{
    struct x86_operand last =
        x86_indexed((enum general_register)SPANS_REGISTER, RCX, 2, site_history_offset(op->site));
    uint8_t now = in_register(code, pointer, RDX);
    X86(code, MOV, .r = RCX, .m = in_wave(code, offsetof(struct wave, scalar[LAUNCH_WAVE_INDEX])));
    X86(code, MOV, .r = RAX, .m = x86_register(now));
    X86(code, SUB, .r = RAX, .m = last);
    X86(code, MOV_STORE, .r = now, .m = last);
    X86(code, MOVSXD, .r = RAX, .m = x86_register(RAX), .is_64_bit = true);
    X86(code, LEA, .r = result,
        .m = x86_indexed(now, RAX, (unsigned)__builtin_ctz(PREFETCH_DISTANCE), 0),
        .is_64_bit = true);
}

static void gather(struct machine_code *code, struct place result, struct x86_operand at,
                   struct place offsets)
{
    uint8_t to = register_at(result), index = scratch_vector(code, 1),
            all_lanes = scratch_vector(code, 0);
    if (offsets.kind == PLACE_REGISTER && !is_same_register(result, offsets))
        index = register_at(offsets);
    load_into(code, index, offsets);
    at = x86_indexed(at.number, index, 0, at.displacement);
    X86(code, VXORPS, .r = to, .v = to,
        .m = x86_register(to)); /* or it would wait for the old value */
    if (has_evex(code)) {
        load_into(code, SCRATCH_MASK,
                  (struct place){PLACE_IMMEDIATE, CLASS_MASK, .immediate = UINT16_MAX});
        X86(code, VPGATHERDD, .r = to, .m = at, .mask = SCRATCH_MASK);
    } else {
        X86(code, VPCMPEQD, .r = all_lanes, .v = all_lanes, .m = x86_register(all_lanes));
        X86(code, VPGATHERDD_VEX, .r = to, .v = all_lanes, .m = at);
    }
}

static void store(struct machine_code *code, unsigned size, struct x86_operand at,
                  struct place words, struct place mask)
{
    static const uint8_t low_bytes[32] = {0, 2, 4, 6, 8, 10, 12, 14};
    uint8_t scratch = scratch_vector(code, 0);
    bool is_masked = mask.kind != PLACE_NONE;
    if (has_evex(code)) {
        uint8_t lanes = is_masked ? in_register(code, mask, SCRATCH_MASK) : 0;
        x86_write(
            code,
            size == 1   ? X86_VPMOVDB
            : size == 2 ? X86_VPMOVDW
                        : X86_VMOVUPS_STORE,
            (struct x86_fields){.r = in_register(code, words, scratch), .m = at, .mask = lanes});
    } else if (is_masked) {
        uint8_t lanes = in_register(code, mask, scratch_vector(code, 1));
        X86(code, VPMASKMOVD_STORE, .r = in_register(code, words, scratch), .v = lanes, .m = at);
    } else if (size == 1) {
        X86(code, VPSHUFB, .r = scratch, .v = x86_narrow_to_halves(code, words),
            .m = x86_constant(code, low_bytes, sizeof(low_bytes)));
        X86(code, VMOVQ_STORE, .r = scratch, .m = at);
    } else if (size == 2) {
        X86(code, VMOVUPS_16_STORE, .r = x86_narrow_to_halves(code, words), .m = at);
    } else {
        store_to(code, at, words, false);
    }
}

/* Each item goes as one access where it can, so that an atomic store cannot tear. */
static void copy_item(struct machine_code *code, unsigned size, struct x86_operand to,
                      struct x86_operand from)
{
    static const uint8_t stores[] = {
        [1] = X86_VPEXTRB,     [2] = X86_VPEXTRW,      [4] = X86_VMOVD_STORE,
        [8] = X86_VMOVQ_STORE, [12] = X86_VMOVQ_STORE, [16] = X86_VMOVUPS_16_STORE};
    uint8_t item = scratch_vector(code, 0);
    x86_write(code,
              size <= 4   ? X86_VMOVD
              : size == 8 ? X86_VMOVQ
                          : X86_VMOVUPS_16,
              (struct x86_fields){.r = item, .m = from});
    x86_write(code, stores[size], (struct x86_fields){.r = item, .m = to});
    to.displacement += 8;
    if (size == 12)
        X86(code, VPEXTRD, .r = item, .m = to, .immediate = 2);
}

/* A loop with the lanes that are left in RDX, one lane's number in RCX, and its address in RAX. */
static void move_items(struct machine_code *code, const struct machine_op *op,
                       const struct place sources[3])
{
    unsigned stride = item_stride(op->size);
    if (code->lanes == MAX_LANES)
        x86_join_words(code, RDX, sources[1], sources[2]);
    else
        load_into(code, RDX, sources[1]);
    X86(code, CMP_IMMEDIATE, .m = x86_register(RDX), .immediate = 0, .is_64_bit = true);
    uint8_t *if_none = x86_jump_if(code, X86_ZERO, NULL), *loop = code->next;
    X86(code, TZCNT, .r = RCX, .m = x86_register(RDX), .is_64_bit = true);
    X86(code, MOVSXD, .r = RAX, .m = x86_indexed(RSP, RCX, 2, FRAME_LANE_WORDS), .is_64_bit = true);
    X86(code, ADD, .r = RAX, .m = operand_at(code, sources[0]), .is_64_bit = true);
    if (stride == 16) /* more than an index can be scaled by */
        X86(code, ADD, .r = RCX, .m = x86_register(RCX));
    struct x86_operand in_frame = x86_indexed(RSP, RCX, stride == 4 ? 2 : 3, op->items),
                       in_memory = x86_memory(RAX, op->offset);
    bool stores = op->opcode == MACHINE_STORE_ITEMS;
    copy_item(code, op->size, stores ? in_memory : in_frame, stores ? in_frame : in_memory);
    X86(code, BLSR_64, .v = RDX, .m = x86_register(RDX));
    x86_jump_if(code, X86_NOT_ZERO, loop);
    x86_land(code, if_none);
}

static void access(struct machine_code *code, const struct machine_op *op, struct place result,
                   const struct place sources[3])
{
    struct x86_operand at = x86_memory(in_register(code, sources[0], RAX), op->offset);
    enum x86_instruction load = op->size == 1   ? X86_VPMOVZXBD
                                : op->size == 2 ? X86_VPMOVZXWD
                                                : X86_VMOVUPS;
    if (op->opcode == MACHINE_STORE)
        store(code, op->size, at, sources[1], sources[2]);
    else if (op->opcode == MACHINE_PREFETCH)
        X86(code, PREFETCHT0, .m = at);
    else if (op->opcode == MACHINE_GATHER)
        gather(code, result, at, sources[1]);
    else if (op->opcode == MACHINE_LOAD_TO_ALL)
        X86(code, VPBROADCASTD, .r = register_at(result), .m = at);
    else
        x86_write(code, result.register_class == CLASS_GENERAL ? X86_MOV : load,
                  (struct x86_fields){.r = register_at(result), .m = at});
}

void x86_memory_operation(struct machine_code *code, const struct machine_op *op,
                          struct place result, const struct place sources[3])
{
    if (op->opcode == MACHINE_SPAN_POINTER)
        span_pointer(code, op, register_at(result), sources);
    else if (op->opcode == MACHINE_LDS_POINTER)
        lds_pointer(code, op, register_at(result), sources[0]);
    else if (op->opcode == MACHINE_PREDICT_POINTER)
        predict_pointer(code, op, register_at(result), sources[0]);
    else if (op->opcode == MACHINE_ROOM)
        room(code, op, register_at(result), sources[0]);
    else if (op->opcode == MACHINE_LOAD_ITEMS || op->opcode == MACHINE_STORE_ITEMS)
        move_items(code, op, sources);
    else
        access(code, op, result, sources);
}
