/* Names from code objects, as JSON strings. */
#pragma once

#include <stdio.h>

/* JSON must be UTF-8, and a name need not be: other bytes become '?'. */
void print_json_text(FILE *out, const char *text);
