/* Registered pages that the program takes away. Each access to them is a GPU memory fault. */
#include "kmd/gpu/system.h"
#include "tests/unit/driver/kernel.h"

#include <sys/syscall.h>

#define SIZE (4 * PAGE)
#define USERPTR_ADDRESS GIB

enum registration {
    AS_USERPTR,
    AS_SVM_RANGE,
    BY_XNACK,
    REGISTRATION_COUNT
};

enum loss {
    UNMAPPED,
    PROTECTED,
    REPLACED,
    TRUNCATED,
    MADE_READ_ONLY,
    LOSS_COUNT
};

static struct {
    int file;
    uint8_t *host;
    uint64_t address; /* for the GPU */
    uint32_t event;
} pages;

static void register_pages(enum registration registration)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, registration == BY_XNACK));
    pages.event = create_event(KFD_EVENT_MEMORY, false);
    pages.file = memfd_create("pages", 0);
    assert_ok(ftruncate(pages.file, SIZE));
    pages.host = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, pages.file, 0);
    pages.address = registration == AS_USERPTR ? USERPTR_ADDRESS : (uintptr_t)pages.host;
    if (registration == AS_USERPTR) {
        uint64_t handle =
            KFD_ANSWER(ALLOC_MEMORY_OF_GPU, pages.address, SIZE, 0, (uintptr_t)pages.host,
                       rig.gpu_id, KFD_MEM_USERPTR | KFD_MEM_WRITABLE)
                .handle;
        assert_ok(map_to_gpu(handle, rig.gpu_id));
    }
    if (registration == AS_SVM_RANGE)
        assert_ok(set_svm(pages.address, SIZE, KFD_SVM_ACCESS, rig.gpu_id));
}

/* Only the last page goes, so that a long access faults part of the way through. */
#define LOST_OFFSET (SIZE - PAGE)

static void lose_last_page(enum loss loss)
{
    /* By number, as ThreadSanitizer takes mmap and munmap for writes that race with the GPU's. */
    void *page = pages.host + LOST_OFFSET;
    if (loss == UNMAPPED)
        assert_ok(syscall(SYS_munmap, page, PAGE));
    else if (loss == TRUNCATED)
        assert_ok(ftruncate(pages.file, LOST_OFFSET));
    else if (loss == REPLACED)
        assert_ptr_equal(syscall(SYS_mmap, page, PAGE, PROT_NONE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1L, 0L),
                         page);
    else
        assert_ok(mprotect(page, PAGE, loss == PROTECTED ? PROT_NONE : PROT_READ));
}

static void assert_fault_and_stop(enum loss loss, bool is_write)
{
    union kfd_event_payload payload = {0};
    assert_true(event_is_set(pages.event, PATIENCE, &payload));
    assert_said(is_write ? "memory fault writing" : "memory fault reading");
    assert_int_equal(payload.memory.va, pages.address + LOST_OFFSET);
    assert_int_equal(payload.memory.read_only, loss == MADE_READ_ONLY);
    assert_int_equal(payload.memory.not_present, loss != MADE_READ_ONLY);
    close(pages.file);
    stop(NULL);
}

/* Submits one packet that reaches into the lost page, by way of those before it if it can. */
typedef void submit_packet(struct ring *ring, uint64_t start, uint64_t lost, uint64_t spare);

static void check_packet(enum kfd_queue_type type, bool is_write, submit_packet *submit)
{
    for (enum registration registration = 0; registration < REGISTRATION_COUNT; registration++) {
        for (enum loss loss = 0; loss < (is_write ? LOSS_COUNT : MADE_READ_ONLY); loss++) {
            register_pages(registration);
            struct ring ring = open_ring(type);
            struct memory spare = allocate(SIZE, WRITABLE_GTT);
            /* A thread that starts under a sanitizer maps pages, which could fill the hole. */
            if (type == KFD_QUEUE_SDMA)
                RUN(&ring, SDMA_FENCE(spare.address, 0));
            else
                RUN(&ring, PM4_WRITE(spare.address, 0));
            lose_last_page(loss);
            submit(&ring, pages.address, pages.address + LOST_OFFSET, spare.address);
            assert_fault_and_stop(loss, is_write);
        }
    }
}

#define PACKET_TEST(name, type, is_write, ...)                                                     \
    static void submit_##name(struct ring *ring, uint64_t start, uint64_t lost, uint64_t spare)    \
    {                                                                                              \
        (void)start, (void)lost, (void)spare;                                                      \
        SUBMIT(ring, __VA_ARGS__);                                                                 \
    }                                                                                              \
    TEST(name)                                                                                     \
    {                                                                                              \
        check_packet(KFD_QUEUE_##type, is_write, submit_##name);                                   \
    }

PACKET_TEST(a_copy_from_them, SDMA, false, SDMA_COPY(spare, start, SIZE))
PACKET_TEST(a_copy_to_them, SDMA, true, SDMA_COPY(start, spare, SIZE))
PACKET_TEST(a_fill, SDMA, true, 11, SPLIT(start), 1, SIZE - 1)
PACKET_TEST(a_write, SDMA, true, 2, SPLIT(lost - 4), 1, 7, 7)
PACKET_TEST(a_fence, SDMA, true, SDMA_FENCE(lost, 1))
PACKET_TEST(a_poll, SDMA, false, SDMA_AWAIT(lost, 1))
PACKET_TEST(an_atomic, PM4, true, PM4(0x1e, 15, SPLIT(lost), 1, 0, 0, 0, 0))
PACKET_TEST(an_indirect_buffer, PM4, false, PM4_INDIRECT(lost, 4))

static void check_kernel(enum registration registration)
{
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
        register_pages(registration);
        submit_looping(pages.address + LOST_OFFSET, FOR_EVER);
        await(*(_Atomic uint32_t *)(pages.host + LOST_OFFSET));
        lose_last_page(loss);
        assert_fault_and_stop(loss, true);
    }
}

TEST(a_kernel_that_is_running_on_user_pages)
{
    check_kernel(AS_USERPTR);
}

TEST(a_kernel_that_is_running_on_a_range)
{
    check_kernel(AS_SVM_RANGE);
}

TEST(a_kernel_that_is_running_with_xnack)
{
    check_kernel(BY_XNACK);
}

TEST(a_kernels_own_code)
{
    register_pages(AS_SVM_RANGE);
    assert_ok(set_svm(pages.address, SIZE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_EXECUTE));
    *(struct kernel_descriptor *)pages.host =
        (struct kernel_descriptor){.code_entry_byte_offset = LOST_OFFSET, .pgm_rsrc1 = RSRC1};
    lose_last_page(PROTECTED);
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    struct aql_packet packet =
        counting_dispatch((struct memory){.address = pages.address}, NULL, 1);
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);

    union kfd_event_payload payload = {0};
    assert_true(event_is_set(pages.event, PATIENCE, &payload));
    assert_true(payload.memory.not_present && payload.memory.va == pages.address + LOST_OFFSET);
    assert_said("memory fault");
}

TEST(new_pages_in_the_place_of_an_unmapped_range_are_out_of_reach)
{
    start(MI300X);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    _Atomic uint32_t *counter = host_pages(PAGE);
    assert_ok(set_svm((uintptr_t)counter, PAGE, KFD_SVM_ACCESS, rig.gpu_id));
    start_looping(counter, FOR_EVER);

    /* What the wrapper of munmap does. The pages that stay stand for new ones. */
    gpu_system_note_unmap(gpu_system_current(), (struct range){(uintptr_t)counter, PAGE});
    assert_said("memory fault writing");
    assert_true(event_is_set(event, PATIENCE, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_copy_from_them),
        DRIVER_TEST(a_copy_to_them),
        DRIVER_TEST(a_fill),
        DRIVER_TEST(a_write),
        DRIVER_TEST(a_fence),
        DRIVER_TEST(a_poll),
        DRIVER_TEST(an_atomic),
        DRIVER_TEST(an_indirect_buffer),
        DRIVER_TEST(a_kernel_that_is_running_on_user_pages),
        DRIVER_TEST(a_kernel_that_is_running_on_a_range),
        DRIVER_TEST(a_kernel_that_is_running_with_xnack),
        DRIVER_TEST(a_kernels_own_code),
        DRIVER_TEST(new_pages_in_the_place_of_an_unmapped_range_are_out_of_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
