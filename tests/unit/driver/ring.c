#include "tests/unit/driver/ring.h"

uint64_t save_area_size(void)
{
    return machine_whole_save_area_size(rig.gpu, rig.gpu->cwsr_size);
}

struct ring prepare_ring(enum kfd_queue_type type)
{
    struct ring ring = {.packets = allocate(RING_SIZE, WRITABLE_GTT),
                        .control = allocate(PAGE, WRITABLE_GTT),
                        .save_area = allocate(save_area_size(), KFD_MEM_GTT)};
    ring.aql = (struct aql_queue *)ring.control.bytes;
    for (size_t i = 0; type == KFD_QUEUE_AQL && i < RING_SIZE; i += sizeof(union aql_slot))
        ring.packets.bytes[i] = AQL_INVALID;
    ring.queue = (struct kfd_create_queue){
        .ring_base_address = ring.packets.address,
        .write_pointer_address = (uintptr_t)&ring.aql->write_dispatch_id,
        .read_pointer_address = (uintptr_t)&ring.aql->read_dispatch_id,
        .ring_size = RING_SIZE,
        .gpu_id = rig.gpu_id,
        .queue_type = type,
        .queue_percentage = 100,
        .ctx_save_restore_address = ring.save_area.address,
        .ctx_save_restore_size = rig.gpu->cwsr_size,
        .ctl_stack_size = rig.gpu->ctl_stack_size,
    };
    return ring;
}

void create_queue(struct ring *ring)
{
    assert_ok(kfd_call(KFD_REQUEST(CREATE_QUEUE), &ring->queue));
    uint64_t offset = ring->queue.doorbell_offset;
    intptr_t page = map_device(rig.kfd, NULL, DOORBELLS_SIZE, offset & -(uint64_t)DOORBELLS_SIZE);
    assert_true(page > 0);
    ring->doorbell = (_Atomic uint64_t *)(page + offset % DOORBELLS_SIZE);
}

struct ring open_ring(enum kfd_queue_type type)
{
    struct ring ring = prepare_ring(type);
    create_queue(&ring);
    return ring;
}

void close_ring(struct ring *ring)
{
    assert_ok(KFD(DESTROY_QUEUE, .queue_id = ring->queue.queue_id));
    munmap((char *)ring->doorbell - ring->queue.doorbell_offset % DOORBELLS_SIZE, DOORBELLS_SIZE);
    free_memory(ring->packets);
    free_memory(ring->control);
    free_memory(ring->save_area);
}

/* Backwards, so that an AQL packet's header lands last. */
void place(struct ring *ring, const void *packets, size_t size)
{
    for (size_t offset = size; offset;) {
        uint32_t word;
        offset -= sizeof word;
        memcpy(&word, (const char *)packets + offset, sizeof word);
        ring->packets.words[(ring->written + offset) % RING_SIZE / sizeof word] = word;
    }
    ring->written += size;
}

/* What has been written, in the unit of the queue's pointers. */
static uint64_t write_pointer(const struct ring *ring)
{
    uint32_t type = ring->queue.queue_type;
    return ring->written / (type == KFD_QUEUE_AQL ? 64 : type == KFD_QUEUE_PM4 ? 4 : 1);
}

void ring_doorbell(struct ring *ring)
{
    *(_Atomic uint64_t *)&ring->aql->write_dispatch_id = write_pointer(ring);
    *ring->doorbell = write_pointer(ring) - (ring->queue.queue_type == KFD_QUEUE_AQL);
}

bool is_drained(const struct ring *ring)
{
    bool wraps = ring->queue.queue_type == KFD_QUEUE_PM4;
    return *(_Atomic uint64_t *)&ring->aql->read_dispatch_id ==
           (wraps ? write_pointer(ring) % (RING_SIZE / 4) : write_pointer(ring));
}

uint32_t read_as_gpu(uint64_t address)
{
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    RUN(&ring, SDMA_COPY(ring.control.address, address, 4));
    uint32_t value = ring.control.words[0];
    close_ring(&ring);
    return value;
}

void write_as_gpu(uint64_t address, uint32_t value)
{
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    RUN(&ring, SDMA_FENCE(address, value));
    close_ring(&ring);
}

static struct kfd_memory_exception fault_of(uint64_t address, bool writing)
{
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    uint64_t own = ring.control.address;
    SUBMIT(&ring, SDMA_COPY(writing ? address : own, writing ? own : address, 4));
    union kfd_event_payload payload = {0};
    assert_true(event_is_set(event, PATIENCE, &payload));
    assert_false(is_drained(&ring));
    assert_said(writing ? "memory fault writing" : "memory fault reading");
    assert_int_equal(payload.memory.va, address & -GPU_PAGE);
    assert_int_equal(payload.memory.gpu_id, rig.gpu_id);
    return payload.memory;
}

struct kfd_memory_exception fault_of_reading(uint64_t address)
{
    return fault_of(address, false);
}

struct kfd_memory_exception fault_of_writing(uint64_t address)
{
    return fault_of(address, true);
}
