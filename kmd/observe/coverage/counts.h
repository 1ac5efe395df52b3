/* How many work-items have run each instruction of a code object. One thread at a time. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PAGE_WORDS = 256,
    COUNT_SHARDS = 8, /* threads add to different ones, so as not to fight over cache lines */
};

struct counts {
    struct count_page **pages; /* NULL for code that has never been translated */
    uint32_t page_count;
};

/* False if memory is short. */
bool counts_init(struct counts *counts, uint32_t code_words);

/* The counters stay writable, for a kernel that the program unloads while it runs. */
void counts_clear(struct counts *counts);

/*
 * The word's counter in the first shard, or NULL if memory is short. Those of the other shards
 * follow, PAGE_WORDS apart. Any thread may add to them.
 */
_Atomic uint64_t *counter_of(struct counts *counts, uint32_t word);

uint64_t count_of(const struct counts *counts, uint32_t word);

/* Another thread may have been changing the spare pages at the fork. */
void counts_forget_parent(void);
