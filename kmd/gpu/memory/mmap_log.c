#include "kmd/gpu/memory/mmap_log.h"

#include "kmd/base/util.h"
#include "kmd/gpu/memory/heap.h"

#define FIRST_PAGE_BITS 36
#define PAGE_COUNT_BITS 27

/* One word, so that it is written at once. */
union entry {
    struct {
        uint64_t first_page : FIRST_PAGE_BITS;
        uint64_t page_count : PAGE_COUNT_BITS;
        uint64_t call : 1;
    };
    uint64_t word;
};

void mmap_log_add(struct mmap_log *log, enum mmap_log_call call, struct range pages)
{
    const uint64_t most_pages = ((uint64_t)1 << PAGE_COUNT_BITS) - 1;
    uint64_t end = min_u64(range_end(&pages) / GPU_PAGE_SIZE, (uint64_t)1 << FIRST_PAGE_BITS);
    for (uint64_t page = pages.start / GPU_PAGE_SIZE; page < end; page += most_pages) {
        union entry entry = {{page, min_u64(end - page, most_pages), call}};
        log->entries[log->length++ % MMAP_LOG_SIZE] = entry.word;
    }
}

bool mmap_log_is_untouched(const struct mmap_log *log, uint64_t page, uint64_t length)
{
    uint64_t end = log->length;
    uint64_t oldest = end - min_u64(end, MMAP_LOG_SIZE);
    for (uint64_t index = end; index-- > oldest;) {
        union entry entry = {.word = log->entries[index % MMAP_LOG_SIZE]};
        if (page / GPU_PAGE_SIZE - entry.first_page < entry.page_count)
            return entry.call == MMAP_LOG_MAP && index < length;
    }
    return false;
}
