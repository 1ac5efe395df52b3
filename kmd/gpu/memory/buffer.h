/* Buffer objects and the accounting of their memory. Everything here needs the system lock. */
#pragma once

#include "kmd/gpu/memory/manager.h"

enum buffer_kind {
    BUFFER_VRAM,
    BUFFER_GTT,
    BUFFER_USER_PAGES,
    BUFFER_REGISTERS, /* doorbells, the MMIO page and the event page: not accounted */
};

#define BUFFER_METADATA_CAPACITY 256

/* What every holder of a buffer sees of it, in other processes too. */
struct buffer_description {
    uint64_t size;
    uint32_t kind;
    uint32_t gpu_id;
    uint64_t gem_flags; /* AMDGPU_GEM_CREATE_* */
    uint32_t ipc_flags; /* passed from exporter to importer, unread */
    uint32_t metadata_size;
    uint64_t metadata_flags, tiling_info;
    uint8_t metadata[BUFFER_METADATA_CAPACITY];
};

struct buffer {
    unsigned references;
    struct gpu *gpu;
    enum buffer_kind kind;
    uint64_t size;
    uint8_t *host;           /* where the GPU reaches it */
    struct heap_block pages; /* none for user pages */
    bool imported;
    struct range mmap_offset;
    struct device_mapping_list cpu_mappings;
    struct buffer_description *description; /* see buffer_describe */
    struct share *share;                    /* once exported or imported */
};

/* Both return a buffer with one reference. size need not be a multiple of the page size. */
int buffer_create(struct gpu *gpu, enum buffer_kind kind, uint64_t size, struct buffer **buffer);
int buffer_wrap_user_pages(struct gpu *gpu, uint64_t address, uint64_t size, bool writable,
                           struct buffer **buffer);

/* A buffer over pages of another process's heap, which it takes over. */
int buffer_attach(struct gpu *gpu, enum buffer_kind kind, struct heap_block *pages,
                  struct buffer **buffer);

struct buffer *buffer_get(struct buffer *buffer);
void buffer_put(struct buffer *buffer);

/* Frees a buffer that has no references and no share. */
void buffer_destroy(struct buffer *buffer);

/* Made on first use, as few buffers need one. NULL if out of memory. */
struct buffer_description *buffer_describe(struct buffer *buffer);

/* The buffer that an mmap of a DRM node names, or NULL. */
struct buffer *buffer_at_offset(struct memory_manager *manager, uint64_t mmap_offset);

/* Maps the start of the buffer for the CPU. */
int buffer_map(struct buffer *buffer, struct map_request *request);

/* How much more VRAM could be allocated. */
uint64_t vram_available(struct gpu *gpu);
