#include "kmd/observe/coverage/dwarf/line_table.h"

enum {
    CONTENT_PATH = 1,
    CONTENT_DIRECTORY_INDEX = 2,
};

enum opcode {
    OP_EXTENDED,
    OP_COPY,
    OP_ADVANCE_PC,
    OP_ADVANCE_LINE,
    OP_SET_FILE,
    OP_CONST_ADD_PC = 8,
    OP_FIXED_ADVANCE_PC,
};

enum extended_opcode {
    OP_END_SEQUENCE = 1,
    OP_SET_ADDRESS,
};

struct registers {
    uint64_t address, file, line;
};

struct table {
    struct debug_info *info;
    struct cursor cursor;
    struct unit unit;
    const char *compiler_directory;
    ARRAY_OF(struct source_file) directories;
    struct file_numbering files;

    uint64_t instruction_size, line_range, opcode_base;
    int64_t line_base;
    uint64_t operand_counts; /* the offset of those of the standard opcodes */

    struct registers now, last_row;
    bool has_row, is_dropped; /* of this sequence */
};

static void add_directory(struct table *table, const char *name)
{
    if (!APPEND(&table->directories, .name = name))
        debug_info_fail(table->info, PROBLEM_MEMORY);
}

static void add_file(struct table *table, const char *name, uint64_t directory)
{
    if (!name || directory >= table->directories.count)
        debug_info_fail(table->info, PROBLEM_DAMAGED);
    else if (APPEND(&table->info->files, table->directories.items[0].name,
                    directory ? table->directories.items[directory].name : NULL, name))
        table->files.count++;
    else
        debug_info_fail(table->info, PROBLEM_MEMORY);
}

static void read_names_before_version_5(struct table *table)
{
    struct cursor *cursor = &table->cursor;
    add_directory(table, table->compiler_directory);
    for (const char *name; *(name = read_string(cursor));)
        add_directory(table, name);
    for (const char *name; *(name = read_string(cursor));) {
        add_file(table, name, read_unsigned(cursor));
        read_unsigned(cursor); /* its time */
        read_unsigned(cursor); /* its size */
    }
}

/* A list of the columns, and then the rows. */
static void read_names(struct table *table, bool are_files)
{
    struct cursor *cursor = &table->cursor;
    uint64_t column_count = read_fixed(cursor, 1);
    struct cursor first_column = *cursor;
    for (uint64_t i = 0; i < 2 * column_count; i++)
        read_unsigned(cursor);
    for (uint64_t left = read_unsigned(cursor); left && !table->info->problem; left--) {
        struct cursor columns = first_column;
        const char *name = NULL;
        uint64_t directory = 0;
        for (uint64_t i = 0; i < column_count; i++) {
            uint64_t content = read_unsigned(&columns);
            struct value value = read_value(cursor, &table->unit, read_unsigned(&columns));
            if (content == CONTENT_PATH)
                name = value.string;
            else if (content == CONTENT_DIRECTORY_INDEX)
                directory = value.number;
        }
        if (!name || cursor->has_failed)
            debug_info_fail(table->info, PROBLEM_DAMAGED);
        else if (are_files)
            add_file(table, name, directory);
        else
            add_directory(table, name);
    }
}

static bool read_header(struct table *table)
{
    struct cursor *cursor = &table->cursor;
    unsigned version = table->unit.version = (unsigned)read_fixed(cursor, 2);
    if (version >= 5)
        cursor_skip(cursor, 2); /* the sizes of an address and of a segment */
    uint64_t header_size = read_fixed(cursor, table->unit.offset_size);
    struct cursor program = *cursor;
    cursor_skip(&program, header_size);

    table->instruction_size = read_fixed(cursor, 1);
    cursor_skip(cursor, version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
    uint64_t line_base = read_fixed(cursor, 1);
    table->line_base = (int64_t)line_base - (line_base > INT8_MAX ? UINT8_MAX + 1 : 0);
    table->line_range = read_fixed(cursor, 1);
    table->opcode_base = read_fixed(cursor, 1);
    table->operand_counts = cursor->offset;
    if (version < 2 || version > 5 || !table->line_range ||
        !cursor_skip(cursor, table->opcode_base - 1))
        return false;

    table->files = (struct file_numbering){(uint32_t)table->info->files.count, 0, version < 5};
    if (version < 5) {
        read_names_before_version_5(table);
    } else {
        read_names(table, false);
        read_names(table, true);
    }
    bool is_read = !cursor->has_failed;
    *cursor = program;
    return is_read;
}

/* A row reaches up to the next. */
static void add_row(struct table *table)
{
    struct debug_info *info = table->info;
    struct registers last = table->last_row;
    uint32_t start, end;
    bool is_in_code = word_of_address(info, table->now.address, &end);
    /* The linker puts what it drops at address zero, from where it may reach into the code. */
    if (!table->has_row)
        table->is_dropped = !is_in_code;
    else if (!table->is_dropped && word_of_address(info, last.address, &start) && start < end &&
             !APPEND(&info->rows, start, end, source_line_of(table->files, last.file, last.line)))
        debug_info_fail(info, PROBLEM_MEMORY);
    table->last_row = table->now;
    table->has_row = true;
}

static void begin_sequence(struct table *table)
{
    table->now = (struct registers){.file = 1, .line = 1};
    table->has_row = false;
}

static void run_extended(struct table *table)
{
    uint64_t size = read_unsigned(&table->cursor);
    struct cursor operands = table->cursor;
    cursor_skip(&table->cursor, size);
    uint64_t opcode = read_fixed(&operands, 1);
    if (opcode == OP_SET_ADDRESS) {
        table->now.address = read_fixed(&operands, ADDRESS_SIZE);
    } else if (opcode == OP_END_SEQUENCE) {
        add_row(table);
        begin_sequence(table);
    }
}

static void advance_as_special(struct table *table, uint64_t opcode)
{
    table->now.address +=
        (opcode - table->opcode_base) / table->line_range * table->instruction_size;
}

static void skip_operands(struct table *table, uint64_t opcode)
{
    struct cursor counts = cursor_at(table->cursor.view, table->operand_counts + opcode - 1);
    for (uint64_t left = read_fixed(&counts, 1); left; left--)
        read_unsigned(&table->cursor);
}

static void run_opcode(struct table *table, uint64_t opcode)
{
    struct cursor *cursor = &table->cursor;
    if (opcode >= table->opcode_base) {
        advance_as_special(table, opcode);
        table->now.line +=
            (uint64_t)table->line_base + (opcode - table->opcode_base) % table->line_range;
        add_row(table);
        return;
    }
    switch (opcode) {
    case OP_EXTENDED:
        run_extended(table);
        break;
    case OP_COPY:
        add_row(table);
        break;
    case OP_ADVANCE_PC:
        table->now.address += read_unsigned(cursor) * table->instruction_size;
        break;
    case OP_ADVANCE_LINE:
        table->now.line += read_signed(cursor);
        break;
    case OP_SET_FILE:
        table->now.file = read_unsigned(cursor);
        break;
    case OP_CONST_ADD_PC:
        advance_as_special(table, UINT8_MAX);
        break;
    case OP_FIXED_ADVANCE_PC:
        table->now.address += read_fixed(cursor, 2);
        break;
    default:
        skip_operands(table, opcode);
    }
}

struct file_numbering read_line_table(struct cursor *tables, const struct dwarf_sections *sections,
                                      const char *compiler_directory, struct debug_info *info)
{
    struct table table = {
        .info = info, .unit.sections = sections, .compiler_directory = compiler_directory};
    table.cursor = read_unit(tables, &table.unit.offset_size);
    if (!read_header(&table))
        debug_info_fail(info, PROBLEM_DAMAGED);
    begin_sequence(&table);
    while (!info->problem && cursor_has_more(&table.cursor))
        run_opcode(&table, read_fixed(&table.cursor, 1));
    if (table.cursor.has_failed)
        debug_info_fail(info, PROBLEM_DAMAGED);
    free(table.directories.items);
    return table.files;
}
