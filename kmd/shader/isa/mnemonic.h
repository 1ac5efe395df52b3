/* Takes mnemonics apart. Generations renumber opcodes freely, but name them by what they do. */
#pragma once

#include "kmd/shader/isa/isa.h"

struct name {
    char text[MAX_NAME];
};

/* What follows prefix in name, or NULL. */
const char *after_prefix(const char *name, const char *prefix);

/* Whether names, parted by spaces, has name. */
bool has_name(const char *names, const char *name);

/* A copy of mnemonic from its second word on: "v_add_f32" gives "add_f32". */
struct name name_of(const char *mnemonic);

/* Removes word and its underscore from name. False if it has no such word. */
bool take_word(struct name *name, const char *word);

/* A word such as "u32". Its kind is its letter, or 'B' for bf16. */
struct type_word {
    char kind;
    unsigned bits;
};

/* Removes the last word of name if that is a type. Otherwise the result is zero. */
struct type_word take_type(struct name *name);
