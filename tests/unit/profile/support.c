#include "tests/unit/profile/support.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

const struct host two_socket_host = {
    .root = "/nonexistent",
    .node_count = 2,
    .nodes = {{64, 0, 0, 256 * GIB, {10, 32}, NULL}, {64, 128, 1, 256 * GIB, {32, 10}, NULL}},
    .memory_size = 512 * GIB,
    .clock_mhz = 2450,
};

static char *with_double_quotes(const char *text)
{
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static struct machine *try_text(const char *text, unsigned gpu_count, struct profile_error *error)
{
    char *json = with_double_quotes(text);
    struct machine *machine =
        profile_load_on(&two_socket_host, "test.json", json, gpu_count, error);
    free(json);
    return machine;
}

struct machine *load_builtin(const char *name, unsigned gpu_count)
{
    struct profile_error error;
    struct machine *machine = profile_load_on(&two_socket_host, name, NULL, gpu_count, &error);
    if (!machine)
        fail_msg("%s", error.message);
    return machine;
}

struct machine *load_text(const char *text, unsigned gpu_count)
{
    struct profile_error error;
    struct machine *machine = try_text(text, gpu_count, &error);
    if (!machine)
        fail_msg("%s", error.message);
    return machine;
}

void assert_contains(const char *text, const char *expected)
{
    if (!text || !strstr(text, expected))
        fail_msg("no <%s> in <%s>", expected, text ? text : "NULL");
}

void assert_refused(const char *text, const char *expected)
{
    struct profile_error error;
    if (try_text(text, 0, &error))
        fail_msg("accepted: %.200s", text);
    assert_contains(error.message, "test.json: ");
    assert_contains(error.message, expected);
    assert_null(strchr(error.message, '\n'));
}

int enter_scratch(void **state)
{
    char *path = strdup(P_tmpdir "/kmd-test-XXXXXX");
    *state = path;
    return mkdtemp(path) && chdir(path) == 0 ? setenv("TMPDIR", path, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int leave_scratch(void **state)
{
    int result = chdir("/") == 0 ? nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
    free(*state);
    return result;
}

void write_file(const char *path, const char *text)
{
    char *directory = strdup(path);
    for (char *slash = directory; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(directory, 0755);
    }
    free(directory);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    char *content = with_double_quotes(text);
    fputs(content, file);
    free(content);
    assert_int_equal(fclose(file), 0);
}
