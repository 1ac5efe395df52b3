#include "inventory.h"

#include "file.h"

#define MAX_TARGETS 256
#define TOO_MANY_TARGETS "the file is over the limit of 256 targets"

struct reading {
    const struct inventory *inventory;
    item_visitor *visit;
    void *context;
};

static struct item identify(const struct image *image)
{
    struct item item = {.image = image, .format = image_format_of(image->data)};
    struct target label = target_named(image->entry_id ? image->entry_id : "unknown");
    bool has_header = (item.format == FORMAT_CODE_OBJECT || item.format == FORMAT_RELOCATABLE) &&
                      image->data.size >= sizeof(Elf64_Ehdr);
    item.target = has_header ? target_of((Elf64_Ehdr *)image->data.bytes) : label;
    item.is_labelled_amdgcn = image->entry_id && strstr(image->entry_id, "amdgcn-");
    if (has_header && strncmp(label.processor, "gfx", strlen("gfx")) == 0)
        item.is_mislabelled = !target_add_label(&item.target, &label);
    return item;
}

bool item_is_damaged(const struct item *item)
{
    bool is_foreign = item->format == FORMAT_UNKNOWN || item->format == FORMAT_OTHER_ELF;
    bool is_cut_short =
        item->format == FORMAT_CODE_OBJECT && item->image->data.size < sizeof(Elf64_Ehdr);
    return item->is_mislabelled || is_cut_short || (is_foreign && item->is_labelled_amdgcn);
}

void fail_damaged_item(const struct item *item, cJSON *entry)
{
    if (item->is_mislabelled)
        fail(entry, BAD_FILE, "mislabelled: the code object is built for %s", item->target.id);
    else if (item->format == FORMAT_CODE_OBJECT)
        fail(entry, BAD_FILE, "truncated: it has %zu bytes, fewer than an ELF header",
             item->image->data.size);
    else
        fail(entry, BAD_FILE, "%s", format_words[item->format].why_not_loaded);
}

static bool has_text(const cJSON *object, const char *key, const char *text)
{
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return value && text ? strcmp(value, text) == 0 : value == text;
}

static bool note_target(cJSON *file, const char *id)
{
    cJSON *targets = cJSON_GetObjectItem(file, "targets");
    unsigned count = 0;
    for (const cJSON *target = targets->child; target; target = target->next, count++) {
        if (strcmp(target->valuestring, id) == 0)
            return true;
    }
    if (count < MAX_TARGETS)
        add_text(targets, NULL, id);
    return count < MAX_TARGETS;
}

static const char *visit_image(const struct image *image, void *context)
{
    const struct reading *reading = context;
    cJSON *file = reading->inventory->file;
    struct item item = identify(image);
    if (!note_target(file, item.target.id))
        return TOO_MANY_TARGETS;
    if (image->bundle)
        cJSON_SetNumberHelper(cJSON_GetObjectItem(file, "bundles"), image->bundle);
    reading->visit(reading->inventory, &item, reading->context);
    return NULL;
}

struct inventory inventory_begin(cJSON *report, const char *path)
{
    cJSON *file = append_object(cJSON_GetObjectItem(report, "files"));
    add_text(file, "path", path);
    cJSON_AddNumberToObject(file, "bundles", 0);
    cJSON_AddArrayToObject(file, "targets");
    return (struct inventory){path, cJSON_GetObjectItem(report, "code_objects"), file};
}

bool inventory_read(const struct inventory *inventory, item_visitor *visit, void *context)
{
    struct span file;
    const char *unreadable = file_map(inventory->path, &file);
    if (unreadable)
        return fail(inventory_add_entry(inventory, NULL), BAD_FILE, "%s", unreadable);

    struct reading reading = {inventory, visit, context};
    char problem[PROBLEM_SIZE];
    bool ok = visit_images(file, visit_image, &reading, problem);
    if (!ok) {
        cJSON *entry = inventory_add_entry(inventory, NULL);
        cJSON_AddNumberToObject(entry, "size", file.size);
        fail(entry, BAD_FILE, "%s", problem);
    }
    file_unmap(file);
    return ok;
}

cJSON *inventory_add_entry(const struct inventory *inventory, const struct image *image)
{
    cJSON *entry = append_object(inventory->code_objects);
    add_text(entry, "path", inventory->path);
    cJSON_AddFalseToObject(entry, "verified");
    if (!image)
        return entry;
    if (image->member)
        add_text(entry, "member", image->member);
    if (image->bundle)
        cJSON_AddNumberToObject(entry, "bundle", image->bundle);
    if (image->entry_id)
        add_text(entry, "entry_id", image->entry_id);
    if (image->compression)
        add_text(entry, "compression", image->compression);
    cJSON_AddNumberToObject(entry, "size", image->data.size);
    return entry;
}

void inventory_count(const struct inventory *inventory, const char *key, const struct item *item,
                     const char *reason, const char *message)
{
    const char *format = format_words[item->format].name;
    cJSON *groups = cJSON_GetObjectItem(inventory->file, key);
    cJSON *group = groups->child;
    while (group && !(has_text(group, "target", item->target.id) &&
                      has_text(group, "format", format) && has_text(group, "reason", reason)))
        group = group->next;
    if (!group) {
        group = append_object(groups);
        add_text(group, "target", item->target.id);
        add_text(group, "format", format);
        if (reason) {
            add_text(group, "reason", reason);
            add_text(group, "message", message);
        }
        cJSON_AddNumberToObject(group, "count", 0);
        cJSON_AddArrayToObject(group, "bundles");
    }
    increment(group, "count");
    if (item->image->bundle)
        cJSON_AddItemToArray(cJSON_GetObjectItem(group, "bundles"),
                             cJSON_CreateNumber(item->image->bundle));
}

static void list_item(const struct inventory *inventory, const struct item *item, void *context)
{
    (void)context;
    cJSON *entry = inventory_add_entry(inventory, item->image);
    add_text(entry, "format", format_words[item->format].name);
    add_text(entry, "target", item->target.id);
    if (item->target.version)
        cJSON_AddNumberToObject(entry, "version", item->target.version);
    if (item_is_damaged(item))
        fail_damaged_item(item, entry);
    inventory_count(inventory, "contents", item, NULL, NULL);
}

void list_file(cJSON *report, const char *path)
{
    struct inventory inventory = inventory_begin(report, path);
    cJSON_AddArrayToObject(inventory.file, "contents");
    inventory_read(&inventory, list_item, NULL);
}
