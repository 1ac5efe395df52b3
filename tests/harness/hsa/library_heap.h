/* Counts the live heap blocks that libkmd allocated, apart from the runtime's, which leaks some. */
#pragma once

#include "tests/harness/check.h"

#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#define BUCKETS 65521
#define BUCKET_SIZE 32

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static uintptr_t library_code_start, library_code_size;
static void *_Atomic library_blocks[BUCKETS][BUCKET_SIZE];
static atomic_long library_block_count;

static int find_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; strstr(object->dlpi_name, "libkmd.so") && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            library_code_start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            library_code_size = object->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

static void start_counting_library_blocks(void)
{
    dl_iterate_phdr(find_library, NULL);
    CHECK(library_code_size);
}

static int replace_in_bucket(void *block, void *old, void *new)
{
    void *_Atomic *bucket = library_blocks[(uintptr_t)block % BUCKETS];
    for (int i = 0; i < BUCKET_SIZE; i++) {
        void *expected = old;
        if (bucket[i] == old && atomic_compare_exchange_strong(&bucket[i], &expected, new))
            return 1;
    }
    return 0;
}

static void *remember(void *block, void *caller)
{
    if (block && (uintptr_t)caller - library_code_start < library_code_size) {
        CHECK(replace_in_bucket(block, NULL, block));
        library_block_count++;
    }
    return block;
}

static void *forget(void *block)
{
    if (block && replace_in_bucket(block, block, NULL))
        library_block_count--;
    return block;
}

void *malloc(size_t size)
{
    return remember(__libc_malloc(size), __builtin_return_address(0));
}

void *calloc(size_t count, size_t size)
{
    return remember(__libc_calloc(count, size), __builtin_return_address(0));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return remember(__libc_memalign(alignment, size), __builtin_return_address(0));
}

void *realloc(void *block, size_t size)
{
    return remember(__libc_realloc(forget(block), size), __builtin_return_address(0));
}

void free(void *block)
{
    __libc_free(forget(block));
}
