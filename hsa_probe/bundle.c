/* Offload bundles, as "Bundled Binary File Layout" in clang's ClangOffloadBundler defines them. */
#include "reader.h"

#include <inttypes.h>

#define MAX_BUNDLE_ENTRIES 1024

struct entry {
    uint64_t offset; /* from the bundle's start */
    uint64_t size;
    char id[MAX_ENTRY_ID + 1];
};

static bool take_entry(struct reader *reader, struct span *table, struct entry *entry)
{
    uint64_t length;
    if (!take_number(table, 8, &entry->offset) || !take_number(table, 8, &entry->size) ||
        !take_number(table, 8, &length))
        return refuse(reader, "truncated: the offload bundle ends within its table of entries");
    if (length == 0 || length > MAX_ENTRY_ID)
        return refuse(reader, "damaged: an entry's ID has %" PRIu64 " bytes, not 1 to %d", length,
                      MAX_ENTRY_ID);
    if (length > table->size)
        return refuse(reader, "truncated: the offload bundle ends within its table of entries");
    if (memchr(table->bytes, '\0', length))
        return refuse(reader, "damaged: an entry's ID has a zero byte");
    memcpy(entry->id, table->bytes, length);
    entry->id[length] = '\0';
    *table = span_from(*table, length);
    return true;
}

/* A bundle does not state its size: it ends where its last entry does. */
static bool check_table(struct reader *reader, struct span data, struct span table, uint64_t count,
                        uint64_t *end)
{
    uint64_t total_size = 0;
    *end = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct entry entry = {0};
        if (!take_entry(reader, &table, &entry))
            return false;
        if (entry.size && !fits(entry.offset, entry.size, data.size))
            return refuse(reader,
                          "truncated: %s takes %" PRIu64 " bytes at offset %" PRIu64
                          ", but there are %zu",
                          entry.id, entry.size, entry.offset, data.size);
        if (entry.size && entry.offset + entry.size > *end)
            *end = entry.offset + entry.size;
        total_size += entry.size;
    }
    uint64_t table_end = data.size - table.size;
    if (*end < table_end)
        *end = table_end;
    /* Otherwise a small file could name the same bytes any number of times. */
    return total_size <= *end - table_end || refuse(reader, "damaged: its entries overlap");
}

bool read_bundle(struct reader *reader, struct span *data)
{
    uint64_t count, end;
    if (data->size < strlen(BUNDLE_MAGIC) + sizeof count)
        return refuse(reader, "truncated: the offload bundle ends within its header");
    struct span table = span_from(*data, strlen(BUNDLE_MAGIC));
    take_number(&table, sizeof count, &count);
    if (count == 0 || count > MAX_BUNDLE_ENTRIES)
        return refuse(reader, "damaged: it claims %" PRIu64 " entries, not 1 to the limit of %d",
                      count, MAX_BUNDLE_ENTRIES);
    if (!check_table(reader, *data, table, count, &end))
        return false;

    for (uint64_t i = 0; i < count; i++) {
        struct entry entry = {0};
        take_entry(reader, &table, &entry);
        struct span image = {data->bytes + (entry.size ? entry.offset : 0), entry.size};
        if (!found_image(reader, image, entry.id))
            return false;
    }
    *data = span_from(*data, end);
    return true;
}

bool starts_like_bundle(struct span data)
{
    return starts_like(data, BUNDLE_MAGIC) || starts_like(data, COMPRESSED_BUNDLE_MAGIC);
}

void skip_padding(struct span *data)
{
    while (data->size && data->bytes[0] == 0)
        *data = span_from(*data, 1);
}

bool read_bundles(struct reader *reader, struct span data)
{
    size_t size = data.size;
    for (skip_padding(&data); data.size; skip_padding(&data)) {
        if (!begin_bundle(reader))
            return false;
        if (!starts_like_bundle(data))
            return refuse(reader, "damaged: offset %zu holds neither an offload bundle nor padding",
                          size - data.size);
        if (!(starts_like(data, BUNDLE_MAGIC) ? read_bundle(reader, &data)
                                              : read_compressed_bundle(reader, &data)))
            return false;
    }
    return true;
}
