#include "kmd/base/util.h"
#include "kmd/sysfs/files.h"
#include "kmd/sysfs/paths.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough for any text that is not built in a page. Lookups run on the program's own stacks. */
#define LINES_SIZE 512

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

bool enter(struct writer *writer, const char *format, ...)
{
    if (writer->is_done)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(writer->directory.text, sizeof writer->directory.text, format, arguments);
    va_end(arguments);
    writer->put(writer, &(struct entry){ENTRY_DIRECTORY, writer->directory.text, "", 0});
    writer->wanted = writer->scope ? path_within(writer->scope, writer->directory.text) : "";
    return writer->wanted && !writer->is_done;
}

long wanted_number(const struct writer *writer)
{
    return *writer->wanted ? (long)min_u64(strtoul(writer->wanted, NULL, 10), INT_MAX)
                           : EVERY_NUMBER;
}

bool is_wanted(const struct writer *writer, const char *name)
{
    return !writer->is_done && writer->wanted &&
           (!*writer->wanted || strcmp(writer->wanted, name) == 0);
}

static void put(struct writer *writer, enum entry_type type, const char *name, const void *data,
                size_t size)
{
    if (!is_wanted(writer, name))
        return;
    struct path path = path_of("%s/%s", writer->directory.text, name);
    writer->put(writer, &(struct entry){type, path.text, data, size});
}

void put_data(struct writer *writer, const char *name, const void *data, size_t size)
{
    put(writer, ENTRY_FILE, name, data, size);
}

void put_line(struct writer *writer, const char *name, const char *format, ...)
{
    if (!is_wanted(writer, name))
        return;
    char text[LINES_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t size = strlen(text);
    text[size] = '\n';
    put_data(writer, name, text, size + 1);
}

void put_device(struct writer *writer, const char *name)
{
    put(writer, ENTRY_DEVICE, name, "", 0);
}

void put_link(struct writer *writer, const char *name, struct path target)
{
    if (!is_wanted(writer, name))
        return;
    /* As in sysfs: up to what the link's directory shares with the target's parent, then down. */
    struct path from = path_of("%s/", writer->directory.text);
    size_t shared = 0;
    for (size_t i = 0; from.text[i] && from.text[i] == target.text[i]; i++)
        shared = from.text[i] == '/' ? i + 1 : shared;
    char link[3 * SYSFS_PATH_MAX], *end = link;
    for (const char *c = from.text + shared; *c; c++) {
        if (*c == '/')
            end = stpcpy(end, "../");
    }
    end = stpcpy(end, target.text + shared);
    put(writer, ENTRY_LINK, name, link, end - link);
}

void page_add(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    page->size += vsnprintf(page->text + page->size, SYSFS_PAGE - page->size, format, arguments);
    va_end(arguments);
    page->size = min_u64(page->size, SYSFS_PAGE - 1);
}

void page_add_property(struct page *page, const char *key, uint64_t value)
{
    page_add(page, "%s %" PRIu64 "\n", key, value);
}
