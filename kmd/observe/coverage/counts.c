#include "kmd/observe/coverage/counts.h"

#include <stdlib.h>
#include <string.h>

struct count_page {
    _Atomic uint64_t counters[COUNT_SHARDS * PAGE_WORDS];
    struct count_page *next_spare;
};

static struct count_page *spare_pages;

bool counts_init(struct counts *counts, uint32_t code_words)
{
    uint32_t page_count = code_words / PAGE_WORDS + 1;
    counts->pages = calloc(page_count, sizeof(struct count_page *));
    counts->page_count = counts->pages ? page_count : 0;
    return counts->pages != NULL;
}

void counts_clear(struct counts *counts)
{
    for (uint32_t i = 0; i < counts->page_count; i++) {
        if (counts->pages[i]) {
            counts->pages[i]->next_spare = spare_pages;
            spare_pages = counts->pages[i];
        }
    }
    free(counts->pages);
    *counts = (struct counts){0};
}

static struct count_page *take_page(void)
{
    struct count_page *page = spare_pages;
    if (!page)
        return calloc(1, sizeof *page);
    spare_pages = page->next_spare;
    return memset(page, 0, sizeof *page);
}

_Atomic uint64_t *counter_of(struct counts *counts, uint32_t word)
{
    struct count_page **page = &counts->pages[word / PAGE_WORDS];
    if (!*page)
        *page = take_page();
    return *page ? &(*page)->counters[word % PAGE_WORDS] : NULL;
}

uint64_t count_of(const struct counts *counts, uint32_t word)
{
    struct count_page *page = counts->pages[word / PAGE_WORDS];
    uint64_t sum = 0;
    for (unsigned shard = 0; page && shard < COUNT_SHARDS; shard++)
        sum += atomic_load_explicit(&page->counters[shard * PAGE_WORDS + word % PAGE_WORDS],
                                    memory_order_relaxed);
    return sum;
}

void counts_forget_parent(void)
{
    spare_pages = NULL;
}
