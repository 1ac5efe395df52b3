/*
 * libuv calls statx by its number, so Julia and Node do too, and AMDGPU.jl looks for /dev/kfd that
 * way. All other numbers go straight on: their callers mean to get around the wrappers.
 */
#include "kmd/preload/next.h"

#include <sys/syscall.h>

typedef long raw_call(long number, long a, long b, long c, long d, long e, long f);

/* With fixed parameters it can end in a jump, which vfork and sigreturn need. */
EXPORT raw_call wrap_syscall __asm__("syscall");

/* Another library's statx, which ours calls, may come back here. The compiler assumes not. */
static _Thread_local volatile bool is_in_statx __attribute__((tls_model("initial-exec")));

SLOW_PATH static long call_statx(long dirfd, long path, long flags, long mask, long status)
{
    is_in_statx = true;
    int result = statx((int)dirfd, (const char *)path, (int)flags, mask, (struct statx *)status);
    is_in_statx = false;
    return result;
}

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_statx && !is_in_statx)
        return call_statx(a, b, c, d, e);
    return ((raw_call *)NEXT(syscall))(number, a, b, c, d, e, f);
}
