#include "kmd/observe/report/source.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/util.h"
#include "kmd/observe/report/code_objects.h"
#include "kmd/observe/report/elf_file.h"
#include "kmd/observe/report/llvm.h"

static struct {
    struct code_object object;
    struct byte_view file; /* a copy; the program may have freed its own once it was loaded */
    struct line_tables *lines;
} current;

/* Assembly often gives a function no size. It is then taken to reach the end of its section. */
static bool holds(struct byte_view file, const Elf64_Sym *symbol, uint64_t address)
{
    Elf64_Shdr section;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_value > address)
        return false;
    return symbol->st_size ? address - symbol->st_value < symbol->st_size
                           : elf_section(file, symbol->st_shndx, &section) &&
                                 address - section.sh_addr < section.sh_size;
}

static const char *find_function(struct byte_view file, uint64_t address, uint64_t *start)
{
    const char *name = NULL;
    Elf64_Shdr table;
    Elf64_Sym symbol;
    *start = 0;
    for (unsigned i = 0; elf_section(file, i, &table); i++) {
        bool has_symbols = table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM;
        for (uint64_t at = 0; has_symbols && at < table.sh_size &&
                              read_at(file, table.sh_offset + at, &symbol, sizeof symbol);
             at += sizeof symbol) {
            if (symbol.st_value >= *start && holds(file, &symbol, address)) {
                name = elf_string(file, table.sh_link, symbol.st_name);
                *start = symbol.st_value;
            }
        }
    }
    return name;
}

void forget_code_object(void)
{
    line_tables_close(current.lines);
    free((void *)current.file.bytes);
    memset(&current, 0, sizeof current);
}

static bool open_code_object(uint64_t address)
{
    struct code_object object;
    if (!code_object_at(address, &object))
        return false;
    if (object.base != current.object.base || object.uri != current.object.uri) {
        forget_code_object();
        current.object = object;
        current.file.bytes = code_object_read(object, &current.file.size);
        if (current.file.bytes && elf_has_line_table(current.file))
            current.lines = line_tables_open(current.file.bytes, current.file.size);
    }
    return current.file.bytes != NULL;
}

static void free_frame(struct frame frame)
{
    free(frame.function);
    free(frame.file);
}

void backtrace_add_frame(struct backtrace *backtrace, struct frame frame)
{
    if (!frame.function) {
        free_frame(frame);
        return;
    }
    /* The outermost frame says most, so it takes the last place. */
    if (backtrace->count == MAX_FRAMES)
        free_frame(backtrace->frames[--backtrace->count]);
    backtrace->frames[backtrace->count++] = frame;
}

/* Cuts ":NUMBER" off the end of text. */
static unsigned cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon)
        return 0;
    *colon = '\0';
    return (unsigned)strtoul(colon + 1, NULL, 10);
}

/* line is "FUNCTION at FILE:LINE:COLUMN". False if it names no line. */
static bool parse_frame(char *line, struct frame *frame)
{
    static const char inlined[] = " (inlined by) ", separator[] = " at ";
    char *file = strstr(line, separator);
    if (!file)
        return false;
    *file = '\0';
    file += strlen(separator);
    frame->column = cut_number(file);
    frame->line = cut_number(file);
    if (strcmp(file, "??") == 0)
        return false;
    frame->function =
        demangle(line + (strncmp(line, inlined, strlen(inlined)) ? 0 : strlen(inlined)));
    frame->file = strdup(file);
    return true;
}

static bool add_source_lines(struct backtrace *backtrace, struct frame frame)
{
    uint64_t address = frame.address - current.object.base;
    char *text = current.lines ? line_tables_describe(current.lines, address) : NULL;
    bool has_any = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (!parse_frame(line, &frame))
            continue;
        backtrace_add_frame(backtrace, frame);
        has_any = true;
        frame.is_caller = false;
    }
    free(text);
    return has_any;
}

bool backtrace_add(struct backtrace *backtrace, uint64_t address)
{
    uint64_t start;
    const char *function = open_code_object(address)
                               ? find_function(current.file, address - current.object.base, &start)
                               : NULL;
    if (!function)
        return false;
    struct frame frame = {.address = address,
                          .offset = address - current.object.base - start,
                          .is_caller = backtrace->count != 0};
    if (!add_source_lines(backtrace, frame)) {
        frame.function = demangle(function);
        backtrace_add_frame(backtrace, frame);
    }
    return true;
}

void backtrace_clear(struct backtrace *backtrace)
{
    while (backtrace->count)
        free_frame(backtrace->frames[--backtrace->count]);
}

bool is_toolchain_header(const char *path)
{
    static const char *const parts[] = {"/usr/include/", "/include/hip/", "/lib/clang/",
                                        "/include/c++/", "/opt/rocm"};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

const struct frame *users_frame(const struct backtrace *backtrace)
{
    for (unsigned i = 0; i < backtrace->count; i++) {
        const struct frame *frame = &backtrace->frames[i];
        if (frame->file && frame->line && !is_toolchain_header(frame->file))
            return frame;
    }
    return backtrace->count ? backtrace->frames : NULL;
}

const char *path_below(const char *directory, const char *path)
{
    size_t length = directory ? strlen(directory) : 0;
    if (length && strncmp(path, directory, length) == 0 && path[length] == '/')
        path += length + 1;
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return path;
}
