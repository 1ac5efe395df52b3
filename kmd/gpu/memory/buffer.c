#include "kmd/gpu/memory/buffer.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/gpu/memory/share.h"

#include <errno.h>
#include <stdlib.h>

/* The limits are amdgpu_amdkfd_reserve_mem_limit's. */
#define PAGE_TABLE_SHARE_SHIFT 14
#define PAGE_TABLE_MINIMUM (8 * MIB)
#define HOST_MEMORY_RESERVE (1536 * MIB)

/* An APU whose own memory is smaller than GTT takes its VRAM from there instead. */
static bool vram_is_gtt(const struct gpu *gpu)
{
    return gpu->info->is_apu && gpu->info->card.vram < machine_gtt_size(gpu->memory->machine);
}

static uint64_t host_memory_available(const struct memory_manager *manager)
{
    uint64_t limit = manager->machine->host_memory_size - (manager->machine->host_memory_size >> 6);
    limit = limit < 2 * HOST_MEMORY_RESERVE ? limit / 2 : limit - HOST_MEMORY_RESERVE;
    return subtract_or_zero(limit, manager->host_memory_used);
}

static uint64_t gtt_available(const struct memory_manager *manager)
{
    return min_u64(host_memory_available(manager),
                   subtract_or_zero(manager->machine->host_memory_size / 2, manager->gtt_used));
}

uint64_t vram_available(struct gpu *gpu)
{
    struct memory_manager *manager = gpu->memory;
    share_collect(manager);

    uint64_t all_memory = manager->machine->host_memory_size;
    for (unsigned i = 0; i < manager->machine->gpu_count; i++)
        all_memory += manager->machine->gpus[i].vram_size;
    uint64_t page_tables = max_u64(all_memory >> PAGE_TABLE_SHARE_SHIFT, PAGE_TABLE_MINIMUM);
    uint64_t limit = min_u64(subtract_or_zero(gpu->info->vram_size, page_tables),
                             faults_vram_limit(manager->faults));
    uint64_t unused = subtract_or_zero(limit, gpu->vram_used);
    return vram_is_gtt(gpu) ? min_u64(unused, gtt_available(manager)) : unused;
}

static uint64_t available(struct gpu *gpu, enum buffer_kind kind)
{
    struct memory_manager *manager = gpu->memory;
    switch (kind) {
    case BUFFER_VRAM:
        return vram_available(gpu);
    case BUFFER_GTT:
        share_collect(manager);
        return gtt_available(manager);
    case BUFFER_USER_PAGES:
        return host_memory_available(manager);
    default:
        return MIB;
    }
}

/* change is a size or, as unsigned arithmetic allows, its negation. */
static void account(const struct buffer *buffer, uint64_t change)
{
    struct gpu *gpu = buffer->gpu;
    if (buffer->imported)
        return;
    if (buffer->kind == BUFFER_VRAM)
        gpu->vram_used += change;
    if (buffer->kind == BUFFER_GTT)
        gpu->gtt_used += change;
    bool is_in_gtt =
        buffer->kind == BUFFER_GTT || (buffer->kind == BUFFER_VRAM && vram_is_gtt(gpu));
    if (is_in_gtt)
        gpu->memory->gtt_used += change;
    if (is_in_gtt || buffer->kind == BUFFER_USER_PAGES)
        gpu->memory->host_memory_used += change;
}

/* Makes a buffer like model. Frees model's pages if it cannot. */
static int create_like(struct buffer model, struct buffer **result)
{
    struct memory_manager *manager = model.gpu->memory;
    struct buffer *buffer = malloc(sizeof *buffer);
    if (buffer) {
        *buffer = model;
        buffer->references = 1;
        buffer->mmap_offset = (struct range){manager->next_mmap_offset, model.size};
    }
    if (!buffer || range_map_insert(&manager->mmap_offsets, &buffer->mmap_offset)) {
        heap_free(&manager->heap, &model.pages);
        free(buffer);
        return -ENOMEM;
    }
    manager->next_mmap_offset += buffer->size;
    account(buffer, buffer->size);
    *result = buffer;
    return 0;
}

/* Returns the size in whole host pages, or 0 if that much is not available. */
static uint64_t pages_if_available(struct gpu *gpu, enum buffer_kind kind, uint64_t size)
{
    uint64_t whole_pages = available(gpu, kind) & -host_page_size();
    return size <= whole_pages ? round_up_to_host_page(size) : 0;
}

int buffer_create(struct gpu *gpu, enum buffer_kind kind, uint64_t size, struct buffer **buffer)
{
    struct buffer model = {.gpu = gpu, .kind = kind, .size = pages_if_available(gpu, kind, size)};
    if (!model.size)
        return size ? -ENOMEM : -EINVAL;
    int error = heap_allocate(&gpu->memory->heap, model.size, &model.pages);
    model.host = model.pages.host;
    return error ? error : create_like(model, buffer);
}

int buffer_wrap_user_pages(struct gpu *gpu, uint64_t address, uint64_t size, bool writable,
                           struct buffer **buffer)
{
    address = untagged_address(address);
    if (!address || address % host_page_size() || !size)
        return -EINVAL;
    struct buffer model = {.gpu = gpu,
                           .kind = BUFFER_USER_PAGES,
                           .size = pages_if_available(gpu, BUFFER_USER_PAGES, size),
                           .host = (uint8_t *)(uintptr_t)address};
    if (!model.size)
        return -ENOMEM;
    return user_range_populate(address, model.size, writable) ? create_like(model, buffer)
                                                              : -EFAULT;
}

int buffer_attach(struct gpu *gpu, enum buffer_kind kind, struct heap_block *pages,
                  struct buffer **buffer)
{
    return create_like((struct buffer){.gpu = gpu,
                                       .kind = kind,
                                       .size = pages->size,
                                       .host = pages->host,
                                       .pages = *pages,
                                       .imported = true},
                       buffer);
}

struct buffer *buffer_get(struct buffer *buffer)
{
    buffer->references++;
    return buffer;
}

void buffer_destroy(struct buffer *buffer)
{
    struct memory_manager *manager = buffer->gpu->memory;
    account(buffer, -buffer->size);
    range_map_remove(&manager->mmap_offsets, &buffer->mmap_offset);
    device_mappings_remove(&manager->svm.device_mappings, &buffer->cpu_mappings);
    heap_free(&manager->heap, &buffer->pages);
    free(buffer->description);
    free(buffer);
}

void buffer_put(struct buffer *buffer)
{
    if (--buffer->references)
        return;
    if (buffer->share)
        share_release(buffer);
    else
        buffer_destroy(buffer);
}

struct buffer_description *buffer_describe(struct buffer *buffer)
{
    if (!buffer->description && (buffer->description = malloc(sizeof *buffer->description))) {
        *buffer->description = (struct buffer_description){
            .size = buffer->size, .kind = buffer->kind, .gpu_id = buffer->gpu->info->gpu_id};
    }
    return buffer->description;
}

struct buffer *buffer_at_offset(struct memory_manager *manager, uint64_t mmap_offset)
{
    struct range *offsets = range_map_find(&manager->mmap_offsets, mmap_offset, 1);
    return offsets && offsets->start == mmap_offset
               ? CONTAINER_OF(offsets, struct buffer, mmap_offset)
               : NULL;
}

int buffer_map(struct buffer *buffer, struct map_request *request)
{
    int error = buffer->kind == BUFFER_USER_PAGES ? -EPERM : heap_map(&buffer->pages, request);
    if (!error) {
        struct range pages = {(uintptr_t)request->address, round_up_to_host_page(request->length)};
        svm_note_device_mapping(&buffer->gpu->memory->svm, pages, &buffer->cpu_mappings);
    }
    return error;
}
