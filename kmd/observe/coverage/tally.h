/*
 * From the counts of instructions to those of lines and functions.
 *
 * In one scope, which is a function or an inlined copy, a line's count is the highest of its
 * instructions'. A scope is entered as often as the first of its instructions that ran, and that
 * also counts for the lines that declare and call it. The scopes' counts are then added up.
 */
#pragma once

#include "kmd/observe/coverage/counts.h"
#include "kmd/observe/coverage/lcov.h"
#include "kmd/observe/coverage/source_map.h"

/* These two append records whose texts are the map's. False if memory is short. */

/* Every line and function that has code, with the count zero. */
bool list_all_code(const struct source_map *map, lcov_records *records);

bool tally_what_ran(const struct source_map *map, const struct counts *counts,
                    lcov_records *records);
