#include "kmd/observe/coverage/dwarf/debug_info.h"

#include "kmd/base/util.h"
#include "kmd/observe/coverage/dwarf/entries.h"
#include "kmd/observe/coverage/dwarf/line_table.h"
#include "kmd/observe/report/elf_file.h"

/* On average over the code. It bounds the time that ranges which overlap can take. */
#define MAX_INLINING_DEPTH 1024

bool debug_info_fail(struct debug_info *info, const char *problem)
{
    if (!info->problem)
        info->problem = problem;
    return false;
}

bool word_of_address(const struct debug_info *info, uint64_t address, uint32_t *word)
{
    uint64_t index = (address - info->code_address) / CODE_WORD_SIZE;
    *word = (uint32_t)min_u64(index, info->code_words);
    return index < info->code_words;
}

void mark_scope(struct debug_info *info, uint32_t scope, uint64_t start, uint64_t end)
{
    uint32_t first, limit;
    if (end <= start || !word_of_address(info, start, &first))
        return;
    word_of_address(info, end, &limit);
    info->marked_words += subtract_or_zero(limit, first);
    if (info->marked_words > (uint64_t)info->code_words * MAX_INLINING_DEPTH)
        debug_info_fail(info, PROBLEM_DAMAGED);
    for (uint32_t word = first; word < limit && !info->problem; word++)
        info->scope_at[word] = scope;
}

static bool find_code(struct byte_view file, struct debug_info *info)
{
    uint64_t start = UINT64_MAX, end = 0;
    Elf64_Shdr section;
    for (unsigned i = 0; elf_section(file, i, &section); i++) {
        if (section.sh_flags & SHF_EXECINSTR && section.sh_size) {
            start = min_u64(start, section.sh_addr);
            end = max_u64(end, section.sh_addr + section.sh_size);
        }
    }
    if (end <= start)
        return false;
    if (end - start > min_u64(file.size, UINT32_MAX))
        return debug_info_fail(info, PROBLEM_DAMAGED);
    info->code_address = start;
    info->code_words = (uint32_t)((end - start) / CODE_WORD_SIZE);
    return true;
}

static struct byte_view debug_section(struct byte_view file, const char *name,
                                      struct debug_info *info)
{
    Elf64_Shdr section;
    if (!elf_section_named(file, name, &section))
        return (struct byte_view){"", 0};
    struct byte_view contents = elf_contents(file, &section);
    if (section.sh_flags & SHF_COMPRESSED)
        debug_info_fail(info, "its debug information is compressed; build it with -gz=none");
    if (contents.size != section.sh_size)
        debug_info_fail(info, PROBLEM_DAMAGED);
    return contents;
}

/* With only line tables, DWARF has no mangled names, and no entry for most functions. */
static void add_symbol(struct debug_info *info, const Elf64_Sym *symbol, const char *name)
{
    uint32_t word;
    if (!name || !*name || !word_of_address(info, symbol->st_value, &word))
        return;
    uint32_t scope = info->scope_at[word];
    while (info->scopes.items[scope].parent)
        scope = info->scopes.items[scope].parent;
    if (scope)
        info->scopes.items[scope].name = name;
    else if (APPEND(&info->scopes, .name = name))
        mark_scope(info, (uint32_t)info->scopes.count - 1, symbol->st_value,
                   symbol->st_value + symbol->st_size);
    else
        debug_info_fail(info, PROBLEM_MEMORY);
}

static void read_symbols(struct byte_view file, struct debug_info *info)
{
    Elf64_Shdr table;
    if (!elf_section_named(file, ".symtab", &table) && !elf_section_named(file, ".dynsym", &table))
        return;
    struct byte_view symbols = elf_contents(file, &table);
    Elf64_Sym symbol;
    for (uint64_t at = 0; read_at(symbols, at, &symbol, sizeof symbol); at += sizeof symbol)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
            add_symbol(info, &symbol, elf_string(file, table.sh_link, symbol.st_name));
}

/* Assembly with .loc directives has line tables and nothing else. */
static void read_bare_line_tables(const struct dwarf_sections *sections, struct debug_info *info)
{
    struct cursor tables = cursor_at(sections->line, 0);
    while (cursor_has_more(&tables) && !info->problem)
        read_line_table(&tables, sections, NULL, info);
}

static int compare_rows(const void *a, const void *b)
{
    const struct line_row *first = a, *second = b;
    return compare_numbers(first->start, second->start);
}

bool debug_info_read(struct byte_view file, struct debug_info *info)
{
    *info = (struct debug_info){0};
    struct byte_view line = debug_section(file, ".debug_line", info);
    if (!line.size || !find_code(file, info))
        return !info->problem;
    struct dwarf_sections sections = {
        .info = debug_section(file, ".debug_info", info),
        .abbrev = debug_section(file, ".debug_abbrev", info),
        .line = line,
        .str = debug_section(file, ".debug_str", info),
        .line_str = debug_section(file, ".debug_line_str", info),
        .str_offsets = debug_section(file, ".debug_str_offsets", info),
        .addr = debug_section(file, ".debug_addr", info),
        .ranges = debug_section(file, ".debug_ranges", info),
        .rnglists = debug_section(file, ".debug_rnglists", info),
    };
    info->scope_at = calloc((size_t)info->code_words + 1, sizeof *info->scope_at);
    if (!info->scope_at || !APPEND(&info->files, 0) || !APPEND(&info->scopes, 0))
        return debug_info_fail(info, PROBLEM_MEMORY);
    if (sections.info.size)
        read_entries(&sections, info);
    else
        read_bare_line_tables(&sections, info);
    read_symbols(file, info);
    SORT(&info->rows, compare_rows);
    return !info->problem;
}

void debug_info_clear(struct debug_info *info)
{
    free(info->scope_at);
    free(info->files.items);
    free(info->rows.items);
    free(info->scopes.items);
    *info = (struct debug_info){0};
}
