/* Flat, global, scratch, buffer and LDS instructions: all become the same IR_ACCESS. */
#include <string.h>

#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/ir/float_atomics.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/memory_names.h"

struct request {
    struct access access;
    uint32_t address, upper; /* rows */
    struct operand base, scalar_offset;
    unsigned dst, data[2]; /* operand codes; dst is CODE_NULL if nothing comes back */
    bool is_half, is_high; /* only this half of the register is loaded or stored */
};

static struct request new_request(enum space space, int32_t offset, struct name *name)
{
    return (struct request){
        .access = {.offset = offset, .space = (uint8_t)space},
        .address = ROW_ZERO,
        .upper = ROW_ZERO,
        .base = in_scalars(SCALAR_ZERO, 2),
        .scalar_offset = in_scalar(SCALAR_ZERO),
        .is_half = take_word(name, "d16"),
        .is_high = take_word(name, "hi"),
    };
}

static unsigned words_of(const struct access *access)
{
    return (unsigned)div_round_up(access->size, 4);
}

static struct ir_op *emit_access(struct translator *t, const struct request *request)
{
    struct ir_op *op = emit(t, IR_ACCESS);
    op->access = request->access;
    op->access.scope =
        request->access.space == SPACE_LDS ? SCOPE_WORKGROUP : t->instruction->memory.scope;
    op->mask = in_mask(t, CODE_EXEC);
    op->src[ACCESS_ADDRESS] = in_row(request->address);
    op->src[ACCESS_UPPER] = in_row(request->upper);
    op->src[ACCESS_BASE] = request->base;
    op->src[ACCESS_SCALAR_OFFSET] = request->scalar_offset;
    return op;
}

static void emit_request(struct translator *t, const struct request *request)
{
    const struct access *access = &request->access;
    unsigned words = words_of(access);
    uint32_t data = ROW_ZERO;
    if (access->transfer >= TRANSFER_STORE)
        data = vector_rows(t, request->data[0], words);
    if (access->transfer == TRANSFER_STORE && request->is_high)
        data = compute2(t, LANE_shr, in_row(data), constant(16)).index;

    struct ir_op *op = emit_access(t, request);
    if (access->transfer >= TRANSFER_STORE)
        op->src[ACCESS_DATA] = in_rows(data, words);
    if (access->transfer == TRANSFER_STORE)
        return;
    if (access->transfer == TRANSFER_ATOMIC)
        choose_float_atomic_rules(t->isa, t->mode, &op->access);
    if (access->transfer == TRANSFER_ATOMIC && has_second_operand(access->atomic))
        op->src[ACCESS_SECOND] = in_rows(vector_rows(t, request->data[1], words), words);
    uint32_t dst = request->dst == CODE_NULL ? ROW_SINK : vector_rows(t, request->dst, words);
    op->dst = in_rows(request->is_half ? temporary_rows(t, 1) : dst, words);
    if (request->is_half)
        write_rows(t, dst,
                   compute(t, LANE_insert, op->dst,
                           t->isa->traits & TRAIT_SRAM_ECC ? NO_OPERAND : in_row(dst),
                           constant(request->is_high ? 0xffff0000 : 0xffff)),
                   1);
}

/* Where each lane has its own slot of size bytes, from start on. */
static uint32_t lane_slots(struct translator *t, unsigned size, struct operand start)
{
    return compute(t, LANE_mad, in_row(ROW_LANE_IDS), constant(size), start).index;
}

static struct operand lds_start(struct translator *t, uint32_t mask)
{
    return compute2(t, LANE_and, in_scalar(CODE_M0), constant(mask));
}

static void emit_load_to_lds(struct translator *t, const struct request *load)
{
    unsigned words = words_of(&load->access);
    struct operand loaded = in_rows(temporary_rows(t, words), words);
    emit_access(t, load)->dst = loaded;

    struct request store =
        new_request(SPACE_LDS, t->instruction->memory.offset, &(struct name){""});
    store.access.transfer = TRANSFER_STORE;
    store.access.size = (uint8_t)(4 * words);
    store.address = lane_slots(t, store.access.size > 4 ? 16 : 4,
                               lds_start(t, t->isa->traits & TRAIT_LARGE_LDS ? 0x3fffc : 0xffff));
    emit_access(t, &store)->src[ACCESS_DATA] = loaded;
}

static void address_buffer(struct translator *t, struct request *request)
{
    const struct memory_fields *fields = &t->instruction->memory;
    struct access *access = &request->access;
    request->base = in_scalars(scalar_source(t, fields->base, 4), 4);
    access->has_index = fields->has_index;
    if (fields->has_index)
        request->upper = vector_rows(t, fields->address, 1);
    if (fields->has_offset)
        request->address = vector_rows(t, fields->address + fields->has_index, 1);

    request->scalar_offset = source_operand(t, fields->scalar_offset, KIND_32);
    if (fields->reports_miss)
        reject(t, "is not implemented with TFE");
}

static void address_flat(struct translator *t, struct request *request, bool by_lane)
{
    const struct memory_fields *fields = &t->instruction->memory;
    struct access *access = &request->access;
    unsigned scratch_base = t->isa->generation == 9 ? CODE_FLAT_SCRATCH : SCALAR_SCRATCH_BASE;
    request->base = in_scalars(
        access->space == SPACE_GLOBAL ? scalar_source(t, fields->base, 2) : scratch_base, 2);
    if (access->space == SPACE_SCRATCH) {
        request->scalar_offset = in_scalar(scalar_source(t, fields->base, 1));
        if (fields->address != CODE_NULL)
            request->address = vector_rows(t, fields->address, 1);
        return;
    }
    bool is_wide = fields->base == CODE_NULL && !by_lane;
    request->address =
        by_lane ? lane_slots(t, 4, constant(0)) : vector_rows(t, fields->address, 1 + is_wide);
    if (is_wide)
        request->upper = request->address + 1;
}

bool translate_vector_memory(struct translator *t)
{
    const struct instruction *instruction = t->instruction;
    const struct memory_fields *fields = &instruction->memory;
    enum format format = instruction->format;
    enum space space = format == FORMAT_GLOBAL    ? SPACE_GLOBAL
                       : format == FORMAT_FLAT    ? SPACE_FLAT
                       : format == FORMAT_SCRATCH ? SPACE_SCRATCH
                                                  : SPACE_BUFFER;
    struct name name = name_of(instruction->name);
    struct request request = new_request(space, fields->offset, &name);
    bool by_lane = take_word(&name, "addtid");
    bool to_lds = take_word(&name, "lds") || fields->to_lds;
    if (!parse_transfer(t, name, &request.access) ||
        (to_lds && request.access.transfer >= TRANSFER_STORE))
        return false;

    if (space == SPACE_BUFFER)
        address_buffer(t, &request);
    else
        address_flat(t, &request, by_lane);
    bool returns = request.access.transfer != TRANSFER_ATOMIC || fields->returns;
    request.dst = returns ? instruction->dst : CODE_NULL;
    request.data[0] = fields->data[0];
    request.data[1] = fields->data[0] + words_of(&request.access);
    if (to_lds)
        emit_load_to_lds(t, &request);
    else
        emit_request(t, &request);
    return true;
}

/* Removes what says that there are two addresses, and returns their unit in items, or zero. */
static unsigned take_two_addresses(struct name *name)
{
    if (take_word(name, "2addr"))
        return take_word(name, "stride64") ? 64 : 1;
    char *two = name->text + strcspn(name->text, "2_");
    if (*two != '2')
        return 0;
    const char *rest = after_prefix(two, "2st64");
    unsigned unit = rest ? 64 : 1;
    rest = rest ? rest : two + 1;
    memmove(two, rest, strlen(rest) + 1);
    return unit;
}

static struct operand copy_of(struct translator *t, uint32_t row)
{
    return compute1(t, LANE_mov, in_row(row));
}

static void emit_two_requests(struct translator *t, struct request request, unsigned unit)
{
    const struct memory_fields *fields = &t->instruction->memory;
    unsigned words = words_of(&request.access);
    struct request halves[2] = {request, request};
    for (unsigned i = 0; i < 2; i++) {
        halves[i].access.offset =
            (fields->offset >> 8 * i & 0xff) * (int32_t)unit * request.access.size;
        halves[i].data[0] = fields->data[i];
        halves[i].dst += i * words;
    }
    /* The first result must not overwrite what the second access needs. */
    bool reversed =
        request.access.transfer != TRANSFER_STORE && fields->address - request.dst < words;
    if (request.access.transfer == TRANSFER_ATOMIC) {
        halves[1].address = copy_of(t, request.address).index;
        reversed = fields->data[1] + words > request.dst && request.dst + words > fields->data[1];
        halves[0].address = halves[1].address;
    }
    emit_request(t, &halves[reversed]);
    emit_request(t, &halves[!reversed]);
}

bool translate_data_share(struct translator *t)
{
    const struct memory_fields *fields = &t->instruction->memory;
    struct name name = name_of(t->instruction->name);
    struct request request = new_request(SPACE_LDS, fields->offset, &name);
    struct access *access = &request.access;
    bool returns = take_word(&name, "rtn"), by_lane = take_word(&name, "addtid");
    bool compares_first = after_prefix(name.text, "cmpst_") != NULL;
    unsigned unit = take_two_addresses(&name);
    if (!parse_transfer(t, name, access)) {
        access->transfer = TRANSFER_ATOMIC;
        if (!parse_atomic(name, &access->atomic, &access->size))
            return false;
    }
    if (fields->gds)
        reject(t, "is not implemented for GDS");

    request.address =
        by_lane ? lane_slots(t, 4, lds_start(t, 0xffff)) : vector_rows(t, fields->address, 1);
    request.dst = returns || access->transfer != TRANSFER_ATOMIC ? t->instruction->dst : CODE_NULL;
    request.data[0] = fields->data[compares_first];
    request.data[1] = fields->data[!compares_first];
    if (unit)
        emit_two_requests(t, request, unit);
    else
        emit_request(t, &request);
    return true;
}
