#include "kmd/observe/check/allocations.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kmd/base/fork.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/random.h"
#include "kmd/base/util.h"
#include "kmd/observe/check/definedness.h"
#include "kmd/observe/check/host_writes.h"
#include "kmd/observe/report/findings.h"

enum {
    REMEMBERED = 256,
    NEAR = 64 * 1024, /* bytes; an address farther from an allocation says nothing of it */
};

/* What a report needs of an allocation. */
struct extent {
    uint64_t start, size;
    enum allocation_kind kind;
    bool is_freed;
};

static struct {
    pthread_rwlock_t lock; /* for all but the atomics */
    struct range_map map;
    const struct tool_hooks *hooks;
    bool tracks_definedness;
    atomic_uint_fast64_t generation;
    atomic_uint pins;
    struct allocation *retired;
    struct extent released[REMEMBERED];
    unsigned released_count;
} list = {.lock = PTHREAD_RWLOCK_INITIALIZER};

static struct allocation *find_overlap(uint64_t start, uint64_t size)
{
    return (struct allocation *)range_map_find(&list.map, start, size);
}

static struct extent extent_of(const struct allocation *allocation)
{
    return (struct extent){allocation->range.start, allocation->size, allocation->kind,
                           allocation->is_freed};
}

/* Linux would put its next mapping right before managed memory, where it hides an underflow. */
static void *reserve_guard_before(uint64_t start)
{
    void *wanted = (void *)(uintptr_t)(start - round_up_to_host_page(ALLOCATION_GAP));
    void *guard = mmap(wanted, ALLOCATION_GAP, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    return guard == MAP_FAILED ? NULL : guard;
}

/* Needs the write lock. */
static void retire(struct allocation *allocation)
{
    if (allocation->guard)
        munmap(allocation->guard, ALLOCATION_GAP);
    range_map_remove(&list.map, &allocation->range);
    list.generation++;
    allocation->next_retired = list.retired;
    list.retired = allocation;
    while (list.retired && !list.pins) {
        allocation = list.retired;
        list.retired = allocation->next_retired;
        free((void *)allocation->defined_bits);
        free(allocation);
    }
}

/* If memory is short, the allocation goes unchecked. */
static void on_allocated(uint64_t start, uint64_t size, uint64_t taken, enum allocation_kind kind)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return;
    *allocation = (struct allocation){.range = {start, taken}, .size = size, .kind = kind};
    allocation->mark_seed = next_random(&(uint64_t){list.hooks->seed ^ size << 32});
    if (list.tracks_definedness)
        track_definedness(allocation);
    else if (list.hooks->wants_garbage)
        fill_with_marks(allocation);

    pthread_rwlock_wrlock(&list.lock);
    /* ROCr frees some by itself, as when it unmaps them. */
    for (struct allocation *stale; (stale = find_overlap(start, taken));)
        retire(stale);
    if (range_map_insert(&list.map, &allocation->range)) {
        free((void *)allocation->defined_bits);
        free(allocation);
    } else if (kind == ALLOCATION_MANAGED && list.hooks->checks_bounds) {
        allocation->guard = reserve_guard_before(start);
    }
    list.generation++;
    pthread_rwlock_unlock(&list.lock);
}

static bool on_find(uint64_t start, uint64_t *size, uint64_t *taken)
{
    pthread_rwlock_rdlock(&list.lock);
    const struct allocation *allocation = find_overlap(start, 1);
    bool exists = allocation && allocation->range.start == start;
    if (exists) {
        *size = allocation->size;
        *taken = allocation->range.size;
    }
    pthread_rwlock_unlock(&list.lock);
    return exists;
}

static void on_awaited(uint64_t address)
{
    pthread_rwlock_rdlock(&list.lock);
    struct allocation *allocation = find_overlap(address, 1);
    if (allocation)
        allocation->is_awaited = true;
    pthread_rwlock_unlock(&list.lock);
}

static enum freeing on_freed(uint64_t start)
{
    pthread_rwlock_rdlock(&list.lock);
    struct allocation *allocation = find_overlap(start, 1);
    enum freeing freeing = FREED_TWICE;
    if (allocation && !atomic_exchange(&allocation->is_freed, true))
        freeing = allocation->is_awaited ? FREED_AND_AWAITED : FREED;
    pthread_rwlock_unlock(&list.lock);
    return freeing;
}

static void on_released(uint64_t start)
{
    pthread_rwlock_wrlock(&list.lock);
    struct allocation *allocation = find_overlap(start, 1);
    if (allocation) {
        list.released[list.released_count++ % REMEMBERED] = extent_of(allocation);
        retire(allocation);
    }
    pthread_rwlock_unlock(&list.lock);
}

static void on_exported(uint64_t address)
{
    pthread_rwlock_rdlock(&list.lock);
    struct allocation *allocation = find_overlap(address, 1);
    if (allocation)
        allocation->is_tracked = false;
    pthread_rwlock_unlock(&list.lock);
}

static void on_unloaded(void)
{
    pthread_rwlock_wrlock(&list.lock);
    for (struct allocation *allocation; (allocation = find_overlap(0, UINT64_MAX));)
        retire(allocation);
    pthread_rwlock_unlock(&list.lock);
}

static void forget_parent(void)
{
    list = (__typeof__(list)){.lock = PTHREAD_RWLOCK_INITIALIZER};
}

void allocations_start(struct tool_hooks *hooks, bool tracks_definedness)
{
    fork_add_reset(forget_parent);
    list.hooks = hooks;
    list.tracks_definedness = tracks_definedness;
    hooks->allocated = on_allocated;
    hooks->unloaded = on_unloaded;
    hooks->find = on_find;
    hooks->awaited = on_awaited;
    hooks->freed = on_freed;
    hooks->released = on_released;
    hooks->exported = on_exported;
}

void allocations_pin(void)
{
    list.pins++;
}

void allocations_unpin(void)
{
    list.pins--;
}

uint64_t allocations_generation(void)
{
    return atomic_load_explicit(&list.generation, memory_order_acquire);
}

struct zone zone_at(uint64_t address)
{
    const struct range addresses = {0, (uint64_t)1 << 63},
                       beyond = {addresses.size, addresses.size};
    if (!range_holds(&addresses, address))
        return (struct zone){beyond, NULL};
    pthread_rwlock_rdlock(&list.lock);
    struct allocation *allocation = find_overlap(address, 1);
    struct zone zone = {
        allocation ? allocation->range : range_map_gap(&list.map, address, addresses), allocation};
    pthread_rwlock_unlock(&list.lock);
    return zone;
}

static uint64_t distance(uint64_t address, const struct extent *extent)
{
    return address < extent->start ? extent->start - address
                                   : subtract_or_zero(address + 1, extent->start + extent->size);
}

static bool find_nearest(uint64_t address, struct extent *nearest)
{
    uint64_t least = NEAR, next = subtract_or_zero(address, NEAR);
    uint64_t end = min_u64(address, UINT64_MAX - NEAR) + NEAR;
    pthread_rwlock_rdlock(&list.lock);
    for (const struct allocation *allocation;
         next < end && (allocation = find_overlap(next, end - next));
         next = range_end(&allocation->range)) {
        struct extent extent = extent_of(allocation);
        if (distance(address, &extent) < least)
            least = distance(address, &extent), *nearest = extent;
    }
    bool is_taken = find_overlap(address, 1);
    for (unsigned age = 1; !is_taken && least && age <= min_u64(list.released_count, REMEMBERED);
         age++) {
        const struct extent *extent = &list.released[(list.released_count - age) % REMEMBERED];
        if (distance(address, extent) == 0)
            least = 0, *nearest = *extent;
    }
    pthread_rwlock_unlock(&list.lock);
    return least < NEAR;
}

bool describe_address(uint64_t address, char *text, size_t capacity)
{
    static const char kinds[][9] = {"", " host", " managed"};
    struct extent extent = {0};
    if (!find_nearest(address, &extent))
        return false;
    bool is_before = address < extent.start, is_inside = address - extent.start < extent.size;
    uint64_t bytes = is_before   ? extent.start - address
                     : is_inside ? address - extent.start
                                 : address - extent.start - extent.size;
    snprintf(text, capacity, "%lu byte%s %s a %s%lu-byte%s allocation", bytes, plural(bytes),
             is_before   ? "before"
             : is_inside ? "inside"
                         : "after",
             extent.is_freed ? "freed " : "", extent.size, kinds[extent.kind]);
    return true;
}
