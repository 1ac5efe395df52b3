#include "reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_BUNDLES 65536
#define MAX_ENTRIES 262144
#define ELF_ALIGNMENT 8

bool refuse(struct reader *reader, const char *format, ...)
{
    const struct image *place = &reader->place;
    int used =
        place->member ? snprintf(reader->problem, PROBLEM_SIZE, "%.255s: ", place->member) : 0;
    if (place->bundle)
        used += snprintf(reader->problem + used, PROBLEM_SIZE - used, "bundle %u: ", place->bundle);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->problem + used, PROBLEM_SIZE - used, format, arguments);
    va_end(arguments);
    return false;
}

bool begin_bundle(struct reader *reader)
{
    reader->place.bundle = ++reader->bundle_count;
    return reader->bundle_count <= MAX_BUNDLES ||
           refuse(reader, "the file is over the limit of %d bundles", MAX_BUNDLES);
}

bool read_aligned(struct reader *reader, struct span data,
                  bool (*read)(struct reader *, struct span))
{
    if (!data.size || (uintptr_t)data.bytes % ELF_ALIGNMENT == 0)
        return read(reader, data);
    char *copy = malloc(data.size);
    if (!copy)
        return refuse(reader, "no memory for a copy of %zu bytes", data.size);
    bool ok = read(reader, (struct span){memcpy(copy, data.bytes, data.size), data.size});
    free(copy);
    return ok;
}

static bool visit(struct reader *reader, struct span data)
{
    struct image image = reader->place;
    image.data = data;
    reader->image_count++;
    const char *problem = reader->visit(&image, reader->context);
    return !problem || refuse(reader, "%s", problem);
}

bool found_image(struct reader *reader, struct span data, const char *entry_id)
{
    if (++reader->entry_count > MAX_ENTRIES)
        return refuse(reader, "the file is over the limit of %d entries", MAX_ENTRIES);
    if (entry_id && strncmp(entry_id, "host-", strlen("host-")) == 0)
        return true;
    reader->place.entry_id = entry_id;
    bool ok = read_aligned(reader, data, visit);
    reader->place.entry_id = NULL;
    return ok;
}
