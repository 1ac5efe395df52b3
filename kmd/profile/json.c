/* cJSON is loaded when the first profile is read, so other processes never see it. */
#include "kmd/profile/json.h"

#include "kmd/profile/json_syntax.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define CJSON_LIBRARY "libcjson.so.1"
#define UTF8_BOM "\xef\xbb\xbf"

static struct {
    __typeof__(cJSON_InitHooks) *InitHooks;
    __typeof__(cJSON_ParseWithLengthOpts) *ParseWithLengthOpts;
    __typeof__(cJSON_Delete) *Delete;
    __typeof__(cJSON_GetObjectItemCaseSensitive) *GetObjectItemCaseSensitive;
    __typeof__(cJSON_GetArraySize) *GetArraySize;
} cjson;

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static struct profile_error load_error;

/*
 * cJSON calls itself through its PLT, and RTLD_DEEPBIND keeps a host's own cJSON_* symbols out of
 * that. Sanitizers refuse the flag in dlopen, but do not wrap dlmopen. A new namespace would not
 * do: valgrind reports false errors in its second libc.
 */
static void load_cjson(void)
{
    bool host_has_it = dlmopen(LM_ID_BASE, CJSON_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    /* The tarball's copy comes first. */
    void *library = dlmopen(LM_ID_BASE, "$ORIGIN/kmd/" CJSON_LIBRARY, RTLD_NOW | RTLD_DEEPBIND);
    if (!library)
        library = dlmopen(LM_ID_BASE, CJSON_LIBRARY, RTLD_NOW | RTLD_DEEPBIND);
#define RESOLVE(name) (cjson.name = dlsym(library, "cJSON_" #name))
    if (!library || !RESOLVE(InitHooks) || !RESOLVE(ParseWithLengthOpts) || !RESOLVE(Delete) ||
        !RESOLVE(GetObjectItemCaseSensitive) || !RESOLVE(GetArraySize))
        profile_error_set(&load_error, "cJSON is needed (package libcjson1): %s", dlerror());
    else if (!host_has_it) /* If it loads cJSON later, it expects its own malloc, not libc's. */
        cjson.InitHooks(&(cJSON_Hooks){malloc, free});
}

cJSON *json_parse(const char *text, size_t size, struct profile_error *error)
{
    size_t mark = strncmp(text, UTF8_BOM, strlen(UTF8_BOM)) == 0 ? strlen(UTF8_BOM) : 0;
    struct json_source source = {text + mark, text + size, error};
    if (!json_check_characters(&source))
        return NULL;
    pthread_once(&load_once, load_cjson);
    if (load_error.message[0]) {
        *error = load_error;
        return NULL;
    }
    /* cJSON skips one byte order mark itself. */
    const char *stop;
    errno = 0;
    cJSON *tree = cjson.ParseWithLengthOpts(text, size + 1, &stop, false);
    if (!tree && errno == ENOMEM)
        profile_error_set(error, "out of memory");
    else if (tree ? json_check_tree(&source, tree, stop) : json_explain_stop(&source, stop))
        return tree;
    json_free(tree);
    return NULL;
}

void json_free(cJSON *tree)
{
    if (tree)
        cjson.Delete(tree);
}

const cJSON *json_member(const cJSON *object, const char *key)
{
    return cjson.GetObjectItemCaseSensitive(object, key);
}

unsigned json_length(const cJSON *array)
{
    return cjson.GetArraySize(array);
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
