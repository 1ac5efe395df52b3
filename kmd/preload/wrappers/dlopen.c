/*
 * glibc's dlopen looks at its return address, for the caller's RUNPATH, $ORIGIN and namespace. So
 * this must end in a jump, not a call, and the build optimises this file for that in every mode.
 */
#include "kmd/preload/next.h"
#include "kmd/preload/redirect.h"

EXPORT void *dlopen(const char *file, int mode)
{
    __typeof__(dlopen) *next = NEXT(dlopen);
    redirect_libc_symbols(file, mode);
    return next(file, mode);
}
