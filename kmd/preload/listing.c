#include "kmd/preload/listing.h"

#include "kmd/preload/emulation.h"
#include "kmd/preload/file_status.h"
#include "kmd/preload/next.h"
#include "kmd/preload/open_file.h"
#include "kmd/preload/registry.h"

static struct registry listings;

struct listing *listing_of(DIR *stream)
{
    return registry_find(&listings, stream);
}

static bool contains(const struct listing *listing, const char *name)
{
    /* From the end, as the tree repeats a name soon if at all. */
    for (size_t i = listing->count; i > 0; i--) {
        if (strcmp(listing->entries[i - 1].d_name, name) == 0)
            return true;
    }
    return false;
}

static void append(struct listing *listing, const char *name, ino_t inode, unsigned char type)
{
    struct dirent *entries = reallocarray(listing->entries, listing->count + 1, sizeof *entries);
    if (!entries) {
        listing->error = ENOMEM;
        return;
    }
    listing->entries = entries;
    struct dirent *entry = &entries[listing->count++];
    *entry = (struct dirent){inode, (off_t)listing->count, sizeof *entry, type, ""};
    memcpy(entry->d_name, name, strlen(name));
}

static void add_host_entries(struct listing *listing)
{
    DIR *source = NEXT(opendir)(listing->path);
    if (!source) {
        listing->error = errno;
        return;
    }
    for (const struct dirent *entry; (entry = NEXT(readdir)(source));) {
        char child[PATH_MAX];
        snprintf(child, sizeof child, "%s/%s", listing->path, entry->d_name);
        bool is_dot = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
        enum path_owner owner = is_dot ? PATH_HOST : emulated_path_owner(child);
        if (owner == PATH_HOST || owner == PATH_MERGED)
            append(listing, entry->d_name, entry->d_ino, entry->d_type);
    }
    NEXT(closedir)(source);
}

static void add_tree_entry(const char *name, enum entry_type type, void *context)
{
    static const unsigned char types[] = {[ENTRY_DIRECTORY] = DT_DIR,
                                          [ENTRY_FILE] = DT_REG,
                                          [ENTRY_DEVICE] = DT_CHR,
                                          [ENTRY_LINK] = DT_LNK};
    struct listing *listing = context;
    char child[SYSFS_PATH_MAX];
    snprintf(child, sizeof child, "%s/%s", listing->path, name);
    if (!contains(listing, name))
        append(listing, name, tree_inode(child), types[type]);
}

static void add_dots(struct listing *listing)
{
    char parent[SYSFS_PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(listing->path, '/') - listing->path),
             listing->path);
    append(listing, ".", tree_inode(listing->path), DT_DIR);
    append(listing, "..", tree_inode(parent), DT_DIR);
}

void listing_rewind(struct listing *listing)
{
    int saved_errno = errno;
    listing->count = listing->position = 0;
    listing->error = 0;
    if (listing->is_merged)
        add_host_entries(listing);
    else
        add_dots(listing);
    if (emulated_machine())
        sysfs_tree_list(emulated_tree(), listing->path, add_tree_entry, listing);
    errno = saved_errno;
}

static DIR *create_stream(int fd, const struct route *route)
{
    if (!route->is_merged && !route_is_tree_directory(route))
        return NEXT(fdopendir)(fd);
    size_t path_size = strlen(route->path) + 1;
    struct listing *listing = calloc(1, sizeof *listing + path_size);
    if (!listing || !registry_add(&listings, listing, listing)) {
        free(listing);
        return NULL;
    }
    *listing = (struct listing){.fd = fd, .is_merged = route->is_merged};
    memcpy(listing->path, route->path, path_size);
    listing_rewind(listing);
    return (DIR *)listing;
}

DIR *listing_open(int dirfd, const char *path)
{
    struct route route;
    route_path(&route, dirfd, path, true);
    int fd = open_route(&route, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    DIR *stream = fd < 0 ? NULL : create_stream(fd, &route);
    if (fd >= 0 && !stream)
        NEXT(close)(fd);
    return stream;
}

DIR *listing_adopt(int fd)
{
    struct route route;
    route_descriptor(&route, fd);
    return create_stream(fd, &route);
}

int listing_free(struct listing *listing)
{
    int fd = listing->fd;
    registry_take(&listings, listing);
    free(listing->entries);
    free(listing);
    return fd;
}
