/* Allocation, mapping and accounting through KFD, and what the GPU can then reach. */
#include "kmd/gpu/memory/usage.h"
#include "kmd/kfd/process.h"
#include "tests/unit/driver/ring.h"

#include <sys/stat.h>

#define TRY(size, kind, ...)                                                                       \
    KFD(ALLOC_MEMORY_OF_GPU, GIB, size, .gpu_id = rig.gpu_id, .flags = kind, __VA_ARGS__)
#define MAKE(address, size, kind, ...)                                                             \
    KFD_ANSWER(ALLOC_MEMORY_OF_GPU, address, size, .gpu_id = rig.gpu_id, .flags = kind, __VA_ARGS__)

TEST(bad_allocations_are_refused)
{
    start("{'version':1,'extends':'rx7900xtx','large_bar':false}");
    assert_errno(TRY(0, KFD_MEM_VRAM), EINVAL);
    assert_errno(TRY(PAGE, KFD_MEM_WRITABLE), EINVAL);
    assert_errno(TRY(PAGE, KFD_MEM_VRAM | KFD_MEM_PUBLIC), EINVAL);
    assert_errno(TRY(DOORBELLS_SIZE / 2, KFD_MEM_DOORBELL), EINVAL);
    assert_errno(TRY(2 * PAGE, KFD_MEM_MMIO), EINVAL);
    assert_errno(TRY(UINT64_MAX, KFD_MEM_VRAM), ENOMEM);
    assert_errno(TRY(PAGE, KFD_MEM_USERPTR, .mmap_offset = 0), EINVAL);
    assert_errno(TRY(PAGE, KFD_MEM_USERPTR, .mmap_offset = reserve_addresses(PAGE)), EFAULT);
    assert_errno(KFD(ALLOC_MEMORY_OF_GPU, GIB, PAGE, .gpu_id = NO_SUCH_GPU, .flags = KFD_MEM_GTT),
                 EINVAL);
    assert_int_equal(gpu_memory_usage(0).vram + gpu_memory_usage(0).gtt, 0);
}

TEST(a_handle_goes_through_its_states_in_order)
{
    start(MI300X);
    uint64_t handle = MAKE(GIB, PAGE, KFD_MEM_VRAM).handle;
    assert_errno(unmap_from_gpu(handle, rig.gpu_id), EINVAL);
    assert_errno(map_to_gpu(handle, NO_SUCH_GPU), EINVAL);
    assert_errno(KFD(MAP_MEMORY_TO_GPU, handle, (uintptr_t)&rig.gpu_id, 0, 0), EINVAL);
    assert_errno(KFD(MAP_MEMORY_TO_GPU, handle, (uintptr_t)&rig.gpu_id, 1, 2), EINVAL);
    assert_ok(map_to_gpu(handle, rig.gpu_id));
    assert_ok(map_to_gpu(handle, rig.gpu_id));
    assert_errno(KFD(FREE_MEMORY_OF_GPU, handle), EBUSY);
    assert_ok(unmap_from_gpu(handle, rig.gpu_id));
    assert_ok(KFD(FREE_MEMORY_OF_GPU, handle));
    assert_errno(KFD(FREE_MEMORY_OF_GPU, handle), EINVAL);
    assert_errno(map_to_gpu(handle, rig.gpu_id), ENOMEM);
}

TEST(addresses_must_be_free_whole_pages)
{
    start(MI300X);
    allocate_at(GIB, 4 * PAGE, KFD_MEM_VRAM);
    const uint64_t addresses[] = {0, GIB - PAGE, GIB + 3 * PAGE, 2 * GIB + 1, -PAGE};
    for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
        assert_errno(map_to_gpu(MAKE(addresses[i], 2 * PAGE, KFD_MEM_VRAM).handle, rig.gpu_id),
                     EINVAL);
    allocate_at(GIB + 4 * PAGE, PAGE, KFD_MEM_VRAM);
}

TEST(vram_runs_out_and_comes_back)
{
    start(MI300X);
    uint64_t available = available_vram();
    assert_in_range(available, rig.gpu->vram_size - 64 * MIB, rig.gpu->vram_size - 8 * MIB);
    assert_errno(TRY(available + 2 * MIB, KFD_MEM_VRAM), ENOMEM);
    uint64_t handle = MAKE(GIB, available, KFD_MEM_VRAM).handle;
    assert_int_equal(gpu_memory_usage(0).vram, available);
    assert_int_equal(available_vram(), 0);
    assert_errno(TRY(2 * MIB, KFD_MEM_VRAM), ENOMEM);
    assert_ok(TRY(2 * MIB, KFD_MEM_GTT));

    assert_ok(KFD(FREE_MEMORY_OF_GPU, handle));
    assert_int_equal(available_vram(), available);
    assert_ok(TRY(1, KFD_MEM_VRAM));
    assert_int_equal(gpu_memory_usage(0).vram, PAGE);
}

TEST(gtt_is_half_of_the_hosts_memory)
{
    start(MI300X);
    assert_ok(TRY(two_socket_host.memory_size / 2, KFD_MEM_GTT));
    assert_errno(TRY(PAGE, KFD_MEM_GTT), ENOMEM);
}

static uint64_t resident_gpu_memory(void)
{
    uint64_t bytes = 0;
    struct stat status;
    for (int fd = 0; fd < 1024; fd++) {
        if (fstat(fd, &status) == 0 && heap_is_marked(&status))
            bytes += status.st_blocks * 512;
    }
    return bytes;
}

TEST(freeing_gives_the_pages_back_and_new_memory_is_zero)
{
    start(MI300X);
    struct memory first = allocate(4 * MIB, WRITABLE_VRAM);
    assert_int_equal(resident_gpu_memory(), 0);
    memset(first.bytes, 1, first.size);
    assert_true(resident_gpu_memory() >= first.size);
    assert_ok(unmap_from_gpu(first.handle, rig.gpu_id));
    assert_ok(KFD(FREE_MEMORY_OF_GPU, first.handle));
    assert_int_equal(resident_gpu_memory(), 0);

    struct memory second = allocate(4 * MIB, WRITABLE_VRAM);
    first.words[0] = 5; /* through the stale mapping */
    assert_int_equal(second.words[0], 0);
    assert_errno(map_render_node(rig.drm, NULL, PAGE, first.mmap_offset), EINVAL);
    assert_errno(map_render_node(rig.drm, NULL, second.size + PAGE, second.mmap_offset), EINVAL);
}

/* Field report: rocm-systems 9003. */
TEST(vram_with_no_cpu_mapping_keeps_its_contents_while_unmapped)
{
    start(MI300X);
    struct memory memory = allocate_at(GIB, 3 * PAGE, WRITABLE_VRAM);
    write_as_gpu(GIB + 2 * PAGE, 9003);
    assert_ok(unmap_from_gpu(memory.handle, rig.gpu_id));
    assert_ok(map_to_gpu(memory.handle, rig.gpu_id));
    assert_int_equal(read_as_gpu(GIB + 2 * PAGE), 9003);
}

/* Field report: rocm-systems 10835. */
TEST(host_memory_that_is_not_mapped_to_the_gpu_faults_and_is_left_alone)
{
    start(MI300X);
    uint32_t *host = host_pages(PAGE);
    host[9] = 10835;
    struct ring bystander = open_ring(KFD_QUEUE_SDMA);
    assert_true(fault_of_writing((uintptr_t)&host[9]).not_present);
    assert_int_equal(host[9], 10835);

    SUBMIT(&bystander, 0);
    settle();
    assert_false(is_drained(&bystander));
}

TEST(memory_faults_once_it_is_unmapped)
{
    start(MI300X);
    struct memory memory = allocate(PAGE, WRITABLE_VRAM);
    write_as_gpu(memory.address, 1);
    assert_ok(unmap_from_gpu(memory.handle, rig.gpu_id));
    assert_true(fault_of_reading(memory.address).not_present);
}

TEST(read_only_memory_faults_on_a_write)
{
    start(MI300X);
    struct memory memory = allocate(PAGE, KFD_MEM_VRAM);
    memory.words[0] = 3;
    assert_int_equal(read_as_gpu(memory.address), 3);
    struct kfd_memory_exception fault = fault_of_writing(memory.address);
    assert_true(fault.read_only && !fault.not_present);
    assert_int_equal(memory.words[0], 3);
}

TEST(user_pages_are_the_processs_own_until_it_unmaps_them)
{
    start(MI300X);
    uint32_t *host = host_pages(2 * PAGE);
    struct kfd_alloc_memory_of_gpu made =
        MAKE(GIB, 2 * PAGE, KFD_MEM_USERPTR | KFD_MEM_WRITABLE, .mmap_offset = (uintptr_t)host);
    assert_ok(map_to_gpu(made.handle, rig.gpu_id));
    assert_errno(map_render_node(rig.drm, NULL, PAGE, made.mmap_offset), EPERM);
    write_as_gpu(GIB + PAGE, 8);
    assert_int_equal(host[PAGE / 4], 8);

    /* The queue is made first, or its buffers could take the addresses. */
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct ring ring = open_ring(KFD_QUEUE_SDMA);
    RUN(&ring, 0);
    munmap(host, PAGE);
    SUBMIT(&ring, SDMA_FENCE(GIB, 1));
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_said("memory fault writing 0x40000000");
}

TEST(an_aql_ring_is_mapped_twice_in_a_row)
{
    start(MI300X);
    allocate_at(GIB, 2 * PAGE, WRITABLE_GTT | KFD_MEM_AQL_QUEUE);
    assert_int_equal(gpu_memory_usage(0).gtt, PAGE);
    write_as_gpu(GIB + PAGE + 8, 6);
    assert_int_equal(read_as_gpu(GIB + 8), 6);
}

TEST(a_peer_reaches_vram_only_through_a_large_bar)
{
    start("{'version':1,'gpus':['rx7900xtx',{'extends':'rx7900xtx','large_bar':false}]}");
    uint32_t ids[] = {rig.machine->gpus[1].gpu_id, rig.machine->gpus[0].gpu_id};
    struct memory open = allocate(PAGE, WRITABLE_VRAM);
    assert_ok(map_to_gpu(open.handle, ids[0]));
    use_gpu(1);
    write_as_gpu(open.address, 4);
    assert_int_equal(open.words[0], 4);

    struct kfd_map_memory both = {MAKE(GIB, PAGE, WRITABLE_VRAM).handle, (uintptr_t)ids, 2, 0};
    assert_errno(kfd_call(KFD_REQUEST(MAP_MEMORY_TO_GPU), &both), EINVAL);
    assert_int_equal(both.n_success, 1);
}

TEST(register_pages_are_mapped_whole)
{
    start(MI300X);
    uint64_t doorbells = kfd_mmap_offset(KFD_MMAP_DOORBELLS, rig.gpu_id);
    assert_errno(map_device(rig.kfd, NULL, DOORBELLS_SIZE + PAGE, doorbells), EINVAL);
    assert_errno(map_device(rig.kfd, NULL, PAGE, kfd_mmap_offset(KFD_MMAP_MMIO, NO_SUCH_GPU)),
                 ENODEV);
    if (PAGE == GPU_PAGE)
        assert_true(map_device(rig.kfd, NULL, PAGE, MAKE(GIB, PAGE, KFD_MEM_MMIO).mmap_offset) > 0);
}

/* The result of mapping a GPU's doorbells and its MMIO page for the second GPU. */
static int map_register_pages_of(unsigned owner)
{
    use_gpu(owner);
    uint32_t peer = rig.machine->gpus[1].gpu_id;
    int result = map_to_gpu(MAKE((owner + 1) * GIB, DOORBELLS_SIZE, KFD_MEM_DOORBELL).handle, peer);
    if (PAGE == GPU_PAGE)
        assert_int_equal(map_to_gpu(MAKE((owner + 1) * MIB, PAGE, KFD_MEM_MMIO).handle, peer),
                         result);
    return result;
}

TEST(a_peer_reaches_register_pages_only_over_pcie)
{
    start("{'version':1,'gpus':[{'extends':'mi300x','large_bar':false,'count':2},"
          "'rx7900xtx','mi250x']}");
    assert_ok(map_to_gpu(MAKE(8 * GIB, PAGE, KFD_MEM_VRAM).handle, rig.machine->gpus[1].gpu_id));
    assert_errno(map_register_pages_of(0), EINVAL);
    assert_ok(map_register_pages_of(1));
    assert_ok(map_register_pages_of(2));
    assert_errno(map_register_pages_of(3), EINVAL); /* its link to the CPU is xGMI */
}

TEST(partitions_of_a_card_reach_each_others_register_pages)
{
    start("{'version':1,'extends':'mi300x-cpx','large_bar':false}");
    assert_ok(map_register_pages_of(0));
}

TEST(a_small_apus_vram_counts_as_gtt)
{
    const uint64_t gtt = two_socket_host.memory_size / 2;
    start("{'version':1,'extends':'780m','vram':'4 GiB'}");
    uint64_t vram = MAKE(GIB, 2 * GIB, KFD_MEM_VRAM).handle;
    assert_errno(TRY(gtt - GIB, KFD_MEM_GTT), ENOMEM);
    assert_ok(KFD(FREE_MEMORY_OF_GPU, vram));
    assert_ok(TRY(gtt - GIB, KFD_MEM_GTT));
    assert_int_equal(available_vram(), GIB);
    assert_errno(TRY(GIB + PAGE, KFD_MEM_VRAM), ENOMEM);
    assert_ok(TRY(GIB, KFD_MEM_VRAM));
}

TEST(a_large_apus_vram_is_its_own)
{
    start("{'version':1,'extends':'strix-halo','vram':'1 TiB'}");
    assert_ok(TRY(two_socket_host.memory_size / 2, KFD_MEM_GTT));
    assert_ok(TRY(GIB, KFD_MEM_VRAM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(bad_allocations_are_refused),
        DRIVER_TEST(a_handle_goes_through_its_states_in_order),
        DRIVER_TEST(addresses_must_be_free_whole_pages),
        DRIVER_TEST(vram_runs_out_and_comes_back),
        DRIVER_TEST(gtt_is_half_of_the_hosts_memory),
        DRIVER_TEST(freeing_gives_the_pages_back_and_new_memory_is_zero),
        DRIVER_TEST(vram_with_no_cpu_mapping_keeps_its_contents_while_unmapped),
        DRIVER_TEST(host_memory_that_is_not_mapped_to_the_gpu_faults_and_is_left_alone),
        DRIVER_TEST(memory_faults_once_it_is_unmapped),
        DRIVER_TEST(read_only_memory_faults_on_a_write),
        DRIVER_TEST(user_pages_are_the_processs_own_until_it_unmaps_them),
        DRIVER_TEST(an_aql_ring_is_mapped_twice_in_a_row),
        DRIVER_TEST(a_peer_reaches_vram_only_through_a_large_bar),
        DRIVER_TEST(register_pages_are_mapped_whole),
        DRIVER_TEST(a_peer_reaches_register_pages_only_over_pcie),
        DRIVER_TEST(partitions_of_a_card_reach_each_others_register_pages),
        DRIVER_TEST(a_small_apus_vram_counts_as_gtt),
        DRIVER_TEST(a_large_apus_vram_is_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
