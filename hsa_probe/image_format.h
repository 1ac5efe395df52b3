/* What kind of code an image holds, judged from its first bytes. */
#pragma once

#include "span.h"

enum image_format {
    FORMAT_CODE_OBJECT, /* or what is left of one: code_object_open checks it */
    FORMAT_RELOCATABLE,
    FORMAT_BITCODE,
    FORMAT_SPIRV,
    FORMAT_OTHER_ELF,
    FORMAT_EMPTY,
    FORMAT_UNKNOWN,
};

struct format_words {
    const char *name;           /* in the JSON */
    const char *why_not_loaded; /* NULL for a code object */
};

extern const struct format_words format_words[];

enum image_format image_format_of(struct span data);
