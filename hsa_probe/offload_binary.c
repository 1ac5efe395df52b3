/*
 * LLVM's offload binaries, which clang's new offload driver and OpenMP put in .llvm.offloading.
 * Each holds one image, and pairs of strings that describe it. Offsets are from its start.
 */
#include "reader.h"

#include <inttypes.h>
#include <stdio.h>

#define KNOWN_VERSION 1
#define MAX_STRING_PAIRS 256

struct header {
    char magic[4];
    uint32_t version;
    uint64_t size;
    uint64_t entry_offset;
    uint64_t entry_size;
};

struct entry {
    uint16_t image_kind;
    uint16_t offload_kind;
    uint32_t flags;
    uint64_t pairs_offset;
    uint64_t pair_count;
    uint64_t image_offset;
    uint64_t image_size;
};

struct string_pair {
    uint64_t key_offset;
    uint64_t value_offset;
};

/* NULL unless it ends within the binary and is short enough for an entry's ID. */
static const char *string_at(struct span binary, uint64_t offset)
{
    if (offset >= binary.size)
        return NULL;
    struct span rest = span_from(binary, offset);
    return memchr(rest.bytes, '\0', rest.size < MAX_ENTRY_ID ? rest.size : MAX_ENTRY_ID)
               ? rest.bytes
               : NULL;
}

static const char *look_up(struct span binary, const struct entry *entry, const char *wanted)
{
    for (uint64_t i = 0; i < entry->pair_count; i++) {
        struct string_pair pair;
        memcpy(&pair, binary.bytes + entry->pairs_offset + i * sizeof pair, sizeof pair);
        const char *key = string_at(binary, pair.key_offset);
        if (key && strcmp(key, wanted) == 0)
            return string_at(binary, pair.value_offset);
    }
    return NULL;
}

static bool read_entry(struct reader *reader, struct span binary, const struct entry *entry)
{
    if (entry->pair_count > MAX_STRING_PAIRS ||
        !fits(entry->pairs_offset, entry->pair_count * sizeof(struct string_pair), binary.size) ||
        !fits(entry->image_offset, entry->image_size, binary.size))
        return refuse(reader, "damaged: an offload binary's entry points outside it");
    struct span image = {binary.bytes + entry->image_offset, entry->image_size};
    if (starts_like_bundle(image)) {
        bool ok = read_bundles(reader, image);
        reader->place.bundle = 0;
        return ok;
    }
    /* Offload binaries that follow one another count as one bundle. */
    if (!reader->place.bundle && !begin_bundle(reader))
        return false;

    const char *triple = look_up(binary, entry, "triple");
    const char *processor = look_up(binary, entry, "arch");
    /* A linked program's images may have no strings. */
    if (!triple || !triple[0])
        return found_image(reader, image, NULL);
    char id[MAX_ENTRY_ID + 1];
    bool has_processor = processor && processor[0];
    snprintf(id, sizeof id, "%s%s%s", triple, has_processor ? "--" : "",
             has_processor ? processor : "");
    return found_image(reader, image, id);
}

bool read_offload_binary(struct reader *reader, struct span *data)
{
    struct header header;
    struct entry entry;
    if (!starts_like(*data, OFFLOAD_BINARY_MAGIC))
        return refuse(reader, "damaged: found neither an offload binary nor padding");
    if (data->size < sizeof header)
        return refuse(reader, "truncated: an offload binary ends within its header");
    memcpy(&header, data->bytes, sizeof header);
    if (header.version != KNOWN_VERSION)
        return refuse(reader, "an offload binary of version %" PRIu32 "; only %d is known",
                      header.version, KNOWN_VERSION);
    if (header.size > data->size)
        return refuse(reader,
                      "truncated: an offload binary takes %" PRIu64 " bytes, but there are %zu",
                      header.size, data->size);
    if (!fits(header.entry_offset, sizeof entry, header.size))
        return refuse(reader, "damaged: an offload binary's entry is outside it");
    memcpy(&entry, data->bytes + header.entry_offset, sizeof entry);

    struct span binary = {data->bytes, header.size};
    *data = span_from(*data, header.size);
    return read_entry(reader, binary, &entry);
}
