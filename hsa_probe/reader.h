/* What the readers of each container format share. */
#pragma once

#include "container.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_BUNDLE_MAGIC "CCOB"
#define OFFLOAD_BINARY_MAGIC "\x10\xff\x10\xad"

#define MAX_ENTRY_ID 255

struct reader {
    image_visitor *visit;
    void *context;
    char *problem;
    struct image place; /* the member, bundle and compression that are being read */
    unsigned bundle_count;
    unsigned entry_count; /* with the host's entries */
    unsigned image_count;
    uint64_t bytes_left_to_decompress;
};

/* Sets the problem, with the place in front, and returns false. */
bool refuse(struct reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails once the file has too many bundles. */
bool begin_bundle(struct reader *reader);
/* Visits an image, unless it is the host's. entry_id may be NULL. */
bool found_image(struct reader *reader, struct span data, const char *entry_id);

/* Calls read with the data, or with a copy if it is not aligned for ELF's structs. */
bool read_aligned(struct reader *reader, struct span data,
                  bool (*read)(struct reader *, struct span));

/* Each reads one container from the front of data, and moves data past it. */
bool read_bundle(struct reader *reader, struct span *data);
bool read_compressed_bundle(struct reader *reader, struct span *data);
bool read_offload_binary(struct reader *reader, struct span *data);

bool starts_like_bundle(struct span data);
/* Reads bundles, compressed or not, that follow one another with zeros between. */
bool read_bundles(struct reader *reader, struct span data);
void skip_padding(struct span *data);
