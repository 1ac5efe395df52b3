/*
 * JSON in and out. The tree is cJSON's, but no cJSON_* function may be called on it: the library
 * does not link cJSON, and in a host with its own those names mean the host's.
 */
#pragma once

#include "kmd/profile/profile.h"

#include <cjson/cJSON.h>

#define JSON_MAX_SIZE ((size_t)8 << 20)
#define JSON_MAX_DEPTH 32
#define JSON_MAX_MEMBERS 256

/* text has a NUL after its size bytes. The message gives the line and column of a mistake. */
cJSON *json_parse(const char *text, size_t size, struct profile_error *error);
void json_free(cJSON *tree);

/* type is a mask of cJSON_ values. item may be NULL. */
static inline bool json_is(const cJSON *item, int type)
{
    return item && (item->type & type);
}

/* NULL if object is NULL, is no object or has no such key. */
const cJSON *json_member(const cJSON *object, const char *key);
unsigned json_length(const cJSON *array);

/* Whether item is a whole number, not negative, and small enough not to have been rounded. */
bool json_integer(const cJSON *item, uint64_t *value);

/* Sets error to "<key>: expected <format>, found <item>". */
void json_set_expected(const cJSON *item, struct profile_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define JSON_EXPECTED(...) (json_set_expected(__VA_ARGS__), false)

/* Whether item is a string of at most limit bytes with no control character. */
bool json_check_line(const cJSON *item, size_t limit, struct profile_error *error);

/* Writes length bytes of text as a quoted string. */
void json_print_span(FILE *out, const char *text, size_t length);
void json_print_string(FILE *out, const char *text);
