/*
 * The host writes VRAM through the BAR. The GPU has a mapping of its own, so a page is present in
 * the program's only once the host has touched it. Managed memory has one mapping for both; there
 * each word starts with a mark, and has been written once it holds anything else.
 */
#include "kmd/observe/check/host_writes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kmd/base/host_pages.h"
#include "kmd/base/log.h"
#include "kmd/base/random.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/observe/check/definedness.h"

enum {
    PAGES_AT_ONCE = 512,
    WORDS_AT_ONCE = 1024,
};

#define PAGE_PRESENT_OR_SWAPPED ((uint64_t)3 << 62)

static uint32_t mark_of(const struct allocation *allocation, uint64_t word)
{
    uint64_t state = allocation->mark_seed + word;
    return (uint32_t)next_random(&state);
}

bool fill_with_marks(const struct allocation *allocation)
{
    uint64_t end = div_round_up(allocation->size, 4);
    if (allocation->kind != ALLOCATION_MANAGED || allocation->size > MAX_GARBAGE)
        return false;
    for (uint64_t first = 0; first < end; first += WORDS_AT_ONCE) {
        uint32_t marks[WORDS_AT_ONCE];
        uint64_t count = min_u64(end - first, WORDS_AT_ONCE);
        for (uint64_t i = 0; i < count; i++)
            marks[i] = mark_of(allocation, first + i);
        if (copy_to_user(allocation->range.start + 4 * first, marks, 4 * count))
            return false;
    }
    return true;
}

static void notice_lost_marks(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    uint64_t end = div_round_up(offset + size, 4);
    for (uint64_t first = offset / 4; first < end; first += WORDS_AT_ONCE) {
        uint32_t words[WORDS_AT_ONCE];
        uint64_t count = min_u64(end - first, WORDS_AT_ONCE), run = 0;
        bool is_read = copy_from_user(words, allocation->range.start + 4 * first, 4 * count) == 0;
        for (uint64_t i = 0; i <= count; i++) {
            if (i < count && (!is_read || words[i] != mark_of(allocation, first + i)))
                continue;
            if (run < i)
                define_bytes(allocation, 4 * (first + run), 4 * (i - run));
            run = i + 1;
        }
    }
}

bool watch_host_writes(const struct allocation *allocation)
{
    if (allocation->kind != ALLOCATION_DEVICE)
        return fill_with_marks(allocation);
    /* The host may have touched these pages when they were another allocation's. */
    uint64_t page = host_page_size(), start = round_up(allocation->range.start, page);
    uint64_t end = round_up(allocation->range.start + allocation->size, 4 * KIB) / page * page;
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
    return true;
}

/* Raw calls, as the library's wrappers of open and close take locks. */
static bool read_page_map(uint64_t first_page, uint64_t *entries, size_t count)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long size = (long)(count * sizeof *entries);
    bool is_read = syscall(SYS_pread64, fd, entries, size, first_page * sizeof *entries) == size;
    syscall(SYS_close, fd);
    return is_read;
}

static void notice_present_pages(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    uint64_t page = host_page_size(), start = allocation->range.start;
    uint64_t end = div_round_up(start + offset + size, page);
    for (uint64_t first = (start + offset) / page; first < end; first += PAGES_AT_ONCE) {
        uint64_t entries[PAGES_AT_ONCE], count = min_u64(end - first, PAGES_AT_ONCE);
        if (!read_page_map(first, entries, count)) {
            log_error_once(
                "KMD_CHECK: /proc/self/pagemap cannot be read, so init leaves out global "
                "memory");
            define_bytes(allocation, 0, allocation->size);
            return;
        }
        for (uint64_t i = 0; i < count; i++)
            if (entries[i] & PAGE_PRESENT_OR_SWAPPED)
                define_bytes(allocation, subtract_or_zero((first + i) * page, start), page);
    }
}

void notice_host_writes(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    if (allocation->kind == ALLOCATION_DEVICE)
        notice_present_pages(allocation, offset, size);
    else
        notice_lost_marks(allocation, offset, size);
}
