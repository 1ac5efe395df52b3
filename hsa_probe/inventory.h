/* A file's part of the report: the targets that it has code for, and what became of that code. */
#pragma once

#include "container.h"
#include "image_format.h"
#include "report.h"
#include "target.h"

struct inventory {
    const char *path;
    cJSON *code_objects; /* the report's array */
    cJSON *file;         /* an item of the report's "files" */
};

/* An image, and what its header and its entry's ID say that it is. */
struct item {
    const struct image *image;
    enum image_format format;
    struct target target;
    bool is_mislabelled;
    bool is_labelled_amdgcn;
};

typedef void item_visitor(const struct inventory *inventory, const struct item *item,
                          void *context);

struct inventory inventory_begin(cJSON *report, const char *path);
/* Reads the file, records its targets and visits its images. Reports what stops it. */
bool inventory_read(const struct inventory *inventory, item_visitor *visit, void *context);

/* Appends to "code_objects" the entry of an image, or for NULL that of the file's own failure. */
cJSON *inventory_add_entry(const struct inventory *inventory, const struct image *image);
/* Whether the item is not what it claims to be. */
bool item_is_damaged(const struct item *item);
void fail_damaged_item(const struct item *item, cJSON *entry);

/*
 * Counts an item in the file's array `key`, which has one group for each target, format and
 * reason. The reason and its message may be NULL.
 */
void inventory_count(const struct inventory *inventory, const char *key, const struct item *item,
                     const char *reason, const char *message);

/* --list: describes each image of the file, and needs no runtime. */
void list_file(cJSON *report, const char *path);
