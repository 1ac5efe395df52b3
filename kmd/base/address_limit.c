#include "kmd/base/address_limit.h"

#include "kmd/base/log.h"
#include "kmd/base/util.h"

#include <errno.h>
#include <sys/resource.h>

bool blame_address_limit(uint64_t size)
{
    struct rlimit limit;
    if (errno != ENOMEM || getrlimit(RLIMIT_AS, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    log_error_once("mmap of %lu KiB failed under a limit on addresses (ulimit -v) of %lu KiB; ROCm "
                   "reserves gigabytes for scratch, and GPU memory counts twice",
                   size / KIB, limit.rlim_cur / KIB);
    return true;
}
