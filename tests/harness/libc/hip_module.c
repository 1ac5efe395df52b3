/* Runs saxpy from hsa_probe's sample, whose path is the argument, where HIP has no compiler. */
#include "tests/harness/check.h"

#include <dlfcn.h>

enum {
    COUNT = 1000,
    GROUP_SIZE = 64,
    COPY_BY_ADDRESS = 4,
    ONE_AS_FLOAT = 0x3f800000
};

static void *library;

static int (*function(const char *name))()
{
    void *symbol = dlsym(library, name);
    CHECK(symbol);
    return symbol;
}

int main(int argc, char **argv)
{
    library = dlopen("libamdhip64.so.6", RTLD_NOW);
    CHECK(argc == 2 && library);
    float values[COUNT], factor = 0.5f;
    unsigned count = COUNT;
    for (int i = 0; i < COUNT; i++)
        values[i] = i;

    void *x, *y, *module, *saxpy, *arguments[] = {&y, &x, &factor, &count};
    CHECK(function("hipMalloc")(&x, sizeof values) == 0);
    CHECK(function("hipMalloc")(&y, sizeof values) == 0);
    CHECK(function("hipMemcpy")(x, values, sizeof values, COPY_BY_ADDRESS) == 0);
    CHECK(function("hipMemsetD32")(y, ONE_AS_FLOAT, (size_t)COUNT) == 0);
    CHECK(function("hipModuleLoad")(&module, argv[1]) == 0);
    CHECK(function("hipModuleGetFunction")(&saxpy, module, "saxpy") == 0);
    CHECK(function("hipModuleLaunchKernel")(saxpy, COUNT / GROUP_SIZE + 1, 1, 1, GROUP_SIZE, 1, 1,
                                            0, NULL, arguments, NULL) == 0);
    CHECK(function("hipMemcpy")(values, y, sizeof values, COPY_BY_ADDRESS) == 0);
    for (int i = 0; i < COUNT; i++)
        CHECK(values[i] == 1 + i * factor);
    return 0;
}
