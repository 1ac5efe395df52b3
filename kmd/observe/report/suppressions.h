/* Findings that the user has asked not to hear of. docs/guides/checking.md gives the file's format.
 */
#pragma once

#include "kmd/observe/options.h"
#include "kmd/observe/report/source.h"

struct suppression;

/* paths is joined by colons. *list is NULL if there are no rules. */
bool suppressions_read(const char *paths, struct suppression **list, struct refusal *refusal);
void suppressions_free(struct suppression *list);

bool suppresses_name(const struct suppression *list, enum check check, const char *name);
bool suppresses_backtrace(const struct suppression *list, enum check check,
                          const struct backtrace *backtrace);

/* Whether the first length bytes of pattern occur in text. A * stands for any run of characters,
 * and ^ and $ tie the pattern to the start and the end. */
bool pattern_occurs(const char *pattern, size_t length, const char *text);
