#include "kmd/gpu/memory/vm.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"

#include <errno.h>
#include <stdlib.h>

static const struct range host_addresses = {LOWEST_GPU_ADDRESS,
                                            HOST_ADDRESS_LIMIT - LOWEST_GPU_ADDRESS};

struct mapping *vm_find(const struct vm *vm, uint64_t start, uint64_t size)
{
    return (struct mapping *)range_map_find(&vm->mappings, start, size);
}

/* Looks first, so that threads which resolve together do not fight over the cache line. */
static void raise_flag(atomic_bool *flag)
{
    if (!*flag)
        *flag = true;
}

static enum memory_place place_of(const struct vm *vm, const struct buffer *buffer)
{
    if (buffer->kind != BUFFER_VRAM)
        return PLACE_HOST;
    return buffer->gpu->info->card_index == vm->gpu->info->card_index ? PLACE_LOCAL : PLACE_PEER;
}

/* The process's own pages may be gone, which only the access to them will show. */
static bool resolve(struct shader_memory *memory, uint64_t address, enum memory_access access,
                    struct memory_span *span)
{
    struct vm *vm = CONTAINER_OF(memory, struct vm, memory);
    /* The hardware translates 48 bits; the upper half of the space is written sign-extended. */
    uint64_t high_bits = address & -GPU_ADDRESS_LIMIT;
    if (high_bits && high_bits != -GPU_ADDRESS_LIMIT)
        return false;

    *span = (struct memory_span){0};
    pthread_rwlock_rdlock(&vm->lock);
    struct mapping *mapping = vm_find(vm, address - high_bits, 1);
    if (mapping) {
        *span = (struct memory_span){high_bits + mapping->addresses.start,
                                     mapping->addresses.size,
                                     mapping->buffer->host + mapping->offset,
                                     mapping->access,
                                     .is_solid = mapping->buffer->kind != BUFFER_USER_PAGES,
                                     .place = place_of(vm, mapping->buffer)};
        raise_flag(&mapping->is_resolved);
        if (access == MEMORY_EXECUTE)
            raise_flag(&mapping->is_executed);
    } else if (range_holds(&host_addresses, address)) {
        *span = svm_resolve(vm->svm, vm->gpu->info->index, address,
                            range_map_gap(&vm->mappings, address, host_addresses));
        raise_flag(&vm->has_svm_spans);
    }
    pthread_rwlock_unlock(&vm->lock);
    return span->access & access;
}

void vm_flush(struct vm *vm)
{
    vm->memory.mapping_generation++;
    if (vm->queue_count)
        vm->preempt_queues(vm);
}

void vm_init(struct vm *vm, struct gpu *gpu)
{
    *vm = (struct vm){.memory.resolve = resolve, .gpu = gpu};
    pthread_rwlock_init(&vm->lock, NULL);
}

void vm_destroy(struct vm *vm)
{
    vm_clear(vm, (struct range){0, GPU_ADDRESS_LIMIT});
    pthread_rwlock_destroy(&vm->lock);
}

static bool is_valid(struct range addresses)
{
    return addresses.size && (addresses.start | addresses.size) % GPU_PAGE_SIZE == 0 &&
           addresses.start < GPU_ADDRESS_LIMIT &&
           addresses.size <= GPU_ADDRESS_LIMIT - addresses.start;
}

/* Needs the write lock. */
static int insert(struct vm *vm, struct range addresses, struct buffer *buffer, uint64_t offset,
                  unsigned access)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return -ENOMEM;
    *mapping = (struct mapping){
        .addresses = addresses, .buffer = buffer, .offset = offset, .access = access};
    int error = range_map_insert(&vm->mappings, &mapping->addresses);
    if (error) {
        free(mapping);
        return error == -EEXIST ? -EINVAL : error;
    }
    buffer_get(buffer);
    return 0;
}

bool vm_fits(struct range addresses, const struct buffer *buffer, uint64_t offset)
{
    return is_valid(addresses) && offset % GPU_PAGE_SIZE == 0 && offset <= buffer->size &&
           addresses.size <= buffer->size - offset;
}

int vm_map(struct vm *vm, struct range addresses, struct buffer *buffer, uint64_t offset,
           unsigned access)
{
    if (!vm_fits(addresses, buffer, offset))
        return -EINVAL;
    pthread_rwlock_wrlock(&vm->lock);
    int error = insert(vm, addresses, buffer, offset, access);
    pthread_rwlock_unlock(&vm->lock);
    if (!error && atomic_exchange(&vm->has_svm_spans, false))
        vm_flush(vm);
    return error;
}

/* Removes the part of mapping that lies in hole. */
static int cut(struct vm *vm, struct mapping *mapping, struct range hole)
{
    struct range old = mapping->addresses;
    hole = range_intersection(hole, old);
    struct range rests[] = {{old.start, hole.start - old.start},
                            {range_end(&hole), range_end(&old) - range_end(&hole)}};
    int error = 0;
    pthread_rwlock_wrlock(&vm->lock);
    range_map_remove(&vm->mappings, &mapping->addresses);
    for (size_t i = 0; i < ARRAY_SIZE(rests) && !error; i++) {
        if (rests[i].size)
            error = insert(vm, rests[i], mapping->buffer,
                           mapping->offset + rests[i].start - old.start, mapping->access);
    }
    pthread_rwlock_unlock(&vm->lock);

    if (mapping->is_executed)
        vm->memory.code_generation++;
    if (mapping->is_resolved)
        vm_flush(vm);
    buffer_put(mapping->buffer);
    free(mapping);
    return error;
}

void vm_unmap(struct vm *vm, struct mapping *mapping)
{
    cut(vm, mapping, mapping->addresses);
}

int vm_clear(struct vm *vm, struct range addresses)
{
    int error = is_valid(addresses) ? 0 : -EINVAL;
    for (struct mapping *mapping;
         !error && (mapping = vm_find(vm, addresses.start, addresses.size));)
        error = cut(vm, mapping, addresses);
    return error;
}

bool vm_can_reach(const struct vm *vm, const struct buffer *buffer)
{
    const struct machine_gpu *own = vm->gpu->info;
    const struct machine_gpu *owner = buffer->gpu->info;
    if (own->card_index == owner->card_index || own->is_apu)
        return true;
    bool has_large_bar = owner->visible_vram_size >= owner->vram_size;
    /* Register pages are reached over PCIe, even within a hive. */
    if (buffer->kind == BUFFER_REGISTERS)
        return has_large_bar && !owner->card.xgmi_to_cpu;
    return buffer->kind != BUFFER_VRAM || has_large_bar ||
           (own->hive_id && own->hive_id == owner->hive_id);
}

static bool is_readable(struct vm *vm, uint64_t address)
{
    struct memory_span span;
    uint64_t page = address & -GPU_PAGE_SIZE;
    return resolve(&vm->memory, page, MEMORY_READ, &span) &&
           user_range_is_readable((uintptr_t)span.host + (page - span.start), 1);
}

struct vm_fault vm_record_fault(struct vm *vm, enum fault_source source, uint64_t address,
                                enum memory_access access)
{
    struct vm_fault fault = {.source = source,
                             .page = address & -GPU_PAGE_SIZE,
                             .is_write = access == MEMORY_WRITE,
                             .is_execute = access == MEMORY_EXECUTE,
                             .is_present = is_readable(vm, address)};
    pthread_rwlock_wrlock(&vm->lock);
    vm->last_fault = fault;
    pthread_rwlock_unlock(&vm->lock);
    return fault;
}

struct vm_fault vm_last_fault(struct vm *vm)
{
    pthread_rwlock_rdlock(&vm->lock);
    struct vm_fault fault = vm->last_fault;
    pthread_rwlock_unlock(&vm->lock);
    return fault;
}
