/*
 * AQL, PM4 and SDMA rings. The GPU's few pages lie at low addresses, which small numbers hit. On
 * the host their neighbours are pages that it may not write, and those must stay as they are.
 */
#include "kmd/kfd/queues.h"
#include "tests/fuzz/input.h"
#include "tests/unit/driver/ring.h"

#define FIRST_ADDRESS 0x10000
#define MAX_NAPS 20

enum page {
    DATA,
    MORE_DATA,
    READ_ONLY,
    PACKETS,
    CONTROL,
    NOT_MAPPED,
    PAGE_COUNT
};

static struct pages {
    struct memory usable[PAGE_COUNT], guards[PAGE_COUNT];
    _Atomic uint64_t *doorbells;
} pages_of_gpu[MACHINE_MAX_GPUS];

static struct memory allocate_page(uint64_t address, uint32_t flags)
{
    struct memory page = allocate_at(address, PAGE, flags | KFD_MEM_EXECUTABLE);
    page.bytes = (uint8_t *)map_render_node(rig.drm, NULL, PAGE, page.mmap_offset);
    return page;
}

int LLVMFuzzerInitialize(void)
{
    setenv("KMD_THREADS", "1", 1);
    /* This version does not insist on a whole save area. */
    start("{'version':1,'kfd_version':'1.16',"
          "'gpus':['mi300x','mi210','rx6800xt','rx7900xtx','rx9070xt']}");
    create_event(KFD_EVENT_SIGNAL, false);
    for (unsigned gpu = 0; gpu < rig.machine->gpu_count; gpu++) {
        use_gpu(gpu);
        struct pages *pages = &pages_of_gpu[gpu];
        for (unsigned i = 0; i < PAGE_COUNT; i++) {
            pages->guards[i] = allocate_page(GIB, KFD_MEM_GTT);
            assert_ok(unmap_from_gpu(pages->guards[i].handle, rig.gpu_id));
            pages->usable[i] = allocate_page(FIRST_ADDRESS + i * PAGE,
                                             i == READ_ONLY ? KFD_MEM_GTT : WRITABLE_GTT);
        }
        assert_ok(unmap_from_gpu(pages->usable[NOT_MAPPED].handle, rig.gpu_id));
        pages->doorbells = (void *)map_device(rig.kfd, NULL, DOORBELL_PAGE_SIZE,
                                              kfd_mmap_offset(KFD_MMAP_DOORBELLS, rig.gpu_id));
    }
    return 0;
}

/* One byte gives a small number, or says which kind of word the next bytes give. */
static size_t take_words(struct input *input, _Atomic uint32_t *words, size_t count)
{
    enum {
        ZEROS = 0x80,
        ADDRESS = 0x90,
        PM4_HEADER = 0xb0,
        ANY = 0xc0,
        END = 0xff
    };
    size_t i = 0;
    for (uint32_t byte; i < count && input->size && (byte = take(input, 1)) != END; i++) {
        if (byte < ZEROS)
            words[i] = byte;
        else if (byte < ADDRESS)
            i += byte % 16;
        else if (byte < PM4_HEADER)
            words[i++] = FIRST_ADDRESS + byte % 8 * PAGE + (int8_t)take(input, 1) * 4;
        else if (byte < ANY)
            words[i] = 3u << 30 | byte % 16 << 16 | take(input, 1) << 8;
        else
            words[i] = take(input, 4);
    }
    return min_u64(i, count);
}

static void require_untouched(struct memory page)
{
    static const uint8_t zeros[LARGEST_HOST_PAGE];
    REQUIRE(memcmp(page.bytes, zeros, PAGE) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {bytes, size};
    use_gpu(take(&input, 1) % rig.machine->gpu_count);
    uint32_t type = take(&input, 1) % (KFD_QUEUE_AQL + 1);
    const struct pages *pages = &pages_of_gpu[rig.gpu->index];
    for (unsigned i = 0; i < PAGE_COUNT; i++)
        memset(pages->usable[i].bytes, 0, PAGE);
    size_t words = take_words(&input, pages->usable[PACKETS].words, PAGE / 4);
    take_words(&input, pages->usable[DATA].words, PAGE / 4);
    take_words(&input, pages->usable[CONTROL].words, PAGE / 4);

    uint64_t control = pages->usable[CONTROL].address;
    struct kfd_create_queue made =
        KFD_ANSWER(CREATE_QUEUE, pages->usable[PACKETS].address,
                   control + offsetof(struct aql_queue, write_dispatch_id),
                   control + offsetof(struct aql_queue, read_dispatch_id), .ring_size = PAGE,
                   .gpu_id = rig.gpu_id, .queue_type = type, .queue_percentage = 100);
    uint64_t end = type == KFD_QUEUE_AQL ? words / 16 + 1 : words;
    pages->doorbells[made.doorbell_offset % DOORBELL_PAGE_SIZE / 8] =
        type == KFD_QUEUE_AQL    ? end - 1
        : type == KFD_QUEUE_SDMA ? end * 4
                                 : end;

    /* A stream may well wait or loop for ever; destroying its queue must end that. */
    const struct kfd_queue *queue =
        handle_table_get(&gpu_system_current()->kfd->queues, made.queue_id);
    struct vm *vm = queue->base.vm;
    for (int i = 0; i < MAX_NAPS && !queue->base.failed && queue->base.read_index < end; i++)
        usleep(20);
    assert_ok(KFD(DESTROY_QUEUE, .queue_id = made.queue_id));
    vm->halted = false;

    require_untouched(pages->usable[READ_ONLY]);
    require_untouched(pages->usable[NOT_MAPPED]);
    for (unsigned i = 0; i < PAGE_COUNT; i++)
        require_untouched(pages->guards[i]);
    return 0;
}
