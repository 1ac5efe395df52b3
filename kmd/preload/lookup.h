/*
 * dlsym(RTLD_NEXT) with no allocation. A wrapper's first call can come from an allocator that is
 * starting up, as jemalloc's readlink does, and before glibc 2.34 dlsym calls calloc.
 */
#pragma once

#include <stddef.h>

/*
 * names is size bytes of strings, one after another. Each of addresses that is NULL becomes
 * that of the function of that name in the first library after this one that has it, if any does.
 */
void lookup_next_functions(const char *names, size_t size, void **addresses);

/* The same for one name. */
void *lookup_next_function(const char *name);
