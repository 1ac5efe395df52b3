/*
 * fts over emulated directories. libc's own cannot be made to use the wrappers. This one works as
 * with FTS_NOCHDIR, and libc's fts_set serves it too.
 */
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"

#include <stddef.h>
#include <string.h>

#define FTS_EMULATED 0x40000000 /* in fts_options, above the bits that libc uses */

typedef int entry_order(const FTSENT **left, const FTSENT **right);

/* The entry comes last, as its name and then its path run on past its end. */
struct node {
    struct stat status;
    FTSENT entry;
};

struct hierarchy {
    FTS fts;
    entry_order *order;
    FTSENT root_parent;
};

static FTSENT *new_entry(FTSENT *parent, const char *name)
{
    bool is_root = parent->fts_level == FTS_ROOTPARENTLEVEL;
    size_t name_length = strlen(name);
    size_t path_size = parent->fts_pathlen + name_length + 2;
    struct node *node = calloc(1, sizeof *node + name_length + path_size);
    if (!node)
        return NULL;

    FTSENT *entry = &node->entry;
    char *text = (char *)node + offsetof(struct node, entry.fts_name);
    entry->fts_path = entry->fts_accpath = stpcpy(text, name) + 1;
    bool needs_slash = !is_root && parent->fts_path[parent->fts_pathlen - 1] != '/';
    entry->fts_pathlen = snprintf(entry->fts_path, path_size, "%s%s%s",
                                  is_root ? "" : parent->fts_path, needs_slash ? "/" : "", name);
    entry->fts_namelen = name_length;
    entry->fts_parent = parent;
    entry->fts_level = (short)(parent->fts_level + 1);
    entry->fts_instr = FTS_NOINSTR;
    entry->fts_statp = &node->status;
    return entry;
}

/* Returns the next sibling. */
static FTSENT *free_entry(FTSENT *entry)
{
    FTSENT *sibling = entry->fts_link;
    free(entry->fts_statp);
    return sibling;
}

static void free_entries(FTSENT *entry)
{
    while (entry)
        entry = free_entry(entry);
}

static bool is_dot(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static int classify(const FTS *fts, FTSENT *entry, bool follow)
{
    struct stat *status = entry->fts_statp;
    follow |= fts->fts_options & FTS_LOGICAL;
    if (fstatat(AT_FDCWD, entry->fts_path, status, follow ? 0 : AT_SYMLINK_NOFOLLOW) < 0) {
        if (follow && lstat(entry->fts_path, status) == 0)
            return FTS_SLNONE;
        entry->fts_errno = errno;
        return FTS_NS;
    }
    if (!S_ISDIR(status->st_mode))
        return S_ISLNK(status->st_mode) ? FTS_SL : S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT;

    entry->fts_dev = status->st_dev;
    entry->fts_ino = status->st_ino;
    entry->fts_nlink = status->st_nlink;
    if (entry->fts_level > FTS_ROOTLEVEL && is_dot(entry->fts_name))
        return FTS_DOT;
    for (FTSENT *up = entry->fts_parent; up->fts_level >= FTS_ROOTLEVEL; up = up->fts_parent) {
        if (up->fts_dev == entry->fts_dev && up->fts_ino == entry->fts_ino) {
            entry->fts_cycle = up;
            return FTS_DC;
        }
    }
    return FTS_D;
}

/* Adds to fts_child, in the caller's order. */
static bool add_child(FTS *fts, FTSENT *parent, const char *name, bool follow)
{
    FTSENT *entry = new_entry(parent, name);
    if (!entry)
        return false;
    entry->fts_info = classify(fts, entry, follow);

    entry_order *order = ((struct hierarchy *)fts)->order;
    FTSENT **link = &fts->fts_child;
    while (*link && (!order || order((const FTSENT **)link, (const FTSENT **)&entry) <= 0))
        link = &(*link)->fts_link;
    entry->fts_link = *link;
    *link = entry;
    return true;
}

static void drop_children(FTS *fts)
{
    free_entries(fts->fts_child);
    fts->fts_child = NULL;
}

/* Lists the current directory into fts_child. Returns 0 or an errno. */
static int read_children(FTS *fts)
{
    drop_children(fts);
    DIR *stream = opendir(fts->fts_cur->fts_path);
    if (!stream)
        return errno;
    for (const struct dirent *item; errno = 0, (item = readdir(stream));) {
        bool is_wanted = (fts->fts_options & FTS_SEEDOT) || !is_dot(item->d_name);
        if (is_wanted && !add_child(fts, fts->fts_cur, item->d_name, false))
            break;
    }
    int error = errno;
    closedir(stream);
    if (error)
        drop_children(fts);
    return error;
}

static int close_hierarchy(FTS *fts)
{
    drop_children(fts);
    for (FTSENT *entry = fts->fts_cur; entry && entry->fts_level >= FTS_ROOTLEVEL;) {
        FTSENT *parent = entry->fts_parent;
        free_entries(entry);
        entry = parent;
    }
    free(fts);
    return 0;
}

static FTS *open_hierarchy(char *const *roots, int options, entry_order *order)
{
    if (options & ~FTS_OPTIONMASK) {
        errno = EINVAL;
        return NULL;
    }
    struct hierarchy *hierarchy = calloc(1, sizeof *hierarchy);
    if (!hierarchy)
        return NULL;
    hierarchy->order = order;
    hierarchy->root_parent.fts_level = FTS_ROOTPARENTLEVEL;
    FTS *fts = &hierarchy->fts;
    fts->fts_options = options | FTS_NOCHDIR | FTS_EMULATED;
    fts->fts_cur = &hierarchy->root_parent;
    for (; *roots; roots++) {
        if (!add_child(fts, fts->fts_cur, *roots, options & FTS_COMFOLLOW)) {
            close_hierarchy(fts);
            return NULL;
        }
    }
    return fts;
}

/* Moves to entry or the first later sibling that is not skipped, else back up to parent. */
static FTSENT *advance(FTS *fts, FTSENT *entry, FTSENT *parent)
{
    while (entry && entry->fts_instr == FTS_SKIP)
        entry = free_entry(entry);
    if (!entry) {
        parent->fts_info = FTS_DP;
        errno = 0;
        return fts->fts_cur = parent->fts_level == FTS_ROOTPARENTLEVEL ? NULL : parent;
    }
    if (entry->fts_instr == FTS_FOLLOW)
        entry->fts_info = classify(fts, entry, true);
    entry->fts_instr = FTS_NOINSTR;
    if (entry->fts_level == FTS_ROOTLEVEL) {
        /* A root's name is its whole path until it is visited. */
        const char *slash = strrchr(entry->fts_path, '/');
        const char *name = slash ? slash + 1 : entry->fts_path;
        entry->fts_namelen = strlen(name);
        memcpy(entry->fts_path - entry->fts_pathlen - 1, name, entry->fts_namelen + 1);
        fts->fts_dev = entry->fts_dev;
    }
    return fts->fts_cur = entry;
}

static FTSENT *descend(FTS *fts)
{
    FTSENT *directory = fts->fts_cur;
    if (!fts->fts_child && (directory->fts_errno = read_children(fts))) {
        directory->fts_info = FTS_DNR;
        return directory;
    }
    FTSENT *first = fts->fts_child;
    fts->fts_child = NULL;
    return advance(fts, first, directory);
}

static FTSENT *read_hierarchy(FTS *fts)
{
    FTSENT *entry = fts->fts_cur;
    if (!entry)
        return NULL;
    if (entry->fts_level == FTS_ROOTPARENTLEVEL)
        return descend(fts);

    int instruction = entry->fts_instr;
    entry->fts_instr = FTS_NOINSTR;
    bool is_link = entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE;
    if (instruction == FTS_AGAIN || (instruction == FTS_FOLLOW && is_link)) {
        entry->fts_info = classify(fts, entry, instruction == FTS_FOLLOW);
        return entry;
    }
    FTSENT *parent = entry->fts_parent;
    if (entry->fts_info != FTS_D)
        return advance(fts, free_entry(entry), parent);
    bool is_other_mount = (fts->fts_options & FTS_XDEV) && entry->fts_dev != fts->fts_dev;
    if (instruction != FTS_SKIP && !is_other_mount)
        return descend(fts);
    drop_children(fts);
    return advance(fts, NULL, entry);
}

static FTSENT *list_children(FTS *fts)
{
    errno = fts->fts_cur && fts->fts_cur->fts_info == FTS_D ? read_children(fts) : 0;
    return fts->fts_child;
}

static bool any_is_emulated(char *const *roots)
{
    while (*roots && !hierarchy_is_emulated(*roots))
        roots++;
    return *roots;
}

#define IS_EMULATED(fts) ((fts)->fts_options & FTS_EMULATED)

#define WRAP_FTS(suffix)                                                                           \
    EXPORT FTS##suffix *fts##suffix##_open(                                                        \
        char *const *roots, int options,                                                           \
        int (*order)(const FTSENT##suffix **, const FTSENT##suffix **))                            \
    {                                                                                              \
        return any_is_emulated(roots)                                                              \
                   ? (FTS##suffix *)open_hierarchy(roots, options, (entry_order *)order)           \
                   : NEXT(fts##suffix##_open)(roots, options, order);                              \
    }                                                                                              \
    EXPORT FTSENT##suffix *fts##suffix##_read(FTS##suffix *fts)                                    \
    {                                                                                              \
        return IS_EMULATED(fts) ? (FTSENT##suffix *)read_hierarchy((FTS *)fts)                     \
                                : NEXT(fts##suffix##_read)(fts);                                   \
    }                                                                                              \
    EXPORT FTSENT##suffix *fts##suffix##_children(FTS##suffix *fts, int options)                   \
    {                                                                                              \
        return IS_EMULATED(fts) ? (FTSENT##suffix *)list_children((FTS *)fts)                      \
                                : NEXT(fts##suffix##_children)(fts, options);                      \
    }                                                                                              \
    EXPORT int fts##suffix##_close(FTS##suffix *fts)                                               \
    {                                                                                              \
        return IS_EMULATED(fts) ? close_hierarchy((FTS *)fts) : NEXT(fts##suffix##_close)(fts);    \
    }

WRAP_FTS()
WRAP_FTS(64)
