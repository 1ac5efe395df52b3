/* Finds the GPU code in a file: a code object, offload bundles, a host's ELF file or an archive. */
#pragma once

#include "span.h"

#define PROBLEM_SIZE 1024

/* One piece of GPU code, of any format. It lasts until the visitor returns. */
struct image {
    struct span data; /* aligned to 8 bytes */
    bool is_whole_file;
    const char *member;      /* of an archive, or NULL */
    unsigned bundle;         /* counted through the file from 1, or 0 outside any */
    const char *entry_id;    /* hipv4-amdgcn-amd-amdhsa--gfx942, or NULL */
    const char *compression; /* zstd, zlib or NULL */
};

/* Returns NULL to go on, or why the file is refused. */
typedef const char *image_visitor(const struct image *image, void *context);

/*
 * Visits the images in the file's order, and leaves out the bundles' entries for the host. Fails if
 * there is none, or at the first damage. One bundle at a time is held decompressed.
 */
bool visit_images(struct span file, image_visitor *visit, void *context,
                  char problem[PROBLEM_SIZE]);
