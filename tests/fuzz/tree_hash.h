/* For the profile fuzzer, which compares machines by all that their files say. */
#pragma once

#include "kmd/base/hash.h"
#include "kmd/base/util.h"
#include "kmd/sysfs/files.h"

#include <string.h>

struct hasher {
    struct writer writer;
    uint64_t hash;
};

static inline uint64_t mix(uint64_t hash, const char *data, size_t size)
{
    return hash_bytes(hash, data, size) + size;
}

static inline void hash_entry(struct writer *writer, const struct entry *entry)
{
    struct hasher *hasher = CONTAINER_OF(writer, struct hasher, writer);
    hasher->hash = mix(hasher->hash + entry->type, entry->path, strlen(entry->path));
    hasher->hash = mix(hasher->hash, entry->data, entry->size);
}

static inline uint64_t tree_hash(const struct machine *machine)
{
    struct hasher hasher = {.writer.put = hash_entry};
    put_machine(&hasher.writer, machine);
    return hasher.hash;
}
