#include "kmd/observe/report/shared_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kmd/base/files.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"

/* The file gets its room first, so that a full disk leaves it whole. */
static bool rewrite(int fd, char *old, size_t old_size, const struct shared_format *format,
                    void *context)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    bool is_merged = format->merge(out, old, context);
    bool is_written = fclose(out) == 0 && is_merged;
    size_t kept = min_u64(old_size, size);
    is_written = is_written && lseek(fd, (off_t)kept, SEEK_SET) >= 0 &&
                 write_within_limit(fd, text + kept, size - kept) == (ssize_t)(size - kept) &&
                 pwrite(fd, text, kept, 0) == (ssize_t)kept;
    free(text);
    return ftruncate(fd, (off_t)(is_written ? size : old_size)) == 0 && is_written;
}

static bool update_open_file(int fd, const char *path, const struct shared_format *format,
                             void *context, struct refusal *refusal)
{
    struct stat status;
    if (flock(fd, LOCK_EX) != 0 || fstat(fd, &status) != 0)
        return refuse_with(refusal, "cannot lock %.300s: %m", path);
    size_t size = (size_t)status.st_size;
    if (!S_ISREG(status.st_mode) || size > format->size_limit)
        return refuse_with(refusal, "%.300s: expected a regular file of at most %lu MiB", path,
                           format->size_limit / MIB);
    char *old = calloc(size + 1, 1);
    bool is_read = old && pread(fd, old, size, 0) == (ssize_t)size;
    bool is_ours = !size || (is_read && strncmp(old, format->start, strlen(format->start)) == 0);
    bool is_updated = is_read && is_ours && rewrite(fd, old, size, format, context);
    free(old);
    if (is_read && !is_ours)
        return refuse_with(refusal, "%.300s holds something other than libkmd's %s", path,
                           format->name);
    return is_updated || refuse_with(refusal, "cannot write %.300s: %m", path);
}

bool shared_file_update(const char *path, const struct shared_format *format, void *context,
                        struct refusal *refusal)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return refuse_with(refusal, "cannot write %.300s: %m", path);
    bool is_updated = update_open_file(fd, path, format, context, refusal);
    /* A child that was forked meanwhile has the descriptor too, so closing would not unlock. */
    flock(fd, LOCK_UN);
    close(fd);
    return is_updated;
}

char *claim_shared_file(const char *variable, const char *path,
                        bool (*prepare)(const char *path, struct refusal *refusal))
{
    struct refusal refusal;
    if (!prepare(path, &refusal)) {
        log_error("%s: %s", variable, refusal.text);
        return NULL;
    }
    char *whole = realpath(path, NULL);
    if (!whole)
        log_error("%s: cannot find %.300s: %m", variable, path);
    return whole;
}
