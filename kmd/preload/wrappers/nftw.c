/* ftw and nftw over emulated directories. libc's own cannot be made to use the wrappers. */
#include "kmd/preload/listing.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"

#include <search.h>

typedef int nftw_callback(const char *, const struct stat *, int type, struct FTW *position);
typedef int ftw_callback(const char *, const struct stat *, int type);

struct traversal {
    nftw_callback *callback;
    ftw_callback *old_callback; /* one of the two is set */
    int flags;
    dev_t filesystem;
    void *visited; /* a tsearch set of struct identity, when links are followed */
    char path[PATH_MAX];
};

struct identity {
    dev_t filesystem;
    ino_t inode;
};

static int visit(struct traversal *traversal, int parent, const char *name, struct FTW position);

static int compare_identities(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct identity));
}

/* Returns 1 the first time, 0 afterwards and -1 on failure. */
static int remember(struct traversal *traversal, const struct stat *status)
{
    struct identity *identity = malloc(sizeof *identity);
    if (!identity)
        return -1;
    *identity = (struct identity){status->st_dev, status->st_ino};
    struct identity **found = tsearch(identity, &traversal->visited, compare_identities);
    if (found && *found == identity)
        return 1;
    free(identity);
    return found ? 0 : -1;
}

static int report(struct traversal *traversal, const struct stat *status, int type,
                  struct FTW position)
{
    if (traversal->old_callback)
        return traversal->old_callback(traversal->path, status, type == FTW_SLN ? FTW_NS : type);
    return traversal->callback(traversal->path, status, type, &position);
}

/* A skip that the callback asked for ends at the level that carries it out. */
static int end_skip(const struct traversal *traversal, int result, int skip)
{
    return (traversal->flags & FTW_ACTIONRETVAL) && result == skip ? 0 : result;
}

static int visit_children(struct traversal *traversal, DIR *stream, int level)
{
    size_t length = strlen(traversal->path);
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(stream));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        size_t room = sizeof traversal->path - length;
        if ((size_t)snprintf(traversal->path + length, room, "/%s", name) >= room)
            result = fail_with(ENAMETOOLONG);
        else if ((traversal->flags & FTW_CHDIR) && fchdir(dirfd(stream)) < 0)
            result = -1;
        else
            result = visit(traversal, dirfd(stream), name, (struct FTW){(int)length + 1, level});
    }
    traversal->path[length] = '\0';
    return end_skip(traversal, result, FTW_SKIP_SIBLINGS);
}

static int visit_directory(struct traversal *traversal, int parent, const char *name,
                           const struct stat *status, struct FTW position)
{
    int is_new = traversal->flags & FTW_PHYS ? 1 : remember(traversal, status);
    if (is_new <= 0)
        return is_new;
    DIR *stream = listing_open(parent, name);
    if (!stream)
        return errno == EACCES ? report(traversal, status, FTW_DNR, position) : -1;

    int result = traversal->flags & FTW_DEPTH ? 0 : report(traversal, status, FTW_D, position);
    if (result == 0)
        result = visit_children(traversal, stream, position.level + 1);
    if (result == 0 && (traversal->flags & FTW_CHDIR))
        result = fchdir(dirfd(stream));
    closedir(stream);
    if (result == 0 && (traversal->flags & FTW_DEPTH))
        result = report(traversal, status, FTW_DP, position);
    return result;
}

static int visit(struct traversal *traversal, int parent, const char *name, struct FTW position)
{
    struct stat status = {0};
    int type;
    if (fstatat(parent, name, &status, traversal->flags & FTW_PHYS ? AT_SYMLINK_NOFOLLOW : 0) == 0)
        type = S_ISDIR(status.st_mode) ? FTW_D : S_ISLNK(status.st_mode) ? FTW_SL : FTW_F;
    else if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = FTW_SLN;
    else if (position.level > 0)
        type = FTW_NS;
    else
        return -1;

    if (position.level == 0)
        traversal->filesystem = status.st_dev;
    if ((traversal->flags & FTW_MOUNT) && type != FTW_NS && status.st_dev != traversal->filesystem)
        return 0;
    int result = type == FTW_D ? visit_directory(traversal, parent, name, &status, position)
                               : report(traversal, &status, type, position);
    return end_skip(traversal, result, FTW_SKIP_SUBTREE);
}

/* With FTW_CHDIR even the root is reported from its parent. */
static int visit_from_parent(struct traversal *traversal, const char *root, struct FTW position)
{
    int origin = open(".", O_PATH | O_CLOEXEC);
    if (origin < 0)
        return -1;
    char *parent = strndup(traversal->path, position.base);
    int result = !parent || (position.base > 0 && chdir(parent) < 0)
                     ? -1
                     : visit(traversal, AT_FDCWD, root + position.base, position);
    if (fchdir(origin) < 0)
        result = -1;
    free(parent);
    close(origin);
    return result;
}

SLOW_PATH static int traverse(const char *root, nftw_callback *callback, ftw_callback *old_callback,
                              int flags)
{
    struct traversal traversal = {callback, old_callback, flags, 0, NULL, ""};
    size_t length = strlen(root);
    while (length > 1 && root[length - 1] == '/')
        length--;
    memcpy(traversal.path, root, length);
    const char *slash = strrchr(traversal.path, '/');
    struct FTW position = {slash ? (int)(slash - traversal.path) + 1 : 0, 0};

    int result = flags & FTW_CHDIR ? visit_from_parent(&traversal, root, position)
                                   : visit(&traversal, AT_FDCWD, root, position);
    tdestroy(traversal.visited, free);
    return end_skip(&traversal, result, FTW_SKIP_SIBLINGS);
}

#define WRAP_FTW(suffix)                                                                           \
    EXPORT int ftw##suffix(const char *root, __ftw##suffix##_func_t callback, int descriptors)     \
    {                                                                                              \
        return hierarchy_is_emulated(root) ? traverse(root, NULL, (ftw_callback *)callback, 0)     \
                                           : NEXT(ftw##suffix)(root, callback, descriptors);       \
    }                                                                                              \
    EXPORT int nftw##suffix(const char *root, __nftw##suffix##_func_t callback, int descriptors,   \
                            int flags)                                                             \
    {                                                                                              \
        return hierarchy_is_emulated(root)                                                         \
                   ? traverse(root, (nftw_callback *)callback, NULL, flags)                        \
                   : NEXT(nftw##suffix)(root, callback, descriptors, flags);                       \
    }

WRAP_FTW()
WRAP_FTW(64)
