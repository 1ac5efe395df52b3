/* A code object, checked before the runtime sees it, and what loading it should give. */
#pragma once

#include "report.h"
#include "span.h"
#include "target.h"

#include <libelf.h>

struct code_object {
    cJSON *entry; /* its part of the report */
    struct span file;
    Elf *elf;
    struct target target;
    const Elf64_Phdr *headers;
    size_t header_count;
    uint64_t start, end;  /* the addresses that its segments span */
    char undefined[1024]; /* the symbols that it needs from elsewhere, as a list for people */
};

/* Fills all but `entry`, where it describes the object. Close the object even after a failure. */
bool code_object_open(struct code_object *object, struct span data);
void code_object_close(struct code_object *object);

/* Writes what belongs at [start, end) once loaded `delta` bytes higher into a zeroed buffer. */
bool code_object_image(const struct code_object *object, uint64_t delta, char *image);
