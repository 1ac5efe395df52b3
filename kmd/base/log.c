#include "kmd/base/log.h"

#include "kmd/base/files.h"
#include "kmd/base/fork.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_once_t trace_once = PTHREAD_ONCE_INIT;
static atomic_bool tracing;
static char *trace_path; /* NULL for stderr */

/* One write of at most PIPE_BUF bytes, so that lines of parallel jobs do not interleave. */
static bool write_line(int fd, const char *prefix, const char *format, va_list arguments)
{
    char line[PIPE_BUF];
    int start = snprintf(line, sizeof line, "%s", prefix);
    vsnprintf(line + start, sizeof line - start, format, arguments);

    size_t length = strlen(line);
    /* Paths and kernel names come from users and must not forge a second line. */
    for (size_t i = 0; i < length; i++) {
        if (iscntrl((unsigned char)line[i]))
            line[i] = '?';
    }
    line[length++] = '\n';
    return write_within_limit(fd, line, length) >= 0;
}

void log_error(const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    write_line(STDERR_FILENO, "libkmd: ", format, arguments);
    va_end(arguments);
    errno = saved_errno;
}

static int open_trace(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

static void configure_trace(void)
{
    const char *setting = secure_getenv("KMD_TRACE");
    if (!setting || !*setting || strcmp(setting, "0") == 0)
        return;
    if (strcmp(setting, "1") != 0) {
        int fd = open_trace(setting);
        if (fd < 0) {
            log_error("KMD_TRACE: cannot write to %s: %s", setting, strerror(errno));
            return;
        }
        close(fd);
        /* The program may change directory later. A pipe has no real path. */
        trace_path = setting[0] == '/' ? strdup(setting) : realpath(setting, NULL);
    }
    tracing = true;
}

bool trace_enabled(void)
{
    int saved_errno = errno;
    /* Configuring allocates, so a raw child traces only if its parent already did. */
    if (!is_raw_child())
        pthread_once(&trace_once, configure_trace);
    errno = saved_errno;
    return tracing;
}

void trace(const char *format, ...)
{
    if (!trace_enabled())
        return;
    int saved_errno = errno;
    /* Opened for each line: the program could close a kept descriptor and reuse its number. */
    int fd = trace_path ? open_trace(trace_path) : STDERR_FILENO;
    char prefix[32];
    snprintf(prefix, sizeof prefix, "kmd[%d] ", getpid());

    va_list arguments;
    va_start(arguments, format);
    if (!write_line(fd, prefix, format, arguments) && errno == EFBIG)
        log_error_once("KMD_TRACE: the trace ends here, at the limit on file size (ulimit -f)");
    va_end(arguments);
    if (trace_path && fd >= 0)
        close(fd);
    errno = saved_errno;
}
