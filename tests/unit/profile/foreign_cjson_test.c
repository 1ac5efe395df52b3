/* A host that exports cJSON_* symbols of its own is never called, whatever the profile holds. */
#include "tests/unit/profile/support.h"

#include <dlfcn.h>

/* Every function that Debian's libcjson reaches through its PLT. */
#define FOREIGN(name)                                                                              \
    void foreign_##name(void) __asm__("cJSON_" #name);                                             \
    void foreign_##name(void)                                                                      \
    {                                                                                              \
        abort();                                                                                   \
    }

/* clang-format off */
FOREIGN(Delete) FOREIGN(free) FOREIGN(ParseWithOpts) FOREIGN(ParseWithLengthOpts)
FOREIGN(GetObjectItem) FOREIGN(GetObjectItemCaseSensitive) FOREIGN(IsNumber) FOREIGN(IsString)
FOREIGN(CreateNull) FOREIGN(CreateTrue) FOREIGN(CreateFalse) FOREIGN(CreateBool)
FOREIGN(CreateNumber) FOREIGN(CreateString) FOREIGN(CreateRaw) FOREIGN(CreateArray)
FOREIGN(CreateObject) FOREIGN(DetachItemViaPointer) FOREIGN(DetachItemFromArray)
FOREIGN(DetachItemFromObject) FOREIGN(DetachItemFromObjectCaseSensitive)
FOREIGN(ReplaceItemViaPointer)

static void loads_and_stays_local(void **state)
/* clang-format on */
{
    (void)state;
    assert_non_null(dlsym(RTLD_DEFAULT, "cJSON_Delete"));
    assert_null(dlopen("libcjson.so.1", RTLD_NOW | RTLD_NOLOAD));
    machine_free(load_builtin("mi300x", 0));
    assert_null(dlsym(RTLD_DEFAULT, "cJSON_Version"));
}

/* cJSON calls cJSON_Delete on text that it refuses. */
static void survives_mutated_text(void **state)
{
    (void)state;
    static const char original[] =
        "{\"version\":1,\"extends\":\"mi210\",\"name\":\"\\ud83d\\ude00 \\u00e9\xc3\xa9\\\"\","
        "\"gpus\":[{\"count\":2,\"vram\":1.6e+10},\"780m\"],\"large_bar\":false,\"clock_mhz\":-0}";
    static const char alphabet[] = "{}[]:,\"\\u0189dDeE.+- \n\x80\xc3\xef";
    unsigned seed = 1;
    unsigned loaded = 0;
    for (unsigned round = 0; round < 20000; round++) {
        char text[sizeof original];
        memcpy(text, original, sizeof text);
        for (unsigned edit = 0; edit <= round % 3; edit++)
            text[rand_r(&seed) % (sizeof text - 1)] = alphabet[rand_r(&seed) % sizeof alphabet];
        struct profile_error error;
        struct machine *machine = profile_load_on(&two_socket_host, "mutant", text, 0, &error);
        loaded += machine != NULL;
        machine_free(machine);
    }
    assert_in_range(loaded, 100, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_and_stays_local),
        cmocka_unit_test(survives_mutated_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
