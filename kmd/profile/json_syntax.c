/*
 * cJSON says only where it stopped, and accepts some text that it then misreads. These checks
 * refuse that text, and give each error its line, column and cause.
 */
#include "kmd/profile/json_syntax.h"

#include <ctype.h>
#include <string.h>

#define SPACE " \t\r\n"
#define FAIL_AT(source, at, ...)                                                                   \
    (profile_error_set((source)->error, __VA_ARGS__), prefix_place(source, at))

static bool prefix_place(const struct json_source *source, const char *at)
{
    unsigned line = 1;
    unsigned column = 1;
    for (const char *c = source->start; c < at; c++) {
        bool ends_line = *c == '\n' || (*c == '\r' && c[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    return PROFILE_FAIL_IN(source->error, "line %u, column %u", line, column);
}

static bool expected(const struct json_source *source, const char *at, const char *what)
{
    unsigned char c = *at;
    const char quoted[] = {'\'', (char)c, '\'', '\0'};
    const char *found = at == source->end        ? "the end of the file"
                        : c == '/' || c == '#'   ? "a comment, which JSON does not allow"
                        : c == '\''              ? "a single quote"
                        : c == '\n' || c == '\r' ? "the end of the line"
                        : c == 0 || c >= 0xfe    ? "UTF-16 or binary data; save it as UTF-8"
                        : c < ' '                ? "a control character"
                        : c > '~' ? "a character outside ASCII, such as a curly quote or a "
                                    "no-break space"
                                  : quoted;
    return FAIL_AT(source, at, "expected %s, found %s", what, found);
}

/* The length of a multibyte character, or 0 if it is not UTF-8. mbrtowc needs a UTF-8 locale. */
static unsigned utf8_length(const unsigned char *bytes)
{
    static const unsigned lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    unsigned code = bytes[0] & (0x7f >> length);
    bool valid = bytes[0] >= 0xc2 && bytes[0] <= 0xf4;
    for (unsigned i = 1; valid && i < length; i++) {
        valid = (bytes[i] & 0xc0) == 0x80;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return valid && code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* Moves *cursor from a string's opening quote to its closing one. */
static bool check_string(const struct json_source *source, const char **cursor)
{
    const char *at = *cursor + 1;
    for (unsigned length; *at != '"'; at += length) {
        unsigned char c = *at;
        if (c < ' ')
            return expected(source, at, "a closing '\"'");
        /* cJSON reads a \u with no digits as \u0000, which would end the string. */
        if (c == '\\' && at[1] == 'u' &&
            (strspn(at + 2, "0123456789abcdefABCDEF") < 4 || strncmp(at + 2, "0000", 4) == 0))
            return FAIL_AT(source, at, "expected an escape from \\u0001 to \\uffff");
        bool is_escaped_pair = c == '\\' && (at[1] == '"' || at[1] == '\\');
        length = c >= 0x80 ? utf8_length((const unsigned char *)at) : is_escaped_pair ? 2 : 1;
        if (!length)
            return FAIL_AT(source, at, "expected UTF-8, found another encoding");
    }
    *cursor = at;
    return true;
}

bool json_check_characters(const struct json_source *source)
{
    int depth = 0;
    for (const char *at = source->start; at < source->end; at++) {
        unsigned char c = *at;
        /* cJSON will stop here, and what follows need not be JSON. */
        if (c == '/' || c == '#' || c == '\'' || c > '~')
            break;
        if (c < ' ' && !(c && strchr(SPACE, c)))
            return expected(source, at, "JSON");
        if (c == '"' && !check_string(source, &at))
            return false;
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth > JSON_MAX_DEPTH)
            return FAIL_AT(source, at, "nested deeper than %d levels", JSON_MAX_DEPTH);
    }
    return true;
}

/* The last character before at that is not white space, or 0. */
static char previous(const struct json_source *source, const char *at)
{
    while (at > source->start && strchr(SPACE, at[-1]))
        at--;
    return at > source->start ? at[-1] : '\0';
}

/* Where a key has no opening quote, cJSON stops one character late. */
static bool follows_bad_key(const struct json_source *source, const char *stop)
{
    if (stop == source->start || strchr(SPACE "\"", stop[-1]))
        return false;
    char before = previous(source, stop - 1);
    return before == '{' ? stop[-1] != '}' : before == ',' && !strchr("[{0123456789", stop[-1]);
}

bool json_explain_stop(const struct json_source *source, const char *stop)
{
    /* cJSON stops before a byte order mark that nothing follows. */
    stop = stop < source->start ? source->start : stop;
    if (*stop == '\\')
        return FAIL_AT(source, stop, "expected an escape such as \\\\, \\\" or \\u00e9");
    bool is_key = follows_bad_key(source, stop);
    const char *at = stop - is_key;
    char before = previous(source, at);
    if (before == '0' && tolower((unsigned char)*at) == 'x')
        return FAIL_AT(source, at - 1, "expected quotes around a hexadecimal number");
    return expected(source, at,
                    before == ',' && strchr("]}", *at) ? "another item after the comma"
                    : is_key || before == '{'          ? "a key in double quotes"
                    : strchr(":,[", before)            ? "a value"
                    : before == '"'                    ? "':', ',' or a closing bracket"
                                                       : "',' or a closing bracket");
}

/* Returns the opening quote of the next string, and moves *cursor past that string. */
static const char *next_string(const struct json_source *source, const char **cursor)
{
    const char *quote = *cursor = strchr(*cursor, '"');
    check_string(source, cursor);
    ++*cursor;
    return quote;
}

/* The tree has no places, but its keys and strings are in the order of the text's strings. */
static bool check_keys(const struct json_source *source, const cJSON *item, const char **cursor)
{
    if (json_is(item, cJSON_String))
        next_string(source, cursor);
    const char *keys[JSON_MAX_MEMBERS];
    unsigned count = 0;
    for (const cJSON *child = item->child; child; child = child->next) {
        if (child->string) {
            const char *key = next_string(source, cursor);
            if (count == JSON_MAX_MEMBERS)
                return FAIL_AT(source, key, "more than %d keys in an object", JSON_MAX_MEMBERS);
            /* By spelling: version 1 profiles may repeat a key with other escapes. */
            for (unsigned i = 0; i < count; i++) {
                if (strncmp(keys[i], key, *cursor - key) == 0)
                    return FAIL_AT(source, key, "the key \"%.60s\" is given twice", child->string);
            }
            keys[count++] = key;
        }
        if (!check_keys(source, child, cursor))
            return false;
    }
    return true;
}

bool json_check_tree(const struct json_source *source, const cJSON *tree, const char *stop)
{
    const char *cursor = source->start;
    const char *rest = stop + strspn(stop, SPACE);
    return check_keys(source, tree, &cursor) &&
           (rest == source->end || expected(source, rest, "the end of the file"));
}
