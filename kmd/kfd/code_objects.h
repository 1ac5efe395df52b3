/* Tracing of code objects, from the list that the runtime keeps for debuggers. */
#pragma once

#include <stdint.h>

/* list is the address of a struct r_debug, or 0. Does nothing unless there is a trace. */
void trace_new_code_objects(uint64_t list);
