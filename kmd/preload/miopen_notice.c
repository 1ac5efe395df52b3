#include "kmd/preload/miopen_notice.h"

#include "kmd/base/log.h"
#include "kmd/gpu/system.h"
#include "kmd/observe/report/process_end.h"
#include "kmd/preload/host.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define LOG_SUFFIX "-wal"

/* The first database that SQLite has opened with a write-ahead log. */
static struct {
    atomic_flag is_taken;
    char path[PATH_MAX];
    struct timespec changed; /* at that time */
} logged = {.is_taken = ATOMIC_FLAG_INIT};

static bool has_meaningless_timings(const struct settings *settings)
{
    return !settings->modelled_clock || settings->kernels == KERNELS_SKIP;
}

static void announce(const char *path, size_t length)
{
    log_error_once(
        "MIOpen writes to %.*s, and will choose kernels on the real card by timings "
        "that mean nothing; %s, or point MIOPEN_USER_DB_PATH at a directory to throw away",
        (int)length, path,
        gpu_system_current()->settings.kernels == KERNELS_SKIP
            ? "use KMD_CLOCK=model with KMD_KERNELS=sample for an estimate"
            : "set KMD_CLOCK=model for an estimate");
}

static struct stat status_of(const char *database, const char *suffix)
{
    char path[PATH_MAX + sizeof LOG_SUFFIX];
    snprintf(path, sizeof path, "%s%s", database, suffix);
    struct stat status;
    return host_lstat(path, &status) == 0 ? status : (struct stat){0};
}

/* Closing the database moves the log into it. */
static void announce_if_logged(void)
{
    struct timespec changed = status_of(logged.path, "").st_mtim;
    if (status_of(logged.path, LOG_SUFFIX).st_size || changed.tv_sec != logged.changed.tv_sec ||
        changed.tv_nsec != logged.changed.tv_nsec)
        announce(logged.path, strlen(logged.path));
}

/* SQLite opens the log to read as well, so only the files can tell, later, whether it wrote. */
static void watch_log(const char *path, size_t length)
{
    if (atomic_flag_test_and_set(&logged.is_taken))
        return;
    snprintf(logged.path, sizeof logged.path, "%.*s", (int)length, path);
    logged.changed = status_of(logged.path, "").st_mtim;
    at_process_end(announce_if_logged);
}

/* What follows the extension, or NULL. */
static const char *after(const char *name, const char *extension)
{
    const char *found = strstr(name, extension);
    return found ? found + strlen(extension) : NULL;
}

/* A record is appended, or replaced through a file that ends in .temp. Readers write a .lock. */
static bool holds_records(const char *suffix)
{
    const char *last = strrchr(suffix, '.');
    return !*suffix || (last && strcmp(last, ".temp") == 0);
}

void notice_miopen_database(const char *path)
{
    const char *name = basename(path), *sqlite = after(name, ".udb");
    const char *text = after(name, sqlite ? ".udb.txt" : ".ufdb.txt");
    /* A process with no GPU measures nothing: it may be cp, or an editor. */
    const struct gpu_system *system = text || sqlite ? gpu_system_current() : NULL;
    if (!system || !has_meaningless_timings(&system->settings))
        return;
    int saved_errno = errno;
    if (text && holds_records(text))
        announce(path, (size_t)(text - path));
    else if (sqlite && strcmp(sqlite, "-journal") == 0)
        announce(path, (size_t)(sqlite - path));
    else if (sqlite && strcmp(sqlite, LOG_SUFFIX) == 0)
        watch_log(path, (size_t)(sqlite - path));
    errno = saved_errno;
}
