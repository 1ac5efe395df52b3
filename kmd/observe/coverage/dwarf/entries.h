/* Reads .debug_info: its functions, their inlined copies, and the line tables that it names. */
#pragma once

#include "kmd/observe/coverage/dwarf/debug_info.h"
#include "kmd/observe/coverage/dwarf/values.h"

void read_entries(const struct dwarf_sections *sections, struct debug_info *info);
