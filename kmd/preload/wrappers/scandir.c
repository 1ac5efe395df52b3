/* scandir and glob, which list directories inside libc where no wrapper sees it. */
#include "kmd/preload/listing.h"
#include "kmd/preload/next.h"
#include "kmd/preload/watch.h"

typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const struct dirent **left, const struct dirent **right);

static int compare_entries(const void *left, const void *right, void *order)
{
    return (*(entry_order **)order)((const struct dirent **)left, (const struct dirent **)right);
}

static bool append_copy(struct dirent ***list, int *count, const struct dirent *entry)
{
    struct dirent **longer = reallocarray(*list, *count + 1, sizeof(struct dirent *));
    if (!longer)
        return false;
    *list = longer;
    struct dirent *copy = calloc(1, sizeof *copy);
    if (copy)
        longer[(*count)++] = memcpy(copy, entry, directory_entry_size(entry));
    return copy;
}

static int scan(int dirfd, const char *path, struct dirent ***result, entry_filter *filter,
                entry_order *order)
{
    int saved_errno = errno;
    DIR *stream = listing_open(dirfd, path);
    if (!stream)
        return -1;

    struct dirent **list = NULL;
    int count = 0;
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
        if ((!filter || filter(entry)) && !append_copy(&list, &count, entry))
            break;
    }
    int error = errno;
    closedir(stream);
    if (error) {
        while (count > 0)
            free(list[--count]);
        free(list);
        return fail_with(error);
    }
    if (order && list)
        qsort_r(list, count, sizeof(struct dirent *), compare_entries, &order);
    *result = list;
    errno = saved_errno;
    return count;
}

#define SCAN(dirfd)                                                                                \
    scan(dirfd, path, (struct dirent ***)list, (entry_filter *)filter, (entry_order *)order)

#define WRAP_SCANDIR(suffix, entry)                                                                \
    EXPORT int scandir##suffix(const char *path, entry ***list, int (*filter)(const entry *),      \
                               int (*order)(const entry **, const entry **))                       \
    {                                                                                              \
        return change_needs_route(AT_FDCWD, path)                                                  \
                   ? SCAN(AT_FDCWD)                                                                \
                   : NEXT(scandir##suffix)(path, list, filter, order);                             \
    }                                                                                              \
    EXPORT int scandirat##suffix(int dirfd, const char *path, entry ***list,                       \
                                 int (*filter)(const entry *),                                     \
                                 int (*order)(const entry **, const entry **))                     \
    {                                                                                              \
        return change_needs_route(dirfd, path)                                                     \
                   ? SCAN(dirfd)                                                                   \
                   : NEXT(scandirat##suffix)(dirfd, path, list, filter, order);                    \
    }

WRAP_SCANDIR(, struct dirent)
WRAP_SCANDIR(64, struct dirent64)

static void *open_for_glob(const char *path)
{
    return opendir(path);
}

static void close_for_glob(void *stream)
{
    closedir(stream);
}

/* Any wildcard may match a file of ours, so libc's glob always works through the wrappers. */
#define WRAP_GLOB(suffix)                                                                          \
    static struct dirent##suffix *read_for_glob##suffix(void *stream)                              \
    {                                                                                              \
        return readdir##suffix(stream);                                                            \
    }                                                                                              \
    EXPORT int glob##suffix(const char *pattern, int flags, int (*on_error)(const char *, int),    \
                            glob##suffix##_t *matches)                                             \
    {                                                                                              \
        if ((flags & GLOB_ALTDIRFUNC) || !matches)                                                 \
            return NEXT(glob##suffix)(pattern, flags, on_error, matches);                          \
        matches->gl_opendir = open_for_glob;                                                       \
        matches->gl_readdir = read_for_glob##suffix;                                               \
        matches->gl_closedir = close_for_glob;                                                     \
        matches->gl_stat = stat##suffix;                                                           \
        matches->gl_lstat = lstat##suffix;                                                         \
        int result = NEXT(glob##suffix)(pattern, flags | GLOB_ALTDIRFUNC, on_error, matches);      \
        matches->gl_flags &= ~GLOB_ALTDIRFUNC;                                                     \
        return result;                                                                             \
    }

WRAP_GLOB()
WRAP_GLOB(64)
