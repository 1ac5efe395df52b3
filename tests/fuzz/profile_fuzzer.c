/*
 * Profiles and rocjitsu configs. After a zero byte comes the text of every file that they name.
 * What loads must also make a sysfs tree, and print as a profile that loads.
 */
#include "tests/fuzz/input.h"
#include "tests/fuzz/tree_hash.h"
#include "tests/unit/profile/support.h"

static char *other_file;

char *__wrap_read_file(const char *path, size_t limit, size_t *size, struct profile_error *error)
{
    (void)limit;
    if (!other_file) {
        profile_error_set(error, "%s: no such file", path);
        return NULL;
    }
    if (size)
        *size = strlen(other_file);
    return strdup(other_file);
}

static void check_machine(const struct machine *machine)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    profile_print(machine, out);
    fclose(out);

    struct profile_error error;
    struct machine *again = profile_load_on(&two_socket_host, "printed.json", text, 0, &error);
    if (!again)
        fprintf(stderr, "%s\n", error.message);
    REQUIRE(again && tree_hash(again) == tree_hash(machine));
    machine_free(again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    size_t used = strlen(text) + 1;
    other_file = used < size ? strndup((const char *)bytes + used, size - used) : NULL;

    struct profile_error error;
    struct machine *machine = profile_load_on(&two_socket_host, "fuzz.json", text, 0, &error);
    if (machine) {
        check_machine(machine);
        machine_free(machine);
    } else {
        REQUIRE(strlen(error.message) && !strchr(error.message, '\n'));
    }
    free(other_file);
    free(text);
    return 0;
}
