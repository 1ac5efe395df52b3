#include "kmd/observe/coverage/lcov.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "kmd/base/util.h"
#include "kmd/observe/report/shared_file.h"

/* The test's name, which tells our files from those with records that a merge would lose. */
#define FIRST_LINE "TN:libkmd\n"

struct merging {
    const lcov_records *additions;
    size_t bad_line; /* of the old file, or zero */
};

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

/* In each file, functions come before lines. */
static int compare_records(const void *first, const void *second)
{
    const struct lcov_record *a = first, *b = second;
    int order = compare_texts(a->path, b->path);
    if (order || !a->function != !b->function)
        return order ? order : a->function ? -1 : 1;
    return a->function ? compare_texts(a->function, b->function)
                       : compare_numbers(a->line, b->line);
}

void lcov_combine(lcov_records *records)
{
    SORT(records, compare_records);
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        const struct lcov_record *next = &records->items[i];
        if (!kept || compare_records(&records->items[kept - 1], next) != 0) {
            records->items[kept++] = *next;
            continue;
        }
        struct lcov_record *sum = &records->items[kept - 1];
        if (__builtin_add_overflow(sum->count, next->count, &sum->count))
            sum->count = INT64_MAX;
        if (!sum->line || (next->line && next->line < sum->line))
            sum->line = next->line;
    }
    records->count = kept;
}

/* Reads "NUMBER,", or a number that ends the text. */
static bool parse_number(char **text, char ending, int64_t limit, int64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoll(*text, text, 10);
    return *(*text)++ == ending && *number <= limit;
}

/* A record that has no path is one to pass over. False if the line is none that we write. */
static bool parse_line(char *text, const char **path, struct lcov_record *record)
{
    const char *key = strsep(&text, ":");
    int64_t line = 0;
    *record = (struct lcov_record){0};
    if (!text) {
        *path = NULL;
        return !*key || strcmp(key, "end_of_record") == 0;
    }
    if (strcmp(key, "SF") == 0) {
        *path = text;
        return true;
    }
    bool is_valid;
    if (strcmp(key, "DA") == 0) {
        is_valid = parse_number(&text, ',', INT32_MAX, &line) &&
                   parse_number(&text, '\0', INT64_MAX, &record->count);
    } else if (strcmp(key, "FN") == 0 || strcmp(key, "#FN") == 0) {
        is_valid = parse_number(&text, ',', INT32_MAX, &line);
        record->function = text;
    } else if (strcmp(key, "FNDA") == 0) {
        is_valid = parse_number(&text, ',', INT64_MAX, &record->count);
        record->function = text;
    } else {
        return strcmp(key, "TN") == 0 || strcmp(key, "FNF") == 0 || strcmp(key, "FNH") == 0 ||
               strcmp(key, "LF") == 0 || strcmp(key, "LH") == 0;
    }
    record->path = *path;
    record->line = (uint32_t)line;
    return is_valid && *path;
}

static bool parse_file(char *text, lcov_records *records, struct merging *merging)
{
    const char *path = NULL;
    size_t number = 1;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        struct lcov_record old;
        if (!parse_line(line, &path, &old)) {
            merging->bad_line = number;
            return false;
        }
        if (old.path && !APPEND(records, old.path, old.function, old.line, old.count))
            return false;
    }
    return true;
}

/* A count is negative only if the file was removed while a process ran. */
static int64_t shown_count(const struct lcov_record *record)
{
    return record->count > 0 ? record->count : 0;
}

static int compare_lines(const void *first, const void *second)
{
    const struct lcov_record *a = first, *b = second;
    return a->line != b->line ? compare_numbers(a->line, b->line)
                              : strcmp(a->function, b->function);
}

/*
 * lcov 2 takes a function to reach up to the next, and refuses a file in which one did not run but
 * a line of it did. That is so for a lambda that was never called, in a function that was. Such a
 * record is kept as a comment, and this clears its path. Both lists are in the order of lines.
 */
static void hide_inner_functions(struct lcov_record *functions, size_t function_count,
                                 const struct lcov_record *lines, size_t line_count)
{
    bool has_line_run = false;
    for (size_t end = function_count, start = end; end; end = start) {
        uint32_t line = functions[end - 1].line;
        bool has_run = false;
        while (start && functions[start - 1].line == line)
            has_run |= functions[--start].count > 0;
        while (line_count && lines[line_count - 1].line >= line)
            has_line_run |= lines[--line_count].count > 0;
        has_line_run &= !has_run;
        for (size_t i = start; has_line_run && i < end; i++)
            functions[i].path = NULL;
    }
}

static void print_functions(FILE *out, const struct lcov_record *functions, size_t count)
{
    size_t found = 0, hit = 0;
    for (const struct lcov_record *record = functions; record < functions + count; record++)
        fprintf(out, "%sFN:%u,%s\n", record->path ? "" : "#", record->line, record->function);
    for (const struct lcov_record *record = functions; record < functions + count; record++) {
        if (!record->path)
            continue;
        fprintf(out, "FNDA:%ld,%s\n", shown_count(record), record->function);
        found++;
        hit += record->count > 0;
    }
    fprintf(out, "FNF:%zu\nFNH:%zu\n", found, hit);
}

static void print_lines(FILE *out, const struct lcov_record *lines, size_t count)
{
    size_t hit = 0;
    for (const struct lcov_record *record = lines; record < lines + count; record++) {
        fprintf(out, "DA:%u,%ld\n", record->line, shown_count(record));
        hit += record->count > 0;
    }
    fprintf(out, "LF:%zu\nLH:%zu\n", count, hit);
}

static void print_source(FILE *out, struct lcov_record *records, size_t count)
{
    fprintf(out, "SF:%s\n", records->path);
    size_t functions = 0;
    while (functions < count && records[functions].function)
        functions++;
    qsort(records, functions, sizeof *records, compare_lines);
    hide_inner_functions(records, functions, records + functions, count - functions);
    print_functions(out, records, functions);
    print_lines(out, records + functions, count - functions);
    fputs("end_of_record\n", out);
}

static void print_file(FILE *out, lcov_records *records)
{
    fputs(FIRST_LINE, out);
    for (size_t start = 0, end = 0; start < records->count; start = end) {
        struct lcov_record *first = &records->items[start];
        while (end < records->count && compare_texts(records->items[end].path, first->path) == 0)
            end++;
        print_source(out, first, end - start);
    }
}

static bool merge(FILE *out, char *old, void *context)
{
    struct merging *merging = context;
    lcov_records all = {0};
    bool is_whole = parse_file(old, &all, merging);
    for (size_t i = 0; is_whole && merging->additions && i < merging->additions->count; i++) {
        const struct lcov_record *new = &merging->additions->items[i];
        is_whole = APPEND(&all, new->path, new->function, new->line, new->count);
    }
    if (is_whole) {
        lcov_combine(&all);
        print_file(out, &all);
    }
    free(all.items);
    errno = is_whole ? errno : ENOMEM;
    return is_whole;
}

bool lcov_add(const char *path, const lcov_records *additions, struct refusal *refusal)
{
    static const struct shared_format format = {"coverage", FIRST_LINE, GIB, merge};
    struct merging merging = {additions, 0};
    if (shared_file_update(path, &format, &merging, refusal))
        return true;
    if (merging.bad_line)
        refuse_with(refusal, "%.300s:%zu: not a line of libkmd's coverage", path, merging.bad_line);
    return false;
}
