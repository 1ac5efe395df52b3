#include "tools/kmd/command.h"

#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

bool complain(const char *format, ...)
{
    struct profile_error raw, line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw.message, sizeof raw.message, format, arguments);
    va_end(arguments);
    profile_error_set(&line, "%s", raw.message);
    fprintf(stderr, "kmd: %s\n", line.message);
    return false;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        complain("out of memory");
        exit(EXIT_FAILURE);
    }
    return text;
}

const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

struct machine *select_machine(const struct invocation *invocation, struct profile_error *error)
{
    if (invocation->gpus) {
        unsigned count;
        if (!profile_parse_gpu_count(invocation->gpus, &count, error)) {
            profile_error_prefix(error, "--gpus");
            return NULL;
        }
        setenv("KMD_GPUS", invocation->gpus, 1);
    }
    if (invocation->profile)
        setenv("KMD_PROFILE", invocation->profile, 1);
    return profile_load_selected(error);
}

char *installed_path(const char *relative)
{
    /* Unlike /proc/self/exe, this works in a bare chroot. */
    char program[PATH_MAX];
    bool found = realpath((const char *)getauxval(AT_EXECFN), program);
    const char *prefix = found ? dirname(dirname(program)) : "/";
    return format_text("%s/%s", prefix[1] ? prefix : "", relative);
}

char *absolute_path(const char *path)
{
    char *directory = path[0] == '/' ? NULL : get_current_dir_name();
    char *absolute = format_text("%s%s%s", directory ? directory : "", directory ? "/" : "", path);
    free(directory);
    return absolute;
}

void set_absolute_path(const char *variable, const char *path)
{
    char *absolute = absolute_path(path);
    setenv(variable, absolute, 1);
    free(absolute);
}

void prepend_to_list(const char *variable, const char *item, const char *separator)
{
    const char *rest = setting(variable);
    char *list = format_text("%s%s%s", item, rest ? separator : "", rest ? rest : "");
    setenv(variable, list, 1);
    free(list);
}
