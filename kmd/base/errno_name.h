/* strerrorname_np, which glibc has only from 2.32. */
#pragma once

/* Such as "EINVAL", or NULL if no error has that number. */
const char *errno_name(int error);
