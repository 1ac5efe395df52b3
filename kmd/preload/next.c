#include "kmd/preload/next.h"

#include "kmd/preload/lookup.h"
#include "kmd/preload/old_libc.h"

#define NAME(name) #name "\0"

static union {
    struct next_functions by_name;
    void *addresses[sizeof(struct next_functions) / sizeof(void *)];
} functions;
static atomic_bool found;

/* All at once and early: the search takes a lock of the loader's, which a wrapper must not need. */
__attribute__((constructor)) static void find_functions(void)
{
    if (found)
        return;
    static const char names[] = NEXT_FUNCTIONS(NAME);
    lookup_next_functions(names, sizeof names - 1, functions.addresses);
    old_libc_fill_gaps(&functions.by_name);
    found = true;
}

const struct next_functions *next_functions(void)
{
    if (!found)
        find_functions();
    return &functions.by_name;
}
