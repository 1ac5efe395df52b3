#include "kmd/profile/text.h"

#include "kmd/base/util.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

char *read_file(const char *path, size_t limit, size_t *size, struct profile_error *error)
{
    FILE *file = fopen(path, "re");
    /* Only the pages that the file fills are ever touched. */
    char *text = file ? malloc(limit + 1) : NULL;
    size_t length = text ? fread(text, 1, limit + 1, file) : 0;
    int cause = !text || ferror(file) ? errno : length > limit ? EFBIG : 0;
    if (file)
        fclose(file);
    if (text && !cause) {
        text[length] = '\0';
        if (size)
            *size = length;
        return text;
    }
    if (cause == EFBIG)
        profile_error_set(error, "%s: larger than the limit of %zu bytes", path, limit);
    else
        profile_error_set(error, "%.700s: %s", path, strerror(cause));
    free(text);
    errno = cause;
    return NULL;
}

bool parse_number(const char *text, uint64_t *value, const char **end)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *rest;
    errno = 0;
    *value = strtoull(text, &rest, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (end)
        *end = rest;
    return errno == 0 && (end || *rest == '\0');
}

#define MAX_WORD 64

/* Levenshtein's, ignoring case. */
static unsigned edit_distance(const char *a, const char *b)
{
    size_t b_length = strnlen(b, MAX_WORD);
    unsigned row[MAX_WORD + 1] = {0};
    for (unsigned j = 0; j <= b_length; j++)
        row[j] = j;
    for (unsigned i = 0; i < MAX_WORD && a[i]; i++) {
        unsigned diagonal = row[0]++;
        for (unsigned j = 0; j < b_length; j++) {
            unsigned replace = diagonal + (strncasecmp(a + i, b + j, 1) != 0);
            diagonal = row[j + 1];
            row[j + 1] = min_u64(replace, min_u64(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *typed, const char *candidate)
{
    unsigned distance = edit_distance(typed, candidate);
    bool is_part =
        strlen(typed) >= 4 && (strcasestr(candidate, typed) || strcasestr(typed, candidate));
    if (!is_part && distance > 1 + strlen(candidate) / 4)
        return;
    /* Of two that are equally far, "mi300" means the one that it is a part of. */
    distance = 2 * distance + !is_part;
    if (!suggestion->best || distance < suggestion->distance)
        *suggestion = (struct suggestion){candidate, distance};
}
