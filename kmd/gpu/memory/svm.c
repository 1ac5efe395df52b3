#include "kmd/gpu/memory/svm.h"

#include "kmd/abi/kfd.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/gpu/memory/heap.h"

#include <errno.h>
#include <stdlib.h>

#define DEFAULT_GRANULARITY 9

struct svm_range {
    struct range pages;
    struct svm_attributes attributes;
    uint64_t log_length; /* of the mmap log, when the attributes were last set */
};

void svm_init(struct svm *svm, bool xnack)
{
    svm->xnack = xnack;
    svm->lowest = UINT64_MAX;
    pthread_rwlock_init(&svm->lock, NULL);
}

struct svm_attributes svm_defaults(const struct svm *svm)
{
    return (struct svm_attributes){.preferred_location = KFD_SVM_ANYWHERE,
                                   .prefetch_location = KFD_SVM_ANYWHERE,
                                   .flags = KFD_SVM_HOST_ACCESS | KFD_SVM_COHERENT,
                                   .granularity = DEFAULT_GRANULARITY,
                                   .access = svm->xnack ? UINT64_MAX : 0};
}

static struct svm_range *first_between(const struct svm *svm, uint64_t start, uint64_t end)
{
    return start < end ? (struct svm_range *)range_map_find(&svm->ranges, start, end - start)
                       : NULL;
}

static struct svm_range *insert(struct svm *svm, uint64_t start, uint64_t end,
                                struct svm_attributes attributes, uint64_t log_length)
{
    struct svm_range *range = malloc(sizeof *range);
    if (range)
        *range = (struct svm_range){{start, end - start}, attributes, log_length};
    if (range && range_map_insert(&svm->ranges, &range->pages) == 0)
        return range;
    free(range);
    return NULL;
}

/* Makes address a boundary between ranges. */
static bool split_at(struct svm *svm, uint64_t address)
{
    struct svm_range *range = first_between(svm, address, address + 1);
    if (!range || range->pages.start == address)
        return true;
    uint64_t end = range_end(&range->pages);
    range->pages.size = address - range->pages.start;
    if (insert(svm, address, end, range->attributes, range->log_length))
        return true;
    range->pages.size = end - range->pages.start;
    return false;
}

int svm_update(struct svm *svm, struct range pages, svm_visitor *change, void *context)
{
    uint64_t end = range_end(&pages);
    pthread_rwlock_wrlock(&svm->lock);
    svm->lowest = min_u64(svm->lowest, pages.start);
    svm->highest = max_u64(svm->highest, end);

    bool ok = split_at(svm, pages.start) && split_at(svm, end);
    for (uint64_t address = pages.start; ok && address < end;) {
        struct svm_range *range = first_between(svm, address, end);
        if (!range || range->pages.start > address)
            range = insert(svm, address, range ? range->pages.start : end, svm_defaults(svm), 0);
        ok = range != NULL;
        if (ok) {
            change(&range->attributes, context);
            range->log_length = svm->mmap_log.length;
            address = range_end(&range->pages);
        }
    }
    pthread_rwlock_unlock(&svm->lock);
    return ok ? 0 : -ENOMEM;
}

bool svm_inspect(struct svm *svm, struct range pages, svm_visitor *look, void *context)
{
    uint64_t address = pages.start;
    pthread_rwlock_rdlock(&svm->lock);
    for (struct svm_range *range; (range = first_between(svm, address, range_end(&pages)));) {
        look(&range->attributes, context);
        address = range_end(&range->pages);
    }
    pthread_rwlock_unlock(&svm->lock);
    return address != pages.start;
}

bool svm_forget(struct svm *svm, struct range pages)
{
    uint64_t end = range_end(&pages);
    if (!first_between(svm, pages.start, end))
        return false;
    pthread_rwlock_wrlock(&svm->lock);
    /* If memory is too short to split a range, all of it goes. */
    split_at(svm, pages.start);
    split_at(svm, end);
    for (struct svm_range *range; (range = first_between(svm, pages.start, end));) {
        range_map_remove(&svm->ranges, &range->pages);
        free(range);
    }
    pthread_rwlock_unlock(&svm->lock);
    return true;
}

bool svm_is_in_use(struct svm *svm, struct range pages)
{
    uint64_t address = pages.start;
    for (const struct svm_range *range; (range = first_between(svm, address, range_end(&pages)));
         address = range_end(&range->pages)) {
        if (mmap_log_is_untouched(&svm->mmap_log, max_u64(address, range->pages.start),
                                  range->log_length))
            return true;
    }
    return false;
}

static bool grants_access(const struct svm_attributes *attributes, unsigned gpu_index)
{
    return (attributes->access | attributes->access_in_place) >> gpu_index & 1;
}

bool svm_is_always_mapped(struct svm *svm, unsigned gpu_index, struct range pages)
{
    for (uint64_t address = pages.start; address < range_end(&pages);) {
        const struct svm_range *range = first_between(svm, address, address + 1);
        if (!range || !grants_access(&range->attributes, gpu_index) ||
            !(range->attributes.flags & KFD_SVM_GPU_ALWAYS_MAPPED))
            return false;
        address = range_end(&range->pages);
    }
    return true;
}

void svm_note_device_mapping(struct svm *svm, struct range pages, struct device_mapping_list *owner)
{
    svm_note_unmap(svm, pages); /* of what was there before */
    device_mappings_add(&svm->device_mappings, pages, owner);
}

void svm_note_map(struct svm *svm, struct range pages)
{
    mmap_log_add(&svm->mmap_log, MMAP_LOG_MAP, pages);
}

/* With no free note the attributes stay, as they do when free() unmaps the pages. */
void svm_note_unmap(struct svm *svm, struct range pages)
{
    mmap_log_add(&svm->mmap_log, MMAP_LOG_UNMAP, pages);
    if (!pages.start || !pages.size || pages.start >= svm->highest ||
        range_end(&pages) <= svm->lowest)
        return;
    for (size_t i = 0; i < MAX_UNMAP_NOTES; i++) {
        uint_fast64_t unused = 0;
        if (atomic_compare_exchange_strong(&svm->unmap_notes[i].start, &unused, pages.start)) {
            svm->unmap_notes[i].size = pages.size;
            svm->has_unmap_notes = true;
            return;
        }
    }
}

bool svm_forget_unmapped(struct svm *svm)
{
    if (!atomic_exchange(&svm->has_unmap_notes, false))
        return false;
    bool any = false;
    for (size_t i = 0; i < MAX_UNMAP_NOTES; i++) {
        uint64_t size = svm->unmap_notes[i].size;
        if (size) {
            any |= svm_forget(svm, (struct range){svm->unmap_notes[i].start, size});
            svm->unmap_notes[i].size = 0;
            svm->unmap_notes[i].start = 0;
        }
    }
    return any;
}

static unsigned allowed_access(const struct svm_attributes *attributes, unsigned gpu_index)
{
    if (!grants_access(attributes, gpu_index))
        return 0;
    return MEMORY_READ | (attributes->flags & KFD_SVM_GPU_READ_ONLY ? 0 : MEMORY_WRITE) |
           (attributes->flags & KFD_SVM_GPU_EXECUTE ? MEMORY_EXECUTE : 0);
}

bool svm_resolve(struct svm *svm, unsigned gpu_index, uint64_t address, enum memory_access access,
                 struct range window, struct memory_span *span)
{
    pthread_rwlock_rdlock(&svm->lock);
    const struct svm_range *range = first_between(svm, address, address + 1);
    struct svm_attributes attributes = range ? range->attributes : svm_defaults(svm);
    struct range pages = range ? range->pages : range_map_gap(&svm->ranges, address, window);
    pthread_rwlock_unlock(&svm->lock);

    unsigned allowed = allowed_access(&attributes, gpu_index);
    if (!(allowed & access))
        return false;

    /* The pages may have gone or changed protection unseen, so ask Linux about each. */
    bool writing = access == MEMORY_WRITE;
    pages = range_intersection(pages, window);
    for (uint64_t size = window.size; !user_range_populate(pages.start, pages.size, writing);) {
        if (pages.size == GPU_PAGE_SIZE)
            return false;
        size = max_u64(GPU_PAGE_SIZE, (uint64_t)1 << (63 - __builtin_clzll(size)) >> 3);
        pages = range_intersection(pages, (struct range){address & -size, size});
    }
    *span = (struct memory_span){pages.start, pages.size, (uint8_t *)(uintptr_t)pages.start,
                                 writing ? allowed : allowed & ~MEMORY_WRITE};
    return true;
}
