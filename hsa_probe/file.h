#pragma once

#include "span.h"

#include <cJSON.h>

/* Maps a private copy of a regular file. Returns NULL, or why it cannot. */
const char *file_map(const char *path, struct span *file);
void file_unmap(struct span file);
void add_sha256(cJSON *object, struct span data);
