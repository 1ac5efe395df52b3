/* The dynamic symbols of a loaded library, in the memory where the loader looks them up. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

typedef ElfW(Sym) elf_symbol;

struct symbol_table {
    uintptr_t base; /* what is added to a symbol's value */
    elf_symbol *symbols;
    const char *names;
    int protection; /* of the pages that hold the symbols */

    const ElfW(Versym) * versions; /* or NULL */
    uint32_t first_defined, end;

    /* The GNU hash table. A library from an old linker has none, and then no buckets. */
    uint32_t bucket_count;
    const uint32_t *buckets;
    const uint32_t *hashes; /* from first_defined on; bit 0 ends a bucket */
};

/* Returns false if the library has no symbols. */
bool symbol_table_read(const struct dl_phdr_info *library, struct symbol_table *table);

/* Finds each version of a function in turn: pass NULL, and then the last result. */
elf_symbol *symbol_table_find(const struct symbol_table *table, const char *name,
                              const elf_symbol *previous);

/* The address of a function's default version, or NULL. */
void *symbol_table_address(const struct symbol_table *table, const char *name);

/* These two enclose changes to the symbols. The first returns false with errno set. */
bool symbol_table_unprotect(const struct symbol_table *table);
void symbol_table_protect(const struct symbol_table *table);

bool library_contains(const struct dl_phdr_info *library, const void *address);
bool library_is_this_one(const struct dl_phdr_info *library);
