#include "kmd/preload/lookup.h"

#include "kmd/preload/symbol_table.h"

#include <gnu/lib-names.h>
#include <string.h>

struct search {
    const char *names;
    const char *names_end;
    void **addresses;
    bool is_past_this_library;
};

static int search_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    /* libc comes first only where this library was not preloaded. */
    if (!search->is_past_this_library && strcmp(basename(library->dlpi_name), LIBC_SO) != 0) {
        search->is_past_this_library = library_is_this_one(library);
        return 0;
    }
    struct symbol_table table;
    if (library_is_this_one(library) || !symbol_table_read(library, &table))
        return 0;

    bool has_all = true;
    void **address = search->addresses;
    for (const char *name = search->names; name < search->names_end; name += strlen(name) + 1) {
        if (!*address)
            *address = symbol_table_address(&table, name);
        has_all &= *address++ != NULL;
    }
    return has_all;
}

void lookup_next_functions(const char *names, size_t size, void **addresses)
{
    dl_iterate_phdr(search_library, &(struct search){names, names + size, addresses, false});
}

void *lookup_next_function(const char *name)
{
    void *address = NULL;
    lookup_next_functions(name, strlen(name) + 1, &address);
    return address;
}
