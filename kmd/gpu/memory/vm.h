/* A GPU address space. Each open of a DRM node has one, and KFD acquires it for its queues. */
#pragma once

#include "kmd/gpu/memory/buffer.h"
#include "kmd/gpu/memory/vm_fault.h"

struct mapping {
    struct range addresses;
    struct buffer *buffer;
    uint64_t offset;
    unsigned access;
    unsigned queue_count;                 /* queues that have one of their buffers here */
    atomic_bool is_resolved, is_executed; /* whether a queue may have its span, or its code */
};

struct vm {
    struct shader_memory memory;
    struct gpu *gpu;
    pthread_rwlock_t lock; /* changes also need the system lock */
    struct range_map mappings;
    /* KFD acquires it only once, and it has SVM ranges for as long as that process lasts. */
    bool is_acquired;
    struct svm *svm;
    atomic_bool has_svm_spans; /* since the last new mapping, which one of them could cover */
    /* After a memory fault or a reset, none of the queues here runs again. */
    atomic_bool halted;
    struct vm_fault last_fault; /* under lock; a queue writes it without the system lock */

    /* The scheduler keeps these while there are queues. */
    struct scheduler *scheduler;
    void (*preempt_queues)(struct vm *vm);
    struct shader_core *core;
    unsigned queue_count;
};

/* All but the resolve in vm.memory and vm_record_fault need the system lock. */

void vm_init(struct vm *vm, struct gpu *gpu);
void vm_destroy(struct vm *vm);

/* As a TLB flush does: when it returns, no queue uses a span that was resolved before. */
void vm_flush(struct vm *vm);

/* Whether the addresses are whole pages, and as many follow offset in the buffer. */
bool vm_fits(struct range addresses, const struct buffer *buffer, uint64_t offset);

/* -EINVAL if the addresses do not fit, or are in use. */
int vm_map(struct vm *vm, struct range addresses, struct buffer *buffer, uint64_t offset,
           unsigned access);
void vm_unmap(struct vm *vm, struct mapping *mapping);

/* Unmaps the addresses, keeping the parts of mappings that lie outside them. */
int vm_clear(struct vm *vm, struct range addresses);

/* The lowest mapping that overlaps the addresses, or NULL. */
struct mapping *vm_find(const struct vm *vm, uint64_t start, uint64_t size);

/* Whether vm's GPU can reach the buffer, which may be a peer's. */
bool vm_can_reach(const struct vm *vm, const struct buffer *buffer);

/* Returns what it has recorded. */
struct vm_fault vm_record_fault(struct vm *vm, enum fault_source source, uint64_t address,
                                enum memory_access access);
struct vm_fault vm_last_fault(struct vm *vm);
