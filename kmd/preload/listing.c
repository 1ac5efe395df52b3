#include "kmd/preload/listing.h"

#include "kmd/preload/emulation.h"
#include "kmd/preload/next.h"
#include "kmd/preload/route.h"

#include <string.h>

/* Only grows, so that it can be searched without a lock. */
static struct listing *_Atomic listings;

struct listing *listing_of(DIR *stream)
{
    struct listing *listing = stream ? listings : NULL;
    while (listing && listing->stream != stream)
        listing = listing->next;
    return listing;
}

static struct listing *claim(DIR *stream)
{
    for (struct listing *listing = listings; listing; listing = listing->next) {
        DIR *unused = NULL;
        if (atomic_compare_exchange_strong(&listing->stream, &unused, stream))
            return listing;
    }
    struct listing *listing = malloc(sizeof *listing);
    if (!listing)
        return NULL;
    *listing = (struct listing){.next = listings, .stream = stream};
    while (!atomic_compare_exchange_weak(&listings, &listing->next, listing))
        continue;
    return listing;
}

void listing_detach(struct listing *listing)
{
    free(listing->entries);
    listing->entries = NULL;
    listing->count = listing->position = 0;
    listing->stream = NULL;
}

static bool contains(const struct listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (strcmp(listing->entries[i].d_name, name) == 0)
            return true;
    }
    return false;
}

static bool append(struct listing *listing, const struct dirent *source, unsigned char type)
{
    struct dirent *entries = reallocarray(listing->entries, listing->count + 1, sizeof *entries);
    if (!entries)
        return false;
    listing->entries = entries;
    struct dirent *entry = &entries[listing->count++];
    *entry = (struct dirent){source->d_ino, (off_t)listing->count, sizeof *entry, type, ""};
    memcpy(entry->d_name, source->d_name, strlen(source->d_name));
    return true;
}

/* Adds what the host, or else the tree, rightly has in the directory at path. */
static bool add_entries(struct listing *listing, const char *path, bool from_tree)
{
    char child[PATH_MAX];
    snprintf(child, sizeof child, "%s%s", from_tree ? emulated_tree_root() : "", path);
    DIR *source = NEXT(opendir)(child);
    if (!source)
        return errno == ENOENT;

    const struct machine *machine = emulated_machine();
    bool succeeded = true;
    for (const struct dirent *entry; succeeded && (entry = NEXT(readdir)(source));) {
        const char *name = entry->d_name;
        snprintf(child, sizeof child, "%s/%s", path, name);
        bool is_dot = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
        if (!is_dot && emulated_path_owner(child) == (from_tree ? PATH_HOST : PATH_TREE))
            continue;
        if (from_tree && contains(listing, name))
            continue;
        struct device_node node;
        bool is_device = from_tree && !is_dot && sysfs_device_node(machine, child, &node);
        succeeded = append(listing, entry, is_device ? DT_CHR : entry->d_type);
    }
    NEXT(closedir)(source);
    return succeeded;
}

void listing_attach(DIR *stream)
{
    struct route route;
    if (!route_descriptor(&route, dirfd(stream)))
        return;
    bool may_hold_devices = strncmp(route.path, "/dev", 4) == 0;
    if (!route.is_merged && !may_hold_devices)
        return;

    int saved_errno = errno;
    struct listing *listing = emulated_tree_root() ? claim(stream) : NULL;
    if (listing) {
        bool is_complete = (!route.is_merged || add_entries(listing, route.path, false)) &&
                           add_entries(listing, route.path, true);
        listing->error = is_complete ? 0 : errno;
    }
    errno = saved_errno;
}

DIR *listing_open(int dirfd, const char *path)
{
    int fd = openat(dirfd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !stream)
        close(fd);
    return stream;
}
