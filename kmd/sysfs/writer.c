#include "kmd/base/util.h"
#include "kmd/sysfs/files.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

void enter(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(writer->directory.text, sizeof writer->directory.text, format, arguments);
    va_end(arguments);
    writer->put(writer, &(struct entry){ENTRY_DIRECTORY, writer->directory.text, "", 0});
}

static void put(struct writer *writer, enum entry_type type, const char *name, const void *data,
                size_t size)
{
    struct path path = path_of("%s/%s", writer->directory.text, name);
    writer->put(writer, &(struct entry){type, path.text, data, size});
}

void put_data(struct writer *writer, const char *name, const void *data, size_t size)
{
    put(writer, ENTRY_FILE, name, data, size);
}

void put_line(struct writer *writer, const char *name, const char *format, ...)
{
    char text[SYSFS_PAGE];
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
    /* As in sysfs: up to what the link's directory shares with the target's parent, then down. */
    struct path from = path_of("%s/", writer->directory.text);
    size_t shared = 0;
    for (size_t i = 0; from.text[i] && from.text[i] == target.text[i]; i++)
        shared = from.text[i] == '/' ? i + 1 : shared;
    struct page link = {0};
    for (const char *c = from.text + shared; *c; c++) {
        if (*c == '/')
            page_add(&link, "../");
    }
    page_add(&link, "%s", target.text + shared);
    put(writer, ENTRY_LINK, name, link.text, link.size);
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
