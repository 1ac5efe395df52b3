/* Reads .debug_ranges and .debug_rnglists. */
#pragma once

#include "kmd/observe/coverage/dwarf/debug_info.h"
#include "kmd/observe/coverage/dwarf/values.h"

/* Gives the scope each range of the list, which is the value of DW_AT_ranges. */
void mark_range_list(const struct unit *unit, struct value list, uint32_t scope,
                     struct debug_info *info);
