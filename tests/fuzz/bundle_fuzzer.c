/* Any file that hsa_probe is given, up to the point where it would call the runtime. */
#include "hsa_probe/code_object.h"
#include "hsa_probe/inventory.h"
#include "tests/fuzz/input.h"

#define MAX_IMAGE_SIZE (1 << 20)

static struct input file_content;

/* On the heap, unlike in a mapping, ASan sees a read past the end. */
const char *__wrap_file_map(const char *path, struct span *file)
{
    (void)path;
    if (!file_content.size)
        return "the file is empty";
    *file = (struct span){malloc(file_content.size), file_content.size};
    memcpy(file->bytes, file_content.bytes, file->size);
    return NULL;
}

void __wrap_file_unmap(struct span file)
{
    free(file.bytes);
}

static void check_item(const struct inventory *inventory, const struct item *item, void *context)
{
    (void)context;
    if (item->format != FORMAT_CODE_OBJECT)
        return;
    struct code_object object = {.entry = inventory_add_entry(inventory, item->image)};
    bool is_sound = code_object_open(&object, item->image->data);
    REQUIRE(is_sound != cJSON_HasObjectItem(object.entry, "error"));
    if (is_sound && object.end - object.start <= MAX_IMAGE_SIZE) {
        char *image = calloc(1, object.end - object.start);
        REQUIRE(code_object_image(&object, 0x10000, image));
        free(image);
    }
    code_object_close(&object);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    file_content = (struct input){bytes, size};
    cJSON *report = cJSON_CreateObject();
    cJSON_AddArrayToObject(report, "files");
    const cJSON *entries = cJSON_AddArrayToObject(report, "code_objects");

    /* Every file gives an image or an error. */
    list_file(report, "fuzz");
    REQUIRE(entries->child);

    struct inventory inventory = inventory_begin(report, "fuzz");
    inventory_read(&inventory, check_item, NULL);
    cJSON_Delete(report);
    return 0;
}
