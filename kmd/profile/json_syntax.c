/* cJSON says only that text is wrong, and takes any depth or encoding. This says where and why. */
#include "kmd/profile/json.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MAX_NUMBER_LENGTH 40

struct scanner {
    const char *start;
    const char *at;
    const char *end;
    struct profile_error *error;
};

/* Puts the current place in front of the message. */
static bool fail_here(const struct scanner *scanner)
{
    unsigned line = 1;
    unsigned column = 1;
    for (const char *c = scanner->start; c < scanner->at; c++) {
        bool ends_line = *c == '\n' || (*c == '\r' && c[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    return PROFILE_FAIL_IN(scanner->error, "line %u, column %u", line, column);
}

static bool expected(const struct scanner *scanner, const char *what)
{
    unsigned char c = *scanner->at;
    const char quoted[] = {'\'', (char)c, '\'', '\0'};
    const char *found = scanner->at == scanner->end ? "the end of the file"
                        : c == '/' || c == '#'      ? "a comment, which JSON does not allow"
                        : c == '\''                 ? "a single quote"
                        : c == '\n' || c == '\r'    ? "the end of the line"
                        : c == 0 || c >= 0xfe       ? "UTF-16 or binary data; save it as UTF-8"
                        : c < ' '                   ? "a control character"
                        : c > '~' ? "a character outside ASCII, such as a curly quote or a "
                                    "no-break space"
                                  : quoted;
    profile_error_set(scanner->error, "expected %s, found %s", what, found);
    return fail_here(scanner);
}

static bool take(struct scanner *scanner, const char *token)
{
    bool found = strncmp(scanner->at, token, strlen(token)) == 0;
    scanner->at += found ? strlen(token) : 0;
    return found;
}

static bool take_run(struct scanner *scanner, const char *characters)
{
    size_t length = strspn(scanner->at, characters);
    scanner->at += length;
    return length > 0;
}

static void skip_space(struct scanner *scanner)
{
    take_run(scanner, " \t\r\n");
}

/* Returns the code unit of a \uXXXX, or 0. */
static unsigned take_code_unit(struct scanner *scanner)
{
    char digits[5] = {0};
    if (!take(scanner, "\\u"))
        return 0;
    memcpy(digits, scanner->at, strnlen(scanner->at, 4));
    if (strspn(digits, DIGITS "abcdefABCDEF") != 4)
        return 0;
    scanner->at += 4;
    return strtoul(digits, NULL, 16);
}

static bool scan_escape(struct scanner *scanner)
{
    const char *escape = scanner->at;
    if (escape[1] && strchr("\"\\/bfnrt", escape[1])) {
        scanner->at += 2;
        return true;
    }
    unsigned unit = take_code_unit(scanner);
    if ((unit & 0xfc00) == 0xd800 ? (take_code_unit(scanner) & 0xfc00) == 0xdc00
                                  : unit && (unit & 0xfc00) != 0xdc00)
        return true;
    scanner->at = escape;
    profile_error_set(scanner->error, "expected an escape such as \\\\, \\\" or \\u00e9");
    return fail_here(scanner);
}

static bool scan_utf8(struct scanner *scanner)
{
    const unsigned char *bytes = (const unsigned char *)scanner->at;
    unsigned length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    unsigned code = bytes[0] & (0x7f >> length);
    bool valid = bytes[0] >= 0xc2 && bytes[0] <= 0xf4;
    for (unsigned i = 1; valid && i < length; i++) {
        valid = (bytes[i] & 0xc0) == 0x80;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    static const unsigned lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (!valid || code < lowest[length] || code > 0x10ffff || code >> 11 == 0xd800 >> 11) {
        profile_error_set(scanner->error, "expected UTF-8, found another encoding");
        return fail_here(scanner);
    }
    scanner->at += length;
    return true;
}

/* Starts after the opening quote. */
static bool scan_string(struct scanner *scanner)
{
    for (;;) {
        unsigned char c = *scanner->at;
        if (c < ' ')
            return expected(scanner, "a closing '\"'");
        if (c == '\\' || c >= 0x80) {
            if (!(c == '\\' ? scan_escape(scanner) : scan_utf8(scanner)))
                return false;
        } else if (*scanner->at++ == '"') {
            return true;
        }
    }
}

static bool scan_number(struct scanner *scanner)
{
    const char *start = scanner->at;
    take(scanner, "-");
    if (take(scanner, "0x")) {
        scanner->at = start;
        profile_error_set(scanner->error, "expected quotes around a hexadecimal number");
        return fail_here(scanner);
    }
    if (!take_run(scanner, DIGITS))
        return expected(scanner, "a value");
    if (take(scanner, ".") && !take_run(scanner, DIGITS))
        return expected(scanner, "a digit");
    if (take(scanner, "e") || take(scanner, "E")) {
        if (!take(scanner, "+"))
            take(scanner, "-");
        if (!take_run(scanner, DIGITS))
            return expected(scanner, "a digit");
    }
    if (scanner->at - start <= MAX_NUMBER_LENGTH)
        return true;
    profile_error_set(scanner->error, "a number longer than %d characters", MAX_NUMBER_LENGTH);
    return fail_here(scanner);
}

/* keys has the offsets of the count earlier keys of the object, and gets this one's. */
static bool scan_key(struct scanner *scanner, size_t *keys, unsigned count)
{
    const char *key = scanner->at;
    if (!take(scanner, "\""))
        return expected(scanner, "a key in double quotes");
    if (!scan_string(scanner))
        return false;
    if (count == JSON_MAX_MEMBERS) {
        profile_error_set(scanner->error, "more than %d keys in an object", JSON_MAX_MEMBERS);
        return fail_here(scanner);
    }
    size_t length = scanner->at - key;
    for (unsigned i = 0; i < count; i++) {
        if (strncmp(scanner->start + keys[i], key, length) == 0) {
            scanner->at = key;
            profile_error_set(scanner->error, "the key %.*s is given twice", (int)length, key);
            return fail_here(scanner);
        }
    }
    keys[count] = key - scanner->start;
    skip_space(scanner);
    return take(scanner, ":") || expected(scanner, "':'");
}

static bool scan_value(struct scanner *scanner, unsigned depth);

/* Starts after the opening bracket or brace. */
static bool scan_items(struct scanner *scanner, bool is_object, unsigned depth)
{
    if (depth > JSON_MAX_DEPTH) {
        profile_error_set(scanner->error, "nested deeper than %d levels", JSON_MAX_DEPTH);
        return fail_here(scanner);
    }
    const char *close = is_object ? "}" : "]";
    size_t keys[JSON_MAX_MEMBERS] = {0};
    skip_space(scanner);
    for (unsigned count = 0; !take(scanner, close); count++) {
        if (count && !take(scanner, ","))
            return expected(scanner, is_object ? "',' or '}'" : "',' or ']'");
        skip_space(scanner);
        if (*scanner->at == *close)
            return expected(scanner, "another item after the comma");
        if ((is_object && !scan_key(scanner, keys, count)) || !scan_value(scanner, depth))
            return false;
        skip_space(scanner);
    }
    return true;
}

static bool scan_value(struct scanner *scanner, unsigned depth)
{
    skip_space(scanner);
    if (take(scanner, "\""))
        return scan_string(scanner);
    if (take(scanner, "{"))
        return scan_items(scanner, true, depth + 1);
    if (take(scanner, "["))
        return scan_items(scanner, false, depth + 1);
    return take(scanner, "true") || take(scanner, "false") || take(scanner, "null") ||
           scan_number(scanner);
}

bool json_check_syntax(const char *text, size_t size, struct profile_error *error)
{
    struct scanner scanner = {text, text, text + size, error};
    if (!scan_value(&scanner, 0))
        return false;
    skip_space(&scanner);
    return scanner.at == scanner.end || expected(&scanner, "the end of the file");
}
