#include "kmd/observe/report/llvm.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/base/thread.h"
#include "kmd/base/wait.h"

#define TIME_TO_LOAD (10 * SECOND)
#define COMGR_EXECUTABLE 8

/* Those that return an int give zero for success. */
static struct {
    int (*create_data)(int kind, uint64_t *data);
    int (*set_data)(uint64_t data, size_t size, const char *bytes);
    int (*release_data)(uint64_t data);
    int (*create_symbolizer_info)(uint64_t data, void (*print)(const char *, void *),
                                  uint64_t *info);
    int (*symbolize)(uint64_t info, uint64_t address, bool is_code, void *context);
    int (*destroy_symbolizer_info)(uint64_t info);
} comgr;

static char *(*cxa_demangle)(const char *name, char *buffer, size_t *length, int *status);

struct library {
    void (*load)(void);
    atomic_uint is_done;
    _Atomic uint64_t deadline;
};

static void load_comgr(void)
{
    static const char *const names[] = {"libamd_comgr.so.3", "libamd_comgr.so.2"};
    /* One that is loaded comes first: two copies of LLVM may clash. */
    void *library = NULL;
    for (unsigned i = 0; i < 4 && !library; i++)
        library = dlmopen(LM_ID_BASE, names[i % 2], RTLD_LAZY | (i < 2 ? RTLD_NOLOAD : 0));
#define RESOLVE(name) (comgr.name = dlsym(library, "amd_comgr_" #name))
    if (library && RESOLVE(create_data) && RESOLVE(set_data) && RESOLVE(release_data) &&
        RESOLVE(create_symbolizer_info) && RESOLVE(destroy_symbolizer_info))
        RESOLVE(symbolize);
}

static void load_demangler(void)
{
    void *library = dlmopen(LM_ID_BASE, "libstdc++.so.6", RTLD_LAZY);
    cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
}

static void *load_and_announce(void *context)
{
    struct library *library = context;
    library->load();
    announce_change(&library->is_done);
    return NULL;
}

/*
 * A constructor that waits for a kernel holds the dynamic loader's lock, so a queue's thread must
 * not wait for that lock for ever. Another thread loads, and the report does without if it is late.
 */
static bool is_loaded(struct library *library)
{
    uint64_t unset = 0;
    pthread_t thread;
    if (atomic_compare_exchange_strong(&library->deadline, &unset,
                                       monotonic_now() + TIME_TO_LOAD) &&
        start_thread(&thread, "kmd-symbols", load_and_announce, library) == 0)
        pthread_detach(thread);
    while (!library->is_done && monotonic_now() < library->deadline)
        wait_for_change(&library->is_done, 0, library->deadline);
    return library->is_done;
}

char *demangle(const char *name)
{
    static struct library library = {.load = load_demangler};
    bool can_demangle = strncmp(name, "_Z", 2) == 0 && is_loaded(&library) && cxa_demangle;
    char *plain = can_demangle ? cxa_demangle(name, NULL, NULL, NULL) : NULL;
    return plain ? plain : strdup(name);
}

struct line_tables {
    uint64_t data, symbolizer;
};

static void keep_text(const char *text, void *result)
{
    *(char **)result = strdup(text);
}

struct line_tables *line_tables_open(const char *file, size_t size)
{
    static struct library library = {.load = load_comgr};
    struct line_tables *tables =
        is_loaded(&library) && comgr.symbolize ? calloc(1, sizeof *tables) : NULL;
    if (tables && comgr.create_data(COMGR_EXECUTABLE, &tables->data) == 0 &&
        comgr.set_data(tables->data, size, file) == 0 &&
        comgr.create_symbolizer_info(tables->data, keep_text, &tables->symbolizer) == 0)
        return tables;
    line_tables_close(tables);
    return NULL;
}

void line_tables_close(struct line_tables *tables)
{
    if (tables && tables->symbolizer)
        comgr.destroy_symbolizer_info(tables->symbolizer);
    if (tables && tables->data)
        comgr.release_data(tables->data);
    free(tables);
}

char *line_tables_describe(struct line_tables *tables, uint64_t address)
{
    char *text = NULL;
    comgr.symbolize(tables->symbolizer, address, true, &text);
    return text;
}
