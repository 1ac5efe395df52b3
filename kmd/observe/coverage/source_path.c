#include "kmd/observe/coverage/source_path.h"

#include <stdio.h>
#include <unistd.h>

#include "kmd/observe/report/source.h"

/* Drops "." and "NAME/.." by their spelling alone, as lcov does for the host's files. */
static void normalize(char *path)
{
    char *start = path + (*path == '/'), *end = start;
    size_t removable = 0;
    for (const char *name = start; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");
        bool is_parent = length == 2 && strncmp(name, "..", 2) == 0;
        if (is_parent && removable) {
            char *slash = memrchr(start, '/', (size_t)(end - start));
            end = slash ? slash : start;
            removable--;
        } else if (length != 1 || *name != '.') {
            if (end != start)
                *end++ = '/';
            end = (char *)memmove(end, name, length) + length;
            removable += !is_parent;
        }
        name += length;
    }
    *end = '\0';
}

/* To free, or NULL. */
static char *join(const char *base, const char *directory, const char *name)
{
    if (!directory || *name == '/')
        directory = "";
    if (!base || *directory == '/' || *name == '/')
        base = "";
    char *path;
    if (asprintf(&path, "%s%s%s%s%s", base, *base ? "/" : "", directory, *directory ? "/" : "",
                 name) < 0)
        return NULL;
    normalize(path);
    return path;
}

/* hiprtc and OpenCL compile .../comgr-XXXXXX/input/NAME, with headers in include/. Else NULL. */
static const char *name_given_to_comgr(const char *path)
{
    for (const char *rest = path; (rest = strstr(rest, "/comgr-"));) {
        rest = strchrnul(rest + 1, '/');
        if (strncmp(rest, "/input/", strlen("/input/")) == 0 ||
            strncmp(rest, "/include/", strlen("/include/")) == 0)
            return strchr(rest + 1, '/') + 1;
    }
    return NULL;
}

/* A program often names its source after the file that it has read. */
static char *find_original(const char *compiler_directory, const char *name)
{
    const char *const bases[] = {compiler_directory, "/"};
    for (size_t i = 0; i < 2; i++) {
        char *path = join(bases[i], NULL, name);
        if (path && access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

enum source_kind find_source(const struct source_file *file, char **path)
{
    *path = join(file->compiler_directory, file->directory, file->name);
    /* The compiler calls what is no file <stdin> or <built-in>. */
    if (!*path || !**path || *basename(*path) == '<' || is_toolchain_header(*path))
        return SOURCE_OF_TOOLCHAIN;
    const char *name = name_given_to_comgr(*path);
    if (!name)
        return SOURCE_OF_USER;
    if (strcmp(name, "hiprtc_runtime.h") == 0 || strncmp(name, "opencl-c", strlen("opencl-c")) == 0)
        return SOURCE_OF_TOOLCHAIN;
    char *original = find_original(file->compiler_directory, name);
    if (!original)
        return SOURCE_VANISHED;
    free(*path);
    *path = original;
    return SOURCE_OF_USER;
}
