/* The heap under limits on file size and descriptors, and its watch on the memory limit. */
#include "kmd/gpu/system.h"
#include "tests/harness/qemu_user.h"
#include "tests/unit/driver/rig.h"

#include <sys/resource.h>

#define FILE_LIMIT (16 * MIB)
#define DESCRIPTOR_LIMIT 64

static struct rlimit usual_file_limit, usual_descriptor_limit;

static struct heap *start_limited(void)
{
    assert_ok(setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_LIMIT, usual_file_limit.rlim_max}));
    assert_ok(setrlimit(RLIMIT_NOFILE,
                        &(struct rlimit){DESCRIPTOR_LIMIT, usual_descriptor_limit.rlim_max}));
    start(MI300X);
    return &gpu_system_current()->memory.heap;
}

static int stop_and_lift_limits(void **state)
{
    setrlimit(RLIMIT_FSIZE, &usual_file_limit);
    setrlimit(RLIMIT_NOFILE, &usual_descriptor_limit);
    return stop(state);
}

static struct heap_block allocate_block(struct heap *heap, uint64_t size)
{
    struct heap_block block;
    assert_ok(heap_allocate(heap, size, &block));
    return block;
}

static uint8_t *map_block(const struct heap_block *block)
{
    struct map_request request = {NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, 0};
    assert_ok(heap_map(block, &request));
    return request.address;
}

/* Allocates and frees enough small blocks to fill a file. */
static void move_to_a_new_file(struct heap *heap)
{
    for (int i = 0; i < 20; i++) {
        struct heap_block block = allocate_block(heap, MIB);
        heap_free(heap, &block);
    }
}

static int heap_descriptors(void)
{
    int count = 0;
    struct stat status;
    for (int fd = 0; fd < DESCRIPTOR_LIMIT; fd++)
        count += fstat(fd, &status) == 0 && heap_is_marked(&status);
    return count;
}

TEST(the_file_size_limit_bounds_what_is_live)
{
    struct heap *heap = start_limited();
    struct heap_block first = allocate_block(heap, 10 * MIB);
    struct heap_block second = allocate_block(heap, 5 * MIB);
    struct heap_block third;
    assert_errno(heap_allocate(heap, 2 * MIB, &third), ENOMEM);
    assert_errno(heap_allocate(heap, GIB, &third), ENOMEM);
    assert_said("ulimit -f");

    heap_free(heap, &first);
    third = allocate_block(heap, 10 * MIB);
    heap_free(heap, &second);
    heap_free(heap, &third);
    first = allocate_block(heap, FILE_LIMIT - PAGE);
    heap_free(heap, &first);
}

TEST(stale_mappings_never_reach_newer_blocks)
{
    struct heap *heap = start_limited();
    uint8_t *stale[300];
    unsigned seed = 1;
    for (size_t i = 0; i < ARRAY_SIZE(stale); i++) {
        uint64_t largest = i % 2 ? FILE_LIMIT - PAGE : MIB;
        struct heap_block block = allocate_block(heap, round_up(rand_r(&seed) % largest + 1, PAGE));
        for (size_t older = 0; older < i; older++)
            *stale[older] = 1;
        stale[i] = map_block(&block);
        assert_int_equal(*stale[i], 0);
        *stale[i] = 2;
        assert_int_equal(*block.host, 2);
        heap_free(heap, &block);
        assert_in_range(heap_descriptors(), 1, 2); /* for large blocks and for small ones */
    }
    for (size_t i = 0; i < ARRAY_SIZE(stale); i++)
        munmap(stale[i], PAGE);
}

TEST(a_survivor_in_each_file_does_not_use_up_the_descriptors)
{
    SKIP_ON_QEMU_USER("has no MADV_REMOVE");
    struct heap *heap = start_limited();
    struct heap_block survivors[3 * DESCRIPTOR_LIMIT];
    for (size_t i = 0; i < ARRAY_SIZE(survivors); i++) {
        survivors[i] = allocate_block(heap, PAGE);
        *survivors[i].host = (uint8_t)i;
        move_to_a_new_file(heap);
    }
    assert_in_range(heap_descriptors(), 1, DESCRIPTOR_LIMIT / 8);
    for (size_t i = 0; i < ARRAY_SIZE(survivors); i++) {
        uint8_t *mapping = map_block(&survivors[i]);
        assert_int_equal((*mapping)++, i);
        assert_int_equal(*survivors[i].host, i + 1);
        heap_free(heap, &survivors[i]);
        munmap(mapping, PAGE);
    }
    assert_int_equal(heap_descriptors(), 1);
}

TEST(a_buffer_in_a_full_file_can_be_shared_and_stays_so)
{
    SKIP_ON_QEMU_USER("has no MADV_REMOVE");
    struct heap *heap = start_limited();
    struct memory memory = allocate(PAGE, WRITABLE_VRAM);
    move_to_a_new_file(heap);
    struct kfd_ipc_export_handle export =
        KFD_ANSWER(IPC_EXPORT_HANDLE, memory.handle, .gpu_id = rig.gpu_id);
    for (int i = 0; i < DESCRIPTOR_LIMIT; i++) {
        allocate(2 * PAGE, WRITABLE_VRAM);
        move_to_a_new_file(heap);
    }
    struct kfd_ipc_import_handle import = {.va_addr = GIB, .gpu_id = rig.gpu_id};
    memcpy(import.share_handle, export.share_handle, sizeof import.share_handle);
    assert_ok(kfd_call(KFD_REQUEST(IPC_IMPORT_HANDLE), &import));
    assert_int_equal(import.mmap_offset, memory.mmap_offset);
}

TEST(only_exporting_fails_once_the_program_has_closed_the_descriptor)
{
    SKIP_ON_QEMU_USER("has no MADV_REMOVE");
    struct heap *heap = start_limited();
    struct memory before = allocate(PAGE, WRITABLE_VRAM);
    close(heap->files.growing->fd);
    const uint64_t sizes[] = {PAGE, 8 * MIB}; /* in the closed file, and in a new one */
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        struct heap_block block = allocate_block(heap, sizes[i]);
        *block.host = 5;
        assert_int_equal(*map_block(&block), 5);
        heap_free(heap, &block);
    }
    assert_errno(KFD(EXPORT_DMABUF, .handle = before.handle), EBADF);
    assert_said("descriptor is gone");
}

TEST(a_thread_watches_only_while_much_is_allocated)
{
    start(MI300X);
    struct heap *heap = &gpu_system_current()->memory.heap;
    struct heap_block small = allocate_block(heap, MIB);
    assert_false(heap->watch.has_thread);
    struct heap_block large = allocate_block(heap, 150 * GIB);
    assert_true(heap->watch.has_thread);
    heap_free(heap, &large);
    assert_false(heap->watch.has_thread);
    heap_free(heap, &small);
}

#define HEAP_TEST(name) cmocka_unit_test_teardown(name, stop_and_lift_limits)

int main(void)
{
    getrlimit(RLIMIT_FSIZE, &usual_file_limit);
    getrlimit(RLIMIT_NOFILE, &usual_descriptor_limit);
    const struct CMUnitTest tests[] = {
        HEAP_TEST(the_file_size_limit_bounds_what_is_live),
        HEAP_TEST(stale_mappings_never_reach_newer_blocks),
        HEAP_TEST(a_survivor_in_each_file_does_not_use_up_the_descriptors),
        HEAP_TEST(a_buffer_in_a_full_file_can_be_shared_and_stays_so),
        HEAP_TEST(only_exporting_fails_once_the_program_has_closed_the_descriptor),
        HEAP_TEST(a_thread_watches_only_while_much_is_allocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
