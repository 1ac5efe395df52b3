#include "kmd/observe/coverage/dwarf/values.h"

enum form {
    FORM_ADDR = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4,
    FORM_DATA2,
    FORM_DATA4,
    FORM_DATA8,
    FORM_STRING,
    FORM_BLOCK,
    FORM_BLOCK1,
    FORM_DATA1,
    FORM_FLAG,
    FORM_SDATA,
    FORM_STRP,
    FORM_UDATA,
    FORM_REF_ADDR,
    FORM_REF1,
    FORM_REF2,
    FORM_REF4,
    FORM_REF8,
    FORM_REF_UDATA,
    FORM_INDIRECT,
    FORM_SEC_OFFSET,
    FORM_EXPRLOC,
    FORM_FLAG_PRESENT,
    FORM_STRX,
    FORM_ADDRX,
    FORM_DATA16 = 0x1e,
    FORM_LINE_STRP,
    FORM_REF_SIG8,
    FORM_LOCLISTX = 0x22,
    FORM_RNGLISTX,
    FORM_STRX1 = 0x25,
    FORM_STRX4 = 0x28,
    FORM_ADDRX1,
    FORM_ADDRX4 = 0x2c,
};

static struct value numeric(enum value_kind kind, uint64_t number)
{
    return (struct value){.kind = kind, .number = number};
}

static struct value textual(const char *string)
{
    return (struct value){.kind = VALUE_STRING, .string = string};
}

static struct value skipped(struct cursor *cursor, uint64_t size)
{
    cursor_skip(cursor, size);
    return (struct value){.kind = VALUE_NONE};
}

struct value read_value(struct cursor *cursor, const struct unit *unit, uint64_t form)
{
    while (form == FORM_INDIRECT)
        form = read_unsigned(cursor);
    switch (form) {
    case FORM_DATA1:
    case FORM_FLAG:
        return numeric(VALUE_NUMBER, read_fixed(cursor, 1));
    case FORM_DATA2:
        return numeric(VALUE_NUMBER, read_fixed(cursor, 2));
    case FORM_DATA4:
        return numeric(VALUE_NUMBER, read_fixed(cursor, 4));
    case FORM_DATA8:
    case FORM_REF_SIG8:
        return numeric(VALUE_NUMBER, read_fixed(cursor, 8));
    case FORM_SDATA:
        return numeric(VALUE_NUMBER, read_signed(cursor));
    case FORM_UDATA:
    case FORM_LOCLISTX:
        return numeric(VALUE_NUMBER, read_unsigned(cursor));
    case FORM_SEC_OFFSET:
        return numeric(VALUE_NUMBER, read_fixed(cursor, unit->offset_size));
    case FORM_FLAG_PRESENT:
        return numeric(VALUE_NUMBER, 1);

    case FORM_REF1 ... FORM_REF8:
        return numeric(VALUE_REFERENCE,
                       unit->offset + read_fixed(cursor, 1U << (form - FORM_REF1)));
    case FORM_REF_UDATA:
        return numeric(VALUE_REFERENCE, unit->offset + read_unsigned(cursor));
    case FORM_REF_ADDR:
        return numeric(VALUE_REFERENCE,
                       read_fixed(cursor, unit->version == 2 ? ADDRESS_SIZE : unit->offset_size));

    case FORM_ADDR:
        return numeric(VALUE_ADDRESS, read_fixed(cursor, ADDRESS_SIZE));
    case FORM_ADDRX:
        return numeric(VALUE_ADDRESS_INDEX, read_unsigned(cursor));
    case FORM_ADDRX1 ... FORM_ADDRX4:
        return numeric(VALUE_ADDRESS_INDEX, read_fixed(cursor, (unsigned)form - FORM_ADDRX1 + 1));
    case FORM_RNGLISTX:
        return numeric(VALUE_RANGES_INDEX, read_unsigned(cursor));

    case FORM_STRING:
        return textual(read_string(cursor));
    case FORM_STRP:
        return textual(view_string(unit->sections->str, read_fixed(cursor, unit->offset_size)));
    case FORM_LINE_STRP:
        return textual(
            view_string(unit->sections->line_str, read_fixed(cursor, unit->offset_size)));
    case FORM_STRX:
        return numeric(VALUE_STRING_INDEX, read_unsigned(cursor));
    case FORM_STRX1 ... FORM_STRX4:
        return numeric(VALUE_STRING_INDEX, read_fixed(cursor, (unsigned)form - FORM_STRX1 + 1));

    case FORM_BLOCK1:
        return skipped(cursor, read_fixed(cursor, 1));
    case FORM_BLOCK2:
        return skipped(cursor, read_fixed(cursor, 2));
    case FORM_BLOCK4:
        return skipped(cursor, read_fixed(cursor, 4));
    case FORM_BLOCK:
    case FORM_EXPRLOC:
        return skipped(cursor, read_unsigned(cursor));
    case FORM_DATA16:
        return skipped(cursor, 16);
    default:
        cursor->has_failed = true;
        return (struct value){.kind = VALUE_NONE};
    }
}

const char *string_of(const struct unit *unit, struct value value)
{
    if (value.kind != VALUE_STRING_INDEX)
        return value.string;
    struct cursor table = cursor_at(unit->sections->str_offsets,
                                    unit->str_offsets_base + value.number * unit->offset_size);
    uint64_t offset = read_fixed(&table, unit->offset_size);
    return table.has_failed ? NULL : view_string(unit->sections->str, offset);
}

uint64_t indexed_address(const struct unit *unit, uint64_t index)
{
    struct cursor table = cursor_at(unit->sections->addr, unit->addr_base + index * ADDRESS_SIZE);
    return read_fixed(&table, ADDRESS_SIZE);
}

uint64_t address_of(const struct unit *unit, struct value value)
{
    if (value.kind == VALUE_ADDRESS_INDEX)
        return indexed_address(unit, value.number);
    return value.kind == VALUE_ADDRESS ? value.number : 0;
}
