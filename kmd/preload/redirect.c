#include "kmd/preload/redirect.h"

#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/preload/lookup.h"
#include "kmd/preload/symbol_table.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Before glibc 2.34, libpthread has its own open, close and lseek. */
static const char *const glibc_names[] = {LIBC_SO, LIBPTHREAD_SO};

struct libraries {
    struct dl_phdr_info own;
    struct dl_phdr_info glibc[ARRAY_SIZE(glibc_names)]; /* zero if not loaded */
};

static char obstacle[256]; /* why a function was left as it is, if one was */

static int note_library(struct dl_phdr_info *library, size_t size, void *found)
{
    (void)size;
    struct libraries *libraries = found;
    if (library_is_this_one(library))
        libraries->own = *library;
    for (size_t i = 0; i < ARRAY_SIZE(glibc_names); i++) {
        if (strcmp(basename(library->dlpi_name), glibc_names[i]) == 0)
            libraries->glibc[i] = *library;
    }
    return 0;
}

/*
 * A later library that wraps the same function may not have looked libc's up yet. It would be given
 * our wrapper, which calls it, without end.
 */
static bool is_wrapped_by_another(const struct libraries *libraries, const char *name)
{
    void *next = lookup_next_function(name);
    /* Ours is found for libpthread's functions once libc's have been redirected. */
    if (!next || library_contains(&libraries->own, next))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(glibc_names); i++) {
        if (library_contains(&libraries->glibc[i], next))
            return false;
    }
    Dl_info other;
    if (!*obstacle && dladdr(next, &other))
        snprintf(obstacle, sizeof obstacle, "%s also wraps %s", other.dli_fname, name);
    return true;
}

static void redirect_table(const struct libraries *libraries, const struct symbol_table *wrappers,
                           const struct symbol_table *glibc)
{
    if (!symbol_table_unprotect(glibc)) {
        snprintf(obstacle, sizeof obstacle, "mprotect: %m");
        return;
    }
    for (uint32_t i = wrappers->first_defined; i < wrappers->end; i++) {
        const elf_symbol *wrapper = &wrappers->symbols[i];
        const char *name = wrappers->names + wrapper->st_name;
        elf_symbol *symbol = symbol_table_find(glibc, name, NULL);
        /* Whoever takes dlopen from libc's handle means to get around its wrappers. */
        if (!symbol || strcmp(name, "dlopen") == 0 || is_wrapped_by_another(libraries, name))
            continue;
        for (; symbol; symbol = symbol_table_find(glibc, name, symbol))
            symbol->st_value = wrappers->base + wrapper->st_value - glibc->base;
    }
    symbol_table_protect(glibc);
}

static void redirect(void)
{
    struct libraries libraries = {0};
    dl_iterate_phdr(note_library, &libraries);
    struct symbol_table wrappers, glibc;
    if (!symbol_table_read(&libraries.own, &wrappers))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(glibc_names); i++) {
        if (symbol_table_read(&libraries.glibc[i], &glibc))
            redirect_table(&libraries, &wrappers, &glibc);
    }
}

void redirect_libc_symbols(const char *file, int mode)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    int saved_errno = errno;
    pthread_once(&once, redirect);
    errno = saved_errno;

    bool passes_over_preloads = file && (mode & RTLD_DEEPBIND || !strcmp(basename(file), LIBC_SO));
    if (*obstacle && passes_over_preloads && !atomic_flag_test_and_set(&has_warned))
        log_error("calls made through %s may not reach the emulated GPU: %s", file, obstacle);
}
