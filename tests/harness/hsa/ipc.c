/*
 * One side of a pair that shares VRAM: `exporter` or `importer`, then which side is killed, if any.
 * Each one's standard output is the other's input.
 */
#include "tests/harness/hsa/work.h"

#include <signal.h>

#define COUNT (1 << 20)
#define SIZE (COUNT * sizeof(uint32_t))

static void await_the_others_end(void)
{
    char byte;
    CHECK(read(STDIN_FILENO, &byte, 1) == 0);
}

static void exporter(const char *victim)
{
    long before = vram_in_use();
    void *memory = allocate(vram, SIZE);
    CHECK_HSA(hsa_amd_memory_fill(memory, 7, COUNT));
    hsa_amd_ipc_memory_t handle;
    CHECK_HSA(hsa_amd_ipc_memory_create(memory, SIZE, &handle));
    CHECK(write(STDOUT_FILENO, &handle, sizeof handle) == sizeof handle);

    char byte;
    CHECK(read(STDIN_FILENO, &byte, 1) == 1);
    check_filled(memory, 8, COUNT);
    if (strcmp(victim, "exporter") == 0)
        raise(SIGKILL);
    CHECK(write(STDOUT_FILENO, &byte, 1) == 1);
    await_the_others_end();
    check_filled(memory, 8, COUNT);
    CHECK_HSA(hsa_amd_memory_pool_free(memory));

    /* A dying process may close its pipe before its other files. */
    while (vram_in_use() >= before + (long)SIZE)
        fill_and_check(9);
}

static void importer(const char *victim)
{
    hsa_amd_ipc_memory_t handle;
    void *memory;
    CHECK(read(STDIN_FILENO, &handle, sizeof handle) == sizeof handle);
    CHECK_HSA(hsa_amd_ipc_memory_attach(&handle, SIZE, 1, &gpu, &memory));
    check_filled(memory, 7, COUNT);
    CHECK_HSA(hsa_amd_memory_fill(memory, 8, COUNT));

    char byte = 0;
    CHECK(write(STDOUT_FILENO, &byte, 1) == 1);
    CHECK(read(STDIN_FILENO, &byte, 1) == (strcmp(victim, "exporter") != 0));
    if (strcmp(victim, "importer") == 0)
        raise(SIGKILL);
    check_filled(memory, 8, COUNT);
    CHECK_HSA(hsa_amd_ipc_memory_detach(memory));
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    start_runtime();
    fill_and_check(1);
    (strcmp(arguments[1], "exporter") == 0 ? exporter : importer)(arguments[2]);
    fill_and_check(2);
    CHECK_HSA(hsa_shut_down());
    return 0;
}
