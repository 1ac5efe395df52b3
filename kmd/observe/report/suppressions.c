#include "kmd/observe/report/suppressions.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kmd/base/util.h"

#define MAX_FILE_SIZE MIB

struct suppression {
    struct suppression *next;
    enum check check; /* CHECK_COUNT for all */
    char pattern[];
};

/* Not fnmatch, as names hold brackets and backslashes that must stay text. */
bool pattern_occurs(const char *pattern, size_t length, const char *text)
{
    const char *end = pattern + length;
    bool is_tied = length && *pattern == '^';
    pattern += is_tied;
    bool ends_text = pattern < end && end[-1] == '$';
    end -= ends_text;
    for (;; is_tied = false) {
        const char *star = memchr(pattern, '*', (size_t)(end - pattern));
        size_t size = (size_t)((star ? star : end) - pattern), left = strlen(text);
        if (!star && ends_text)
            return (is_tied ? left == size : left >= size) &&
                   memcmp(text + left - size, pattern, size) == 0;
        const char *found = memmem(text, left, pattern, size);
        if (!found || (is_tied && found != text))
            return false;
        if (!star)
            return true;
        text = found + size;
        pattern = star + 1;
    }
}

static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_rule(char *line, struct suppression **list)
{
    line = trimmed(line);
    if (!*line || *line == '#')
        return NULL;
    const char *name = trimmed(strsep(&line, ":")), *pattern = line ? trimmed(line) : "";
    enum check check = check_named(name, strlen(name), CHECK_COUNT);
    if (!*pattern)
        return "expected CHECK:PATTERN";
    if (check == CHECK_COUNT && strcmp(name, "all") != 0 && strcmp(name, "*") != 0)
        return "expected memory, init, race, wait, barrier or all before the colon";
    struct suppression *rule = malloc(sizeof *rule + strlen(pattern) + 1);
    if (!rule)
        return "out of memory";
    *rule = (struct suppression){*list, check};
    memcpy(rule->pattern, pattern, strlen(pattern) + 1);
    *list = rule;
    return NULL;
}

static bool read_file(const char *path, struct suppression **list, struct refusal *refusal)
{
    /* Each process reads it anew, so a pipe would not do. */
    struct stat status;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > MAX_FILE_SIZE))
        return refuse_with(refusal, "%.300s: expected a regular file of at most 1 MiB", path);
    FILE *file = fopen(path, "re");
    if (!file)
        return refuse_with(refusal, "cannot read %.300s: %m", path);
    char *line = NULL;
    const char *problem = NULL;
    unsigned number = 0;
    for (size_t capacity = 0; !problem && getline(&line, &capacity, file) >= 0; number++)
        problem = add_rule(line, list);
    free(line);
    fclose(file);
    return !problem || refuse_with(refusal, "%.300s:%u: %s", path, number, problem);
}

bool suppressions_read(const char *paths, struct suppression **list, struct refusal *refusal)
{
    char *copy = strdup(paths ? paths : "");
    bool is_read = copy || refuse_with(refusal, "out of memory");
    *list = NULL;
    for (char *rest = copy, *path; is_read && (path = strsep(&rest, ":"));)
        is_read = !*path || read_file(path, list, refusal);
    free(copy);
    if (!is_read) {
        suppressions_free(*list);
        *list = NULL;
    }
    return is_read;
}

void suppressions_free(struct suppression *list)
{
    for (struct suppression *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

bool suppresses_name(const struct suppression *list, enum check check, const char *name)
{
    for (; list && check < CHECK_COUNT; list = list->next)
        if ((list->check == check || list->check == CHECK_COUNT) &&
            pattern_occurs(list->pattern, strlen(list->pattern), name))
            return true;
    return false;
}

bool suppresses_backtrace(const struct suppression *list, enum check check,
                          const struct backtrace *backtrace)
{
    for (const struct frame *frame = backtrace->frames;
         frame < backtrace->frames + backtrace->count; frame++) {
        char line[PATH_MAX];
        snprintf(line, sizeof line, "%s:%u", frame->file ? frame->file : "", frame->line);
        if (suppresses_name(list, check, frame->function) ||
            (frame->file &&
             (suppresses_name(list, check, frame->file) || suppresses_name(list, check, line))))
            return true;
    }
    return false;
}
