/*
 * cJSON is loaded when the first profile is read, with RTLD_LOCAL, so other processes never see it.
 *
 * Its functions call one another through the PLT, where a host that exports cJSON_* symbols of its
 * own wins, and RTLD_DEEPBIND is no cure as ASan refuses it. So only two are used that call no
 * other: cJSON_free, and the parser on text that has been checked (it calls cJSON_Delete on error).
 */
#include "kmd/profile/json.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>

#define CJSON_LIBRARY "libcjson.so.1"
#define UTF8_BOM "\xef\xbb\xbf"

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static struct profile_error load_error;
static __typeof__(cJSON_ParseWithLengthOpts) *parse;
static __typeof__(cJSON_free) *release;

static void load_cjson(void)
{
    void *library = dlopen(CJSON_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (library && (release = dlsym(library, "cJSON_free")))
        parse = dlsym(library, "cJSON_ParseWithLengthOpts");
    if (!parse)
        profile_error_set(&load_error, "cJSON is needed (package libcjson1): %s", dlerror());
}

cJSON *json_parse(const char *text, size_t size, struct profile_error *error)
{
    size_t mark = strncmp(text, UTF8_BOM, strlen(UTF8_BOM)) == 0 ? strlen(UTF8_BOM) : 0;
    if (!json_check_syntax(text + mark, size - mark, error))
        return NULL;
    pthread_once(&load_once, load_cjson);
    if (!parse) {
        *error = load_error;
        return NULL;
    }
    cJSON *tree = parse(text + mark, size - mark + 1, NULL, true);
    if (!tree)
        profile_error_set(error, "out of memory");
    return tree;
}

void json_free(cJSON *tree)
{
    while (tree) {
        cJSON *next = tree->next;
        json_free(tree->child);
        if (tree->string)
            release(tree->string);
        if (tree->valuestring)
            release(tree->valuestring);
        release(tree);
        tree = next;
    }
}

const cJSON *json_member(const cJSON *object, const char *key)
{
    const cJSON *member = json_is(object, cJSON_Object) ? object->child : NULL;
    while (member && strcmp(member->string, key) != 0)
        member = member->next;
    return member;
}

unsigned json_length(const cJSON *array)
{
    unsigned length = 0;
    for (const cJSON *item = array->child; item; item = item->next)
        length++;
    return length;
}

bool json_integer(const cJSON *item, uint64_t *value)
{
    if (!json_is(item, cJSON_Number) || item->valuedouble < 0 || item->valuedouble >= 0x1p53)
        return false;
    *value = (uint64_t)item->valuedouble;
    return (double)*value == item->valuedouble;
}

void json_set_expected(const cJSON *item, struct profile_error *error, const char *format, ...)
{
    char expected[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);

    if (json_is(item, cJSON_String))
        profile_error_set(error, "expected %s, found \"%.60s\"", expected, item->valuestring);
    else if (json_is(item, cJSON_Number))
        profile_error_set(error, "expected %s, found %.16g", expected, item->valuedouble);
    else
        profile_error_set(error, "expected %s, found %s", expected,
                          json_is(item, cJSON_Object)  ? "an object"
                          : json_is(item, cJSON_Array) ? "a list"
                          : json_is(item, cJSON_True)  ? "true"
                          : json_is(item, cJSON_False) ? "false"
                                                       : "null");
    if (item->string)
        profile_error_prefix(error, "%.60s", item->string);
}

bool json_check_line(const cJSON *item, size_t limit, struct profile_error *error)
{
    if (!json_is(item, cJSON_String) || strlen(item->valuestring) > limit)
        return JSON_EXPECTED(item, error, "text of at most %zu bytes", limit);
    for (const char *c = item->valuestring; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            return JSON_EXPECTED(item, error, "text with no newline, tab or control character");
    }
    return true;
}

void json_print_span(FILE *out, const char *text, size_t length)
{
    fputc('"', out);
    for (size_t i = 0; i < length; i++) {
        unsigned char c = text[i];
        if (c < ' ')
            fprintf(out, "\\u%04x", c);
        else if (c == '"' || c == '\\')
            fprintf(out, "\\%c", c);
        else
            fputc(c, out);
    }
    fputc('"', out);
}

void json_print_string(FILE *out, const char *text)
{
    json_print_span(out, text, strlen(text));
}
