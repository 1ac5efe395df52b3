/* The checks around cJSON's parser. Each that fails sets a message with the line and column. */
#pragma once

#include "kmd/profile/json.h"

struct json_source {
    const char *start;
    const char *end; /* holds a NUL */
    struct profile_error *error;
};

/* Before parsing: the encoding, control characters and depth. */
bool json_check_characters(const struct json_source *source);
/* After parsing, which ended at stop: repeated keys, too many keys and trailing text. */
bool json_check_tree(const struct json_source *source, const cJSON *tree, const char *stop);
/* Says why cJSON failed at stop, and returns false. */
bool json_explain_stop(const struct json_source *source, const char *stop);
