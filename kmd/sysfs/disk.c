#include "kmd/sysfs/disk.h"

#include "kmd/base/util.h"
#include "kmd/sysfs/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Directories are writable so that the owner can remove the tree. */
#define DIRECTORY_MODE 0755

struct hasher {
    struct writer writer;
    uint64_t hash;
};

struct disk {
    struct writer writer;
    int root;
    int error; /* the first */
};

/* Every process hashes the whole tree, so this takes eight bytes a step. */
static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    hash += size;
    for (size_t at = 0; at <= size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, min_u64(size - at, sizeof word));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

static void hash_entry(struct writer *writer, const struct entry *entry)
{
    struct hasher *hasher = CONTAINER_OF(writer, struct hasher, writer);
    hasher->hash = mix(hasher->hash + entry->type, entry->path, strlen(entry->path));
    hasher->hash = mix(hasher->hash, entry->data, entry->size);
}

uint64_t tree_hash(const struct machine *machine)
{
    struct hasher hasher = {.writer.put = hash_entry};
    put_machine(&hasher.writer, machine);
    return hasher.hash;
}

static int create_file(int root, const struct entry *entry)
{
    mode_t mode = entry->type == ENTRY_DEVICE ? 0660 : 0444;
    int fd = openat(root, entry->path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return errno;
    ssize_t written = write(fd, entry->data, entry->size);
    int error = written < 0 ? errno : (size_t)written < entry->size ? ENOSPC : 0;
    fchmod(fd, mode); /* whatever the umask */
    return close(fd) == 0 || error ? error : errno;
}

static int create(int root, const struct entry *entry)
{
    const char *relative = entry->path + 1;
    if (entry->type == ENTRY_LINK)
        return symlinkat(entry->data, root, relative) == 0 ? 0 : errno;
    if (entry->type != ENTRY_DIRECTORY)
        return create_file(root, entry);
    if (mkdirat(root, relative, DIRECTORY_MODE) != 0)
        return errno == EEXIST ? 0 : errno;
    return fchmodat(root, relative, DIRECTORY_MODE, 0) == 0 ? 0 : errno;
}

static int create_with_parents(int root, const struct entry *entry)
{
    int error = create(root, entry);
    int length = (int)(strrchr(entry->path, '/') - entry->path);
    if (error != ENOENT || length == 0)
        return error;
    struct path parent = path_of("%.*s", length, entry->path);
    error = create_with_parents(root, &(struct entry){ENTRY_DIRECTORY, parent.text, "", 0});
    return error ? error : create(root, entry);
}

static void write_entry(struct writer *writer, const struct entry *entry)
{
    struct disk *disk = CONTAINER_OF(writer, struct disk, writer);
    if (!disk->error)
        disk->error = create_with_parents(disk->root, entry);
}

int tree_write(const struct machine *machine, int root)
{
    struct disk disk = {.writer.put = write_entry, .root = root};
    put_machine(&disk.writer, machine);
    return disk.error;
}

static void check_entry(struct writer *writer, const struct entry *entry)
{
    struct disk *disk = CONTAINER_OF(writer, struct disk, writer);
    struct stat status;
    if (fstatat(disk->root, entry->path + 1, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (entry->type == ENTRY_FILE && (size_t)status.st_size != entry->size))
        disk->error = ENOENT;
}

bool tree_is_complete(const struct machine *machine, int root)
{
    struct disk disk = {.writer.put = check_entry, .root = root};
    put_machine(&disk.writer, machine);
    return !disk.error;
}

void tree_remove(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            tree_remove(fd, entry->d_name);
    }
    if (directory)
        closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}
