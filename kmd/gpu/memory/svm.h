/*
 * Shared virtual memory: the ranges of the process's own memory that GPUs may reach at the same
 * addresses. Pages never move, so locations are only remembered.
 */
#pragma once

#include "kmd/base/range_map.h"
#include "kmd/gpu/memory/device_mappings.h"
#include "kmd/gpu/memory/mmap_log.h"
#include "kmd/shader/shader.h"

#include <pthread.h>

struct svm_attributes {
    uint32_t preferred_location;
    uint32_t prefetch_location;
    uint32_t flags;
    uint32_t granularity;
    uint64_t access; /* a bit for each GPU index */
    uint64_t access_in_place;
};

#define MAX_UNMAP_NOTES 256

struct svm {
    /* With XNACK, a GPU may touch any mapped page that is not denied to it. */
    atomic_bool xnack;
    /* The smallest interval that holds every range there has been; munmap looks without a lock. */
    atomic_uint_fast64_t lowest, highest;
    /* What munmap has taken since the last ioctl. Only freeing a note needs the lock. */
    struct unmap_note {
        atomic_uint_fast64_t start; /* 0 while the note is free */
        atomic_uint_fast64_t size;  /* 0 until it is complete */
    } unmap_notes[MAX_UNMAP_NOTES];
    atomic_uint unmap_note_count;
    struct mmap_log mmap_log;
    struct device_mappings device_mappings;

    pthread_rwlock_t lock; /* changes also need the system lock */
    struct range_map ranges;
};

void svm_init(struct svm *svm, bool xnack);

struct svm_attributes svm_defaults(const struct svm *svm);

typedef void svm_visitor(struct svm_attributes *attributes, void *context);

/* Lets change alter the attributes of exactly the given pages. */
int svm_update(struct svm *svm, struct range pages, svm_visitor *change, void *context);

/* Shows look every range that overlaps the pages. Returns whether there was one. */
bool svm_inspect(struct svm *svm, struct range pages, svm_visitor *look, void *context);

/* Drops the attributes of pages that have been unmapped. Returns whether they had any. */
bool svm_forget(struct svm *svm, struct range pages);

/*
 * Whether some of the pages surely have a range. One on malloc's pages may be left over from a
 * free(), so it does not count. This and the next need the system lock.
 */
bool svm_is_in_use(struct svm *svm, struct range pages);

/* Whether the driver keeps all of the pages mapped for that GPU, as a save area needs. */
bool svm_is_always_mapped(struct svm *svm, unsigned gpu_index, struct range pages);

/* For a new CPU mapping of a buffer or register page. Needs the system lock. */
void svm_note_device_mapping(struct svm *svm, struct range pages,
                             struct device_mapping_list *owner);

/*
 * For mmap and munmap, which an allocator may call with its locks held: these wait for none. The
 * second returns whether the pages may have had a range.
 */
void svm_note_map(struct svm *svm, struct range pages);
bool svm_note_unmap(struct svm *svm, struct range pages);

/* Calls svm_forget for what has been noted. */
bool svm_forget_unmapped(struct svm *svm);

/* The pages of window around address to which that GPU has the same access, which may be none. */
struct memory_span svm_resolve(struct svm *svm, unsigned gpu_index, uint64_t address,
                               struct range window);
