/* Which profile is meant. */
#include "kmd/profile/profile.h"

#include "kmd/base/environment.h"
#include "kmd/profile/builtin.h"
#include "kmd/profile/recipe.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *profile_builtin_name(unsigned index)
{
    const struct builtin_profile *builtin = builtin_profiles;
    while (builtin->name && index--)
        builtin++;
    return builtin->name;
}

struct machine *profile_load_on(const struct host *host, const char *name_or_path, const char *text,
                                unsigned gpu_count, struct profile_error *error)
{
    struct reading reading = {.error = error};
    struct machine *machine = NULL;
    struct recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe) {
        profile_error_set(error, "out of memory");
    } else if (gpu_count > MACHINE_MAX_GPUS) {
        profile_error_set(error, "expected at most %d GPUs, not %u", MACHINE_MAX_GPUS, gpu_count);
    } else if (text ? recipe_parse(&reading, text, strlen(text), name_or_path, recipe)
                    : recipe_read(&reading, name_or_path, NULL, recipe)) {
        if (gpu_count)
            recipe_resize(recipe, gpu_count);
        machine = recipe_resolve(&reading, recipe, host);
        if (!machine)
            profile_error_prefix(error, "%s", name_or_path);
    }
    if (!machine)
        pool_free(reading.pool);
    free(recipe);
    return machine;
}

struct machine *profile_load(const char *name_or_path, unsigned gpu_count,
                             struct profile_error *error)
{
    struct host host;
    host_read("", &host);
    return profile_load_on(&host, name_or_path, NULL, gpu_count, error);
}

bool profile_parse_gpu_count(const char *text, unsigned *count, struct profile_error *error)
{
    uint64_t value;
    if (!parse_number(text, &value, NULL) || value < 1 || value > MACHINE_MAX_GPUS)
        return PROFILE_FAIL(error, "expected a whole number from 1 to %d, found \"%.60s\"",
                            MACHINE_MAX_GPUS, text);
    *count = value;
    return true;
}

/* rocjitsu's launcher leaves the config's path in a file. */
static struct machine *load_from_runtime_directory(const char *directory, unsigned gpu_count,
                                                   struct profile_error *error)
{
    char pointer[PATH_MAX];
    snprintf(pointer, sizeof pointer, "%s/config_path", directory);
    char *path = read_file(pointer, PATH_MAX, NULL, error);
    if (!path)
        return NULL;
    path[strcspn(path, "\r\n")] = '\0';
    struct machine *machine = NULL;
    if (*path)
        machine = profile_load(path, gpu_count, error);
    else
        profile_error_set(error, "%s: expected a config's path, found an empty line", pointer);
    free(path);
    return machine;
}

struct machine *profile_load_selected(struct profile_error *error)
{
    unsigned gpu_count = 0;
    const char *count = secure_setting("KMD_GPUS");
    if (count && !profile_parse_gpu_count(count, &gpu_count, error)) {
        profile_error_prefix(error, "KMD_GPUS");
        return NULL;
    }
    const char *name = secure_setting("KMD_PROFILE");
    if (name)
        return profile_load(name, gpu_count, error);

    const char *variable = secure_setting("RJ_CONFIG") ? "RJ_CONFIG" : "ROCJITSU_RUNTIME_DIR";
    const char *value = secure_setting(variable);
    if (!value)
        return profile_load(PROFILE_DEFAULT, gpu_count, error);
    struct machine *machine = secure_setting("RJ_CONFIG")
                                  ? profile_load(value, gpu_count, error)
                                  : load_from_runtime_directory(value, gpu_count, error);
    if (!machine)
        profile_error_prefix(error, "%s", variable);
    return machine;
}
