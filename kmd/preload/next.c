#include "kmd/preload/next.h"

#include <dlfcn.h>

static struct next_functions functions;
static atomic_bool found;

/* All at once and early: dlsym takes the loader's lock, which a wrapper must never wait for. */
__attribute__((constructor)) static void find_functions(void)
{
    if (found)
        return;
    int saved_errno = errno;
#define FIND(name) functions.name = dlsym(RTLD_NEXT, #name);
    NEXT_FUNCTIONS(FIND)
    /* The older glob ignores gl_lstat, and before glibc 2.36 dlsym picks that one. */
    functions.glob = dlvsym(RTLD_NEXT, "glob", "GLIBC_2.27");
    functions.glob64 = dlvsym(RTLD_NEXT, "glob64", "GLIBC_2.27");
    found = true;
    errno = saved_errno;
}

const struct next_functions *next_functions(void)
{
    if (!found)
        find_functions();
    return &functions;
}
