#include "probe.h"

#include "inventory.h"
#include "load.h"

#include <stdio.h>

struct probe {
    const struct gpus *gpus;
    char machine[1024];      /* the GPUs' targets, as a list for people */
    bool has_result;         /* some image was verified or has failed */
    bool has_code_object;    /* for any target */
    const char *unloadable;  /* why not an image that may be for this machine */
    const char *other_image; /* why not any image that is no code object */
    unsigned last_verified_bundle;
};

static void append(char *list, size_t size, const char *separator, const char *text)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? separator : "", text);
}

static void describe_machine(struct probe *probe)
{
    const struct gpu *gpus = probe->gpus->items;
    for (size_t i = 0; i < probe->gpus->count; i++) {
        size_t first = 0;
        while (strcmp(gpus[first].target.id, gpus[i].target.id) != 0)
            first++;
        if (first == i)
            append(probe->machine, sizeof probe->machine, " and ", gpus[i].target.id);
    }
}

static enum fit best_fit(const struct target *target, const struct gpus *gpus)
{
    enum fit best = OTHER_PROCESSOR;
    for (size_t i = 0; i < gpus->count; i++) {
        enum fit fit = gpu_fit(&gpus->items[i], target);
        best = fit > best ? fit : best;
    }
    return best;
}

static void fail_wrong_target(const struct probe *probe, cJSON *entry, const char *targets)
{
    fail(entry, WRONG_TARGET, "wrong target: built for %s, but this machine has %s", targets,
         probe->machine);
}

static void pass_over(const struct inventory *inventory, const struct item *item,
                      const struct probe *probe, const char *reason, const char *explanation)
{
    char message[sizeof probe->machine + 64];
    snprintf(message, sizeof message, "%s %s", explanation, probe->machine);
    inventory_count(inventory, "passed_over", item, reason, message);
}

static void count_verified(const struct inventory *inventory, const struct image *image,
                           struct probe *probe)
{
    increment(inventory->file, "verified");
    if (image->bundle && image->bundle != probe->last_verified_bundle)
        increment(inventory->file, "verified_bundles");
    probe->last_verified_bundle = image->bundle;
}

static void load_item(const struct inventory *inventory, const struct item *item,
                      struct probe *probe)
{
    const struct image *image = item->image;
    cJSON *entry = inventory_add_entry(inventory, image);
    enum attempt attempt = load_code_object(image->data, &item->target, probe->gpus, entry);
    if (attempt == UNSUITED && !image->is_whole_file) {
        cJSON_Delete(cJSON_DetachItemViaPointer(inventory->code_objects, entry));
        pass_over(inventory, item, probe, "refused", "the runtime does not accept it for");
        return;
    }
    probe->has_result = true;
    if (attempt == UNSUITED)
        fail_wrong_target(probe, entry, item->target.id);
    else if (attempt == VERIFIED)
        count_verified(inventory, image, probe);
}

static void probe_item(const struct inventory *inventory, const struct item *item, void *context)
{
    struct probe *probe = context;
    const char *why_not_loaded = format_words[item->format].why_not_loaded;
    enum fit fit = best_fit(&item->target, probe->gpus);
    probe->has_code_object |= !why_not_loaded;

    if (item_is_damaged(item)) {
        fail_damaged_item(item, inventory_add_entry(inventory, item->image));
        probe->has_result = true;
    } else if (item->image->is_whole_file && item->target.version) {
        /* A code object by itself is checked in full, whatever its target. */
        load_item(inventory, item, probe);
    } else if (why_not_loaded) {
        inventory_count(inventory, "passed_over", item, "format", why_not_loaded);
        probe->other_image = why_not_loaded;
        if (fit == MAY_FIT || item->format == FORMAT_SPIRV)
            probe->unloadable = why_not_loaded;
    } else if (fit == OTHER_PROCESSOR) {
        pass_over(inventory, item, probe, "processor", "for another processor than");
    } else if (fit == OTHER_FEATURES) {
        pass_over(inventory, item, probe, "features", "for other target features than");
    } else {
        load_item(inventory, item, probe);
    }
}

/* The file is sound, but everything in it was passed over. */
static void fail_nothing_loaded(const struct inventory *inventory, const struct probe *probe)
{
    cJSON *entry = inventory_add_entry(inventory, NULL);
    if (probe->unloadable || !probe->has_code_object) {
        fail(entry, BAD_FILE, "%s", probe->unloadable ? probe->unloadable : probe->other_image);
        return;
    }
    char targets[1024] = "";
    const cJSON *target;
    cJSON_ArrayForEach(target, cJSON_GetObjectItem(inventory->file, "targets"))
        append(targets, sizeof targets, ", ", target->valuestring);
    fail_wrong_target(probe, entry, targets);
}

void probe_file(cJSON *report, const char *path, const struct gpus *gpus)
{
    struct probe probe = {.gpus = gpus};
    describe_machine(&probe);
    struct inventory inventory = inventory_begin(report, path);
    cJSON_AddNumberToObject(inventory.file, "verified", 0);
    cJSON_AddNumberToObject(inventory.file, "verified_bundles", 0);
    cJSON_AddArrayToObject(inventory.file, "passed_over");
    if (inventory_read(&inventory, probe_item, &probe) && !probe.has_result)
        fail_nothing_loaded(&inventory, &probe);
}
