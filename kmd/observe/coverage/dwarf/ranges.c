#include "kmd/observe/coverage/dwarf/ranges.h"

enum range_kind {
    RANGE_END_OF_LIST,
    RANGE_BASE_ADDRESSX,
    RANGE_STARTX_ENDX,
    RANGE_STARTX_LENGTH,
    RANGE_OFFSET_PAIR,
    RANGE_BASE_ADDRESS,
    RANGE_START_END,
    RANGE_START_LENGTH,
};

struct list {
    const struct unit *unit;
    struct cursor cursor;
    uint64_t base;
    uint64_t start, end; /* of the entry that was read last; equal if it is no range */
};

/* These two give false at the end of the list. */
static bool read_pair(struct list *list)
{
    uint64_t start = read_fixed(&list->cursor, ADDRESS_SIZE);
    uint64_t end = read_fixed(&list->cursor, ADDRESS_SIZE);
    if (start == UINT64_MAX) {
        list->base = end;
    } else {
        list->start = list->base + start;
        list->end = list->base + end;
    }
    return start || end;
}

static bool read_entry_of_version_5(struct list *list)
{
    struct cursor *cursor = &list->cursor;
    switch (read_fixed(cursor, 1)) {
    case RANGE_END_OF_LIST:
        return false;
    case RANGE_BASE_ADDRESSX:
        list->base = indexed_address(list->unit, read_unsigned(cursor));
        break;
    case RANGE_STARTX_ENDX:
        list->start = indexed_address(list->unit, read_unsigned(cursor));
        list->end = indexed_address(list->unit, read_unsigned(cursor));
        break;
    case RANGE_STARTX_LENGTH:
        list->start = indexed_address(list->unit, read_unsigned(cursor));
        list->end = list->start + read_unsigned(cursor);
        break;
    case RANGE_OFFSET_PAIR:
        list->start = list->base + read_unsigned(cursor);
        list->end = list->base + read_unsigned(cursor);
        break;
    case RANGE_BASE_ADDRESS:
        list->base = read_fixed(cursor, ADDRESS_SIZE);
        break;
    case RANGE_START_END:
        list->start = read_fixed(cursor, ADDRESS_SIZE);
        list->end = read_fixed(cursor, ADDRESS_SIZE);
        break;
    case RANGE_START_LENGTH:
        list->start = read_fixed(cursor, ADDRESS_SIZE);
        list->end = list->start + read_unsigned(cursor);
        break;
    default:
        cursor->has_failed = true;
    }
    return !cursor->has_failed;
}

static struct cursor find_list(const struct unit *unit, struct value list)
{
    if (unit->version < 5)
        return cursor_at(unit->sections->ranges, list.number);
    if (list.kind != VALUE_RANGES_INDEX)
        return cursor_at(unit->sections->rnglists, list.number);
    struct cursor table =
        cursor_at(unit->sections->rnglists, unit->rnglists_base + list.number * unit->offset_size);
    uint64_t offset = read_fixed(&table, unit->offset_size);
    return table.has_failed ? table : cursor_at(table.view, unit->rnglists_base + offset);
}

void mark_range_list(const struct unit *unit, struct value list, uint32_t scope,
                     struct debug_info *info)
{
    struct list state = {unit, find_list(unit, list), .base = unit->base_address};
    while (!info->problem &&
           (unit->version < 5 ? read_pair(&state) : read_entry_of_version_5(&state))) {
        mark_scope(info, scope, state.start, state.end);
        state.start = state.end = 0;
    }
    if (state.cursor.has_failed)
        debug_info_fail(info, PROBLEM_DAMAGED);
}
