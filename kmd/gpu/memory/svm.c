#include "kmd/gpu/memory/svm.h"

#include "kmd/abi/kfd.h"
#include "kmd/base/util.h"
#include "kmd/gpu/memory/heap.h"

#include <errno.h>
#include <stdlib.h>

#define DEFAULT_GRANULARITY 9
/* Advice and prefetches split a range, and a span joins this many pieces on each side again. */
#define MAX_JOINED_PIECES 64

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

static bool may_have_range(struct svm *svm, struct range pages)
{
    if (pthread_rwlock_tryrdlock(&svm->lock))
        return true;
    bool has_range = first_between(svm, pages.start, range_end(&pages));
    pthread_rwlock_unlock(&svm->lock);
    return has_range;
}

/* With no free note the attributes stay, as they do when free() unmaps the pages. */
bool svm_note_unmap(struct svm *svm, struct range pages)
{
    mmap_log_add(&svm->mmap_log, MMAP_LOG_UNMAP, pages);
    if (!pages.start || !pages.size || pages.start >= svm->highest ||
        range_end(&pages) <= svm->lowest || !may_have_range(svm, pages))
        return false;
    for (struct unmap_note *note = svm->unmap_notes; note < svm->unmap_notes + MAX_UNMAP_NOTES;
         note++) {
        uint_fast64_t unused = 0;
        if (atomic_compare_exchange_strong(&note->start, &unused, pages.start)) {
            svm->unmap_note_count++;
            note->size = pages.size;
            break;
        }
    }
    return true;
}

bool svm_forget_unmapped(struct svm *svm)
{
    bool any = false;
    for (size_t i = 0; i < MAX_UNMAP_NOTES && svm->unmap_note_count; i++) {
        struct unmap_note *note = &svm->unmap_notes[i];
        if (!note->size)
            continue;
        any |= svm_forget(svm, (struct range){note->start, note->size});
        pthread_rwlock_wrlock(&svm->lock);
        note->size = 0;
        note->start = 0;
        svm->unmap_note_count--;
        pthread_rwlock_unlock(&svm->lock);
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

/* Needs the lock. Narrows window to address's side of each note, and says if one holds address. */
static bool is_noted_as_unmapped(const struct svm *svm, uint64_t address, struct range *window)
{
    uint64_t start = window->start, end = range_end(window);
    for (size_t i = 0; i < MAX_UNMAP_NOTES && svm->unmap_note_count; i++) {
        uint64_t size = svm->unmap_notes[i].size;
        if (!size)
            continue;
        struct range pages = {svm->unmap_notes[i].start, size};
        if (range_holds(&pages, address)) {
            *window = range_intersection(*window, pages);
            return true;
        }
        if (pages.start > address)
            end = min_u64(end, pages.start);
        else
            start = max_u64(start, range_end(&pages));
    }
    *window = (struct range){start, end - start};
    return false;
}

static struct memory_span span_of(struct range pages, struct svm_attributes attributes,
                                  unsigned gpu_index)
{
    return (struct memory_span){pages.start, pages.size, (uint8_t *)(uintptr_t)pages.start,
                                allowed_access(&attributes, gpu_index), .is_solid = false};
}

/* Needs the lock. The range, or the gap between two, that holds address. */
static struct memory_span piece_at(const struct svm *svm, unsigned gpu_index, uint64_t address,
                                   struct range window)
{
    const struct svm_range *range = first_between(svm, address, address + 1);
    return range ? span_of(range_intersection(range->pages, window), range->attributes, gpu_index)
                 : span_of(range_map_gap(&svm->ranges, address, window), svm_defaults(svm),
                           gpu_index);
}

/* Needs the lock. */
static struct memory_span joined_pieces_at(const struct svm *svm, unsigned gpu_index,
                                           uint64_t address, struct range window)
{
    struct memory_span span = piece_at(svm, gpu_index, address, window);
    for (int i = 0; i < MAX_JOINED_PIECES && span.start > window.start; i++) {
        struct memory_span below = piece_at(svm, gpu_index, span.start - 1, window);
        if (below.access != span.access)
            break;
        below.size += span.size;
        span = below;
    }
    for (int i = 0; i < MAX_JOINED_PIECES && span.start + span.size < range_end(&window); i++) {
        struct memory_span above = piece_at(svm, gpu_index, span.start + span.size, window);
        if (above.access != span.access)
            break;
        span.size += above.size;
    }
    return span;
}

struct memory_span svm_resolve(struct svm *svm, unsigned gpu_index, uint64_t address,
                               struct range window)
{
    pthread_rwlock_rdlock(&svm->lock);
    struct memory_span span = is_noted_as_unmapped(svm, address, &window)
                                  ? span_of(window, svm_defaults(svm), gpu_index)
                                  : joined_pieces_at(svm, gpu_index, address, window);
    pthread_rwlock_unlock(&svm->lock);
    return span;
}
