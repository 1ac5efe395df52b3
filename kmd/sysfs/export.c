/* The whole tree as real files, for programs that the library cannot reach. */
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

struct disk {
    struct writer writer;
    int root;
    int error; /* the first */
};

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

/* Returns 0 or an errno. */
static int write_tree(const struct machine *machine, int root)
{
    struct disk disk = {.writer.put = write_entry, .root = root};
    put_machine(&disk.writer, machine);
    return disk.error;
}

static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(fd, entry->d_name);
    }
    if (directory)
        closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static bool is_empty(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
    }
    return true;
}

bool sysfs_tree_export(const struct machine *machine, const char *directory,
                       struct profile_error *error)
{
    DIR *root = mkdir(directory, 0755) == 0 || errno == EEXIST ? opendir(directory) : NULL;
    if (!root)
        return PROFILE_FAIL(error, "cannot export to %s: %s", directory, strerror(errno));
    int cause = is_empty(root) ? write_tree(machine, dirfd(root)) : ENOTEMPTY;
    if (cause && cause != ENOTEMPTY) {
        remove_tree(dirfd(root), "sys");
        remove_tree(dirfd(root), "dev");
        remove_tree(dirfd(root), "proc");
    }
    closedir(root);
    return !cause || PROFILE_FAIL(error, "cannot export to %s: %s", directory, strerror(cause));
}
