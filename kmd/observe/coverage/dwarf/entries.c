#include "kmd/observe/coverage/dwarf/entries.h"

#include "kmd/base/util.h"
#include "kmd/observe/coverage/dwarf/line_table.h"
#include "kmd/observe/coverage/dwarf/ranges.h"

enum {
    UNIT_COMPILE = 1,
    UNIT_SKELETON = 4,
    DWO_ID_SIZE = 8,
    TAG_INLINED_SUBROUTINE = 0x1d,
    TAG_SUBPROGRAM = 0x2e,
    MAX_ORIGINS = 4, /* from a copy to the abstract function, and on to its declaration */
};

enum attribute {
    AT_OTHER,
    AT_NAME,
    AT_LINKAGE_NAME,
    AT_ORIGIN,
    AT_LOW_PC,
    AT_HIGH_PC,
    AT_RANGES,
    AT_DECL_FILE,
    AT_DECL_LINE,
    AT_CALL_FILE,
    AT_CALL_LINE,
    AT_STMT_LIST,
    AT_COMP_DIR,
    AT_STR_OFFSETS_BASE,
    AT_ADDR_BASE,
    AT_RNGLISTS_BASE,
    AT_COUNT
};

/* By DWARF's numbers. An abstract origin and a specification are followed alike. */
static const uint8_t attributes[] = {
    [0x03] = AT_NAME,          [0x10] = AT_STMT_LIST,        [0x11] = AT_LOW_PC,
    [0x12] = AT_HIGH_PC,       [0x1b] = AT_COMP_DIR,         [0x31] = AT_ORIGIN,
    [0x3a] = AT_DECL_FILE,     [0x3b] = AT_DECL_LINE,        [0x47] = AT_ORIGIN,
    [0x55] = AT_RANGES,        [0x58] = AT_CALL_FILE,        [0x59] = AT_CALL_LINE,
    [0x6e] = AT_LINKAGE_NAME,  [0x72] = AT_STR_OFFSETS_BASE, [0x73] = AT_ADDR_BASE,
    [0x74] = AT_RNGLISTS_BASE,
};

struct abbreviation {
    uint64_t code, tag;
    bool has_children;
    uint64_t attributes; /* the offset of their list */
};

struct entry {
    uint64_t offset;
    const struct abbreviation *abbreviation; /* NULL where a list of children ends */
    struct value values[AT_COUNT];
};

/* What one entry says of a function. Its origin, which may be in another unit, says the rest. */
struct subprogram {
    uint64_t offset, origin;
    const char *name, *linkage_name;
    struct source_line declaration;
};

struct reader {
    struct debug_info *info;
    ARRAY_OF(struct subprogram) subprograms; /* by offset */

    struct unit unit;
    struct cursor cursor;
    struct file_numbering files;
    ARRAY_OF(struct abbreviation) abbreviations; /* by code */
    ARRAY_OF(uint32_t) open_scopes;              /* one for each entry whose children are read */
};

struct specification {
    uint64_t name, form, constant;
};

static bool read_specification(struct cursor *cursor, struct specification *specification)
{
    specification->name = read_unsigned(cursor);
    specification->form = read_unsigned(cursor);
    specification->constant = specification->form == FORM_IMPLICIT_CONST ? read_signed(cursor) : 0;
    return specification->name || specification->form;
}

/* Both kinds of item start with their key. */
static int compare_keys(const void *a, const void *b)
{
    return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

#define FIND(array, key)                                                                           \
    ((array)->count                                                                                \
         ? bsearch(&(key), (array)->items, (array)->count, sizeof *(array)->items, compare_keys)   \
         : NULL)

static void read_abbreviations(struct reader *reader, uint64_t offset)
{
    struct cursor cursor = cursor_at(reader->unit.sections->abbrev, offset);
    reader->abbreviations.count = 0;
    for (uint64_t code; (code = read_unsigned(&cursor));) {
        uint64_t tag = read_unsigned(&cursor);
        bool has_children = read_fixed(&cursor, 1);
        if (!APPEND(&reader->abbreviations, code, tag, has_children, cursor.offset))
            debug_info_fail(reader->info, PROBLEM_MEMORY);
        while (read_specification(&cursor, &(struct specification){0}))
            continue;
    }
    reader->cursor.has_failed |= cursor.has_failed;
    SORT(&reader->abbreviations, compare_keys);
}

/* False at the end of the unit. */
static bool read_entry(struct reader *reader, struct entry *entry)
{
    struct cursor *cursor = &reader->cursor;
    if (!cursor_has_more(cursor) || reader->info->problem)
        return false;
    *entry = (struct entry){.offset = cursor->offset};
    uint64_t code = read_unsigned(cursor);
    if (!code)
        return true;
    entry->abbreviation = FIND(&reader->abbreviations, code);
    if (!entry->abbreviation)
        return debug_info_fail(reader->info, PROBLEM_DAMAGED);
    struct cursor list = cursor_at(reader->unit.sections->abbrev, entry->abbreviation->attributes);
    for (struct specification next; read_specification(&list, &next);)
        entry->values[next.name < ARRAY_SIZE(attributes) ? attributes[next.name] : AT_OTHER] =
            next.form == FORM_IMPLICIT_CONST
                ? (struct value){.kind = VALUE_NUMBER, .number = next.constant}
                : read_value(cursor, &reader->unit, next.form);
    return !cursor->has_failed;
}

static void begin_unit(struct reader *reader, const struct value *values)
{
    struct unit *unit = &reader->unit;
    unit->str_offsets_base = values[AT_STR_OFFSETS_BASE].number;
    unit->addr_base = values[AT_ADDR_BASE].number;
    unit->rnglists_base = values[AT_RNGLISTS_BASE].number;
    unit->base_address = address_of(unit, values[AT_LOW_PC]);
    reader->files = (struct file_numbering){0};
    struct cursor table = cursor_at(unit->sections->line, values[AT_STMT_LIST].number);
    if (values[AT_STMT_LIST].kind)
        reader->files = read_line_table(&table, unit->sections,
                                        string_of(unit, values[AT_COMP_DIR]), reader->info);
}

static uint64_t origin_of(const struct entry *entry)
{
    return entry->values[AT_ORIGIN].kind == VALUE_REFERENCE ? entry->values[AT_ORIGIN].number : 0;
}

static void add_subprogram(struct reader *reader, const struct entry *entry)
{
    const struct value *values = entry->values;
    /* A definition gives only what differs from its declaration, so either may be alone. */
    struct source_line declaration = {0, (uint32_t)min_u64(values[AT_DECL_LINE].number, INT32_MAX)};
    if (values[AT_DECL_FILE].kind)
        declaration.file = source_line_of(reader->files, values[AT_DECL_FILE].number, 1).file;
    if (!APPEND(&reader->subprograms, entry->offset, origin_of(entry),
                string_of(&reader->unit, values[AT_NAME]),
                string_of(&reader->unit, values[AT_LINKAGE_NAME]), declaration))
        debug_info_fail(reader->info, PROBLEM_MEMORY);
}

/* Returns its index, or zero if the entry has no code. */
static uint32_t add_scope(struct reader *reader, const struct entry *entry, struct code_scope scope)
{
    struct debug_info *info = reader->info;
    const struct value *values = entry->values;
    uint32_t index = (uint32_t)info->scopes.count;
    if (!values[AT_RANGES].kind && !values[AT_HIGH_PC].kind)
        return 0;
    if (!APPEND(&info->scopes, scope.parent, scope.call, .entry = scope.entry))
        return debug_info_fail(info, PROBLEM_MEMORY);
    uint64_t start = address_of(&reader->unit, values[AT_LOW_PC]);
    if (values[AT_RANGES].kind)
        mark_range_list(&reader->unit, values[AT_RANGES], index, info);
    else if (values[AT_HIGH_PC].kind == VALUE_NUMBER)
        mark_scope(info, index, start, start + values[AT_HIGH_PC].number);
    else
        mark_scope(info, index, start, address_of(&reader->unit, values[AT_HIGH_PC]));
    return index;
}

/* Returns the scope that the entry's children are in: zero in a function that has no code here. */
static uint32_t add_entry(struct reader *reader, const struct entry *entry, uint32_t parent)
{
    const struct value *values = entry->values;
    if (entry->abbreviation->tag == TAG_SUBPROGRAM) {
        add_subprogram(reader, entry);
        uint32_t word;
        bool is_dropped =
            values[AT_LOW_PC].kind &&
            !word_of_address(reader->info, address_of(&reader->unit, values[AT_LOW_PC]), &word);
        return is_dropped ? 0
                          : add_scope(reader, entry, (struct code_scope){.entry = entry->offset});
    }
    if (entry->abbreviation->tag != TAG_INLINED_SUBROUTINE || !parent)
        return parent;
    struct source_line call =
        source_line_of(reader->files, values[AT_CALL_FILE].number, values[AT_CALL_LINE].number);
    return add_scope(reader, entry, (struct code_scope){parent, call, .entry = origin_of(entry)});
}

static void read_tree(struct reader *reader)
{
    struct entry entry;
    if (!read_entry(reader, &entry))
        return;
    begin_unit(reader, entry.values);
    reader->open_scopes.count = 0;
    while (read_entry(reader, &entry)) {
        size_t depth = reader->open_scopes.count;
        if (!entry.abbreviation) {
            reader->open_scopes.count -= depth != 0;
            continue;
        }
        uint32_t scope =
            add_entry(reader, &entry, depth ? reader->open_scopes.items[depth - 1] : 0);
        if (entry.abbreviation->has_children && !APPEND(&reader->open_scopes, scope))
            debug_info_fail(reader->info, PROBLEM_MEMORY);
    }
}

/* False for a unit that describes no code. */
static bool read_unit_header(struct reader *reader)
{
    struct cursor *cursor = &reader->cursor;
    unsigned version = reader->unit.version = (unsigned)read_fixed(cursor, 2);
    uint64_t type = version >= 5 ? read_fixed(cursor, 1) : UNIT_COMPILE;
    uint64_t address_size = version >= 5 ? read_fixed(cursor, 1) : 0;
    uint64_t abbreviations = read_fixed(cursor, reader->unit.offset_size);
    if (version < 5)
        address_size = read_fixed(cursor, 1);
    if (version < 2 || version > 5 || address_size != ADDRESS_SIZE)
        return debug_info_fail(reader->info, PROBLEM_DAMAGED);
    if (type == UNIT_SKELETON)
        cursor_skip(cursor, DWO_ID_SIZE);
    else if (type != UNIT_COMPILE)
        return false;
    read_abbreviations(reader, abbreviations);
    return true;
}

static void name_scope(const struct reader *reader, struct code_scope *scope)
{
    const char *name = NULL, *linkage_name = NULL;
    struct source_line line = {0};
    const struct subprogram *function = FIND(&reader->subprograms, scope->entry);
    for (unsigned i = 0; function && i < MAX_ORIGINS; i++) {
        name = name ? name : function->name;
        linkage_name = linkage_name ? linkage_name : function->linkage_name;
        line.file = line.file ? line.file : function->declaration.file;
        line.number = line.number ? line.number : function->declaration.number;
        function = FIND(&reader->subprograms, function->origin);
    }
    scope->name = linkage_name ? linkage_name : name;
    if (line.file && line.number)
        scope->declaration = line;
}

void read_entries(const struct dwarf_sections *sections, struct debug_info *info)
{
    struct reader reader = {.info = info};
    struct cursor units = cursor_at(sections->info, 0);
    while (cursor_has_more(&units) && !info->problem) {
        reader.unit = (struct unit){.sections = sections, .offset = units.offset};
        reader.cursor = read_unit(&units, &reader.unit.offset_size);
        if (read_unit_header(&reader))
            read_tree(&reader);
        if (reader.cursor.has_failed)
            debug_info_fail(info, PROBLEM_DAMAGED);
    }
    for (size_t i = 1; i < info->scopes.count; i++)
        name_scope(&reader, &info->scopes.items[i]);
    free(reader.subprograms.items);
    free(reader.abbreviations.items);
    free(reader.open_scopes.items);
}
