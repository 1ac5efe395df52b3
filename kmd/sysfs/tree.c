/* Lookups and listings: two writers that each want only what is at one path. */
#include "kmd/sysfs/tree.h"

#include "kmd/base/util.h"
#include "kmd/sysfs/files.h"
#include "kmd/sysfs/paths.h"

#include <string.h>

struct finder {
    struct writer writer;
    struct tree_file *file;
};

struct lister {
    struct writer writer;
    entry_visitor *visit;
    void *context;
};

static void take_if_wanted(struct writer *writer, const struct entry *entry)
{
    struct tree_file *file = CONTAINER_OF(writer, struct finder, writer)->file;
    const char *rest = path_within(entry->path, writer->scope);
    if (!rest)
        return;
    /* An entry further down proves the directory. */
    file->type = *rest ? ENTRY_DIRECTORY : entry->type;
    file->size = *rest ? 0 : entry->size;
    memcpy(file->data, entry->data, file->size);
    writer->is_done = true;
}

bool sysfs_tree_find(struct tree tree, const char *path, struct tree_file *file)
{
    struct finder finder = {{.put = take_if_wanted, .readings = tree.readings, .scope = path},
                            file};
    put_machine(&finder.writer, tree.machine);
    return finder.writer.is_done;
}

static void visit_if_child(struct writer *writer, const struct entry *entry)
{
    struct lister *lister = CONTAINER_OF(writer, struct lister, writer);
    const char *rest = path_within(entry->path, writer->scope);
    if (!rest || !*rest)
        return;
    int length = (int)strcspn(rest, "/");
    lister->visit(path_of("%.*s", length, rest).text, rest[length] ? ENTRY_DIRECTORY : entry->type,
                  lister->context);
}

void sysfs_tree_list(struct tree tree, const char *path, entry_visitor *visit, void *context)
{
    struct lister lister = {
        {.put = visit_if_child, .readings = tree.readings, .scope = path}, visit, context};
    put_machine(&lister.writer, tree.machine);
}
