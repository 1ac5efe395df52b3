#include "kmd/shader/isa/mnemonic.h"

#include <stdlib.h>
#include <string.h>

const char *after_prefix(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 ? name + length : NULL;
}

static const char *find_word(const char *words, const char *word, char separator)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == separator) && (at[length] == separator || !at[length]))
            return at;
    return NULL;
}

bool has_name(const char *names, const char *name)
{
    return find_word(names, name, ' ') != NULL;
}

struct name name_of(const char *mnemonic)
{
    struct name name = {{0}};
    const char *underscore = strchr(mnemonic, '_');
    const char *rest = underscore ? underscore + 1 : mnemonic;
    memcpy(name.text, rest, strnlen(rest, MAX_NAME - 1));
    return name;
}

bool take_word(struct name *name, const char *word)
{
    const char *found = find_word(name->text, word, '_');
    if (!found)
        return false;
    char *start = name->text + (found - name->text);
    char *end = start + strlen(word);
    if (*end)
        end++;
    else if (start > name->text)
        start--;
    memmove(start, end, strlen(end) + 1);
    return true;
}

struct type_word take_type(struct name *name)
{
    char *underscore = strrchr(name->text, '_');
    if (!underscore || !has_name("b8 b16 b32 b64 b96 b128 b256 b512 u8 u16 u32 u64 i8 i16 i32 i64 "
                                 "f16 f32 f64 bf16",
                                 underscore + 1))
        return (struct type_word){0};
    *underscore = '\0';
    if (underscore[2] == 'f')
        return (struct type_word){'B', 16};
    return (struct type_word){underscore[1], (unsigned)strtoul(underscore + 2, NULL, 10)};
}
