#include "kmd/observe/report/code_objects.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kmd/base/log.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"

#define LISTING_ATTEMPTS 100
#define MAX_FILE_SIZE (2 * GIB)
#define SMALLEST_PAGE 4096
#define FILE_SCHEME "file://"

static _Atomic uint64_t list_address;
static atomic_flag is_tracing = ATOMIC_FLAG_INIT;
static struct code_object_list *traced;

void code_objects_set_list(uint64_t list)
{
    list_address = list;
}

bool code_objects_are_listed(void)
{
    return list_address != 0;
}

/* To free. NULL if there is no list. */
static struct code_object_list *read_list(bool needs_consistency)
{
    struct r_debug head;
    if (!list_address || copy_from_user(&head, list_address, sizeof head) ||
        (needs_consistency && head.r_state != RT_CONSISTENT))
        return NULL;
    struct code_object_list *listing = calloc(1, sizeof *listing);
    struct link_map link = {.l_next = head.r_map};
    while (listing && listing->count < MAX_CODE_OBJECTS && link.l_next &&
           copy_from_user(&link, (uintptr_t)link.l_next, sizeof link) == 0)
        listing->objects[listing->count++] =
            (struct code_object){link.l_addr, (uintptr_t)link.l_name};
    return listing;
}

static bool are_equal(const struct code_object_list *a, const struct code_object_list *b)
{
    return a && b && a->count == b->count &&
           memcmp(a->objects, b->objects, a->count * sizeof *a->objects) == 0;
}

/* A walk that an unloading overtakes may end early, and then differs from the next. */
struct code_object_list *code_objects_list(void)
{
    for (unsigned i = 0; list_address && i < LISTING_ATTEMPTS; i++) {
        struct code_object_list *first = read_list(true), *second = read_list(true);
        bool is_steady = are_equal(first, second);
        free(second);
        if (is_steady)
            return first;
        free(first);
        sched_yield();
    }
    return NULL;
}

bool code_object_at(uint64_t address, struct code_object *object)
{
    struct code_object_list *listing = read_list(false);
    *object = (struct code_object){0};
    for (size_t i = 0; listing && i < listing->count; i++)
        if (listing->objects[i].base <= address && listing->objects[i].base >= object->base)
            *object = listing->objects[i];
    free(listing);
    return object->uri != 0;
}

struct uri {
    char text[SMALLEST_PAGE];
};

/* In two parts, as the page after the string may not be there. */
static struct uri read_uri(struct code_object object)
{
    struct uri uri = {""};
    size_t first = min_u64(sizeof uri.text - 1, SMALLEST_PAGE - object.uri % SMALLEST_PAGE);
    if (copy_from_user(uri.text, object.uri, first) == 0)
        copy_from_user(uri.text + first, object.uri + first, sizeof uri.text - 1 - first);
    return uri;
}

static void decode_percents(char *text)
{
    char *out = text;
    for (; *text; text++, out++) {
        bool is_escape = text[0] == '%' && text[1] && text[2];
        *out = is_escape ? (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        text += is_escape ? 2 : 0;
    }
    *out = '\0';
}

static char *read_file(const char *path, uint64_t offset, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    if (!*size)
        *size = (size_t)lseek(fd, 0, SEEK_END);
    char *bytes = *size && *size < MAX_FILE_SIZE ? malloc(*size) : NULL;
    bool is_read = bytes && pread(fd, bytes, *size, (off_t)offset) == (ssize_t)*size;
    close(fd);
    if (is_read)
        return bytes;
    free(bytes);
    return NULL;
}

static uint64_t uri_parameter(const char *parameters, const char *name)
{
    const char *found = strstr(parameters, name);
    return found ? strtoull(found + strlen(name), NULL, 0) : 0;
}

/* The URI is file://PATH or memory://PID, then #offset=N&size=N unless it is a whole file. */
char *code_object_read(struct code_object object, size_t *size)
{
    struct uri uri = read_uri(object);
    char *parameters = uri.text + strcspn(uri.text, "#?");
    uint64_t offset = uri_parameter(parameters, "offset=");
    *size = uri_parameter(parameters, "size=");
    *parameters = '\0';
    if (strncmp(uri.text, FILE_SCHEME, strlen(FILE_SCHEME)) == 0) {
        decode_percents(uri.text);
        return read_file(uri.text + strlen(FILE_SCHEME), offset, size);
    }
    char *bytes = *size && *size < MAX_FILE_SIZE ? malloc(*size) : NULL;
    if (bytes && copy_from_user(bytes, offset, *size) == 0)
        return bytes;
    free(bytes);
    return NULL;
}

/* Objects keep their order, so each search goes on from where the last one succeeded. */
static bool was_traced(struct code_object object, size_t *from)
{
    for (size_t i = *from; traced && i < traced->count; i++) {
        if (traced->objects[i].base == object.base && traced->objects[i].uri == object.uri) {
            *from = i + 1;
            return true;
        }
    }
    return false;
}

void trace_new_code_objects(void)
{
    if (!list_address || !trace_enabled() || atomic_flag_test_and_set(&is_tracing))
        return;
    struct code_object_list *present = read_list(true);
    for (size_t i = 0, from = 0; present && i < present->count; i++)
        if (!was_traced(present->objects[i], &from))
            trace("code object loaded at %#lx: %s", present->objects[i].base,
                  read_uri(present->objects[i]).text);
    if (present) {
        free(traced);
        traced = present;
    }
    atomic_flag_clear(&is_tracing);
}
