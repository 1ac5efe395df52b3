/* GEM buffers, their addresses, and sync objects, as amdgpu_gem.c and drm_syncobj.c have them. */
#include "kmd/gpu/memory/usage.h"
#include "tests/unit/driver/kernel.h"

#include <pthread.h>
#include <sys/eventfd.h>

#define READ_WRITE (AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE)
#define VA(buffer, name, address, offset, size, ...)                                               \
    DRM(rig.drm, AMDGPU_GEM_VA, buffer, 0, AMDGPU_VA_OP_##name, READ_WRITE, address, offset,       \
        .map_size = size, __VA_ARGS__)

static uint32_t create_buffer(int fd, uint64_t size)
{
    return DRM_ANSWER(fd, AMDGPU_GEM_CREATE, .in = {size, 0, AMDGPU_GEM_DOMAIN_VRAM, 0}).out.handle;
}

/* Four pages, each starting with first plus its number. */
static uint32_t create_numbered_buffer(uint32_t first)
{
    uint32_t buffer = create_buffer(rig.drm, 4 * PAGE);
    uint64_t offset = DRM_ANSWER(rig.drm, AMDGPU_GEM_MMAP, .in.handle = buffer).out.addr_ptr;
    uint32_t *words = (uint32_t *)map_render_node(rig.drm, NULL, 4 * PAGE, offset);
    for (uint32_t i = 0; i < 4; i++)
        words[i * PAGE / 4] = first + i;
    return buffer;
}

static uint32_t create_syncobj(void)
{
    return DRM_ANSWER(rig.drm, SYNCOBJ_CREATE, .flags = 0).handle;
}

static uint64_t point_of(int fd, uint32_t syncobj)
{
    uint64_t point = UINT64_MAX;
    assert_ok(DRM(fd, SYNCOBJ_QUERY, (uintptr_t)&syncobj, (uintptr_t)&point, .count_handles = 1));
    return point;
}

static int wait_for_point(uint32_t syncobj, uint64_t point, uint64_t patience, uint32_t flags)
{
    return DRM(rig.drm, SYNCOBJ_TIMELINE_WAIT, (uintptr_t)&syncobj, (uintptr_t)&point,
               clock_nanoseconds(CLOCK_MONOTONIC) + patience, 1, .flags = flags);
}

TEST(buffers_go_with_the_last_descriptor_of_their_file)
{
    start(MI300X);
    int fd = open_render_node();
    int duplicate = dup(fd);
    uint32_t buffer = create_buffer(fd, MIB);
    assert_errno(DRM(rig.drm, AMDGPU_GEM_MMAP, .in.handle = buffer), ENOENT);
    close_device(fd);
    assert_ok(DRM(duplicate, AMDGPU_GEM_MMAP, .in.handle = buffer));
    assert_int_equal(gpu_memory_usage(0).vram, MIB);
    close_device(duplicate);
    assert_int_equal(gpu_memory_usage(0).vram, 0);
}

TEST(what_does_not_fit_in_vram_goes_to_gtt)
{
    start(RX7900XTX);
    struct drm_amdgpu_gem_create_in info = {0};
    assert_ok(DRM(rig.drm, AMDGPU_GEM_OP, create_buffer(rig.drm, 30 * GIB),
                  AMDGPU_GEM_OP_GET_GEM_CREATE_INFO, (uintptr_t)&info));
    assert_int_equal(info.bo_size, 30 * GIB);
    assert_int_equal(gpu_memory_usage(0).gtt, 30 * GIB);
}

TEST(bad_buffers_and_addresses_are_refused)
{
    start(MI300X);
    assert_errno(DRM(rig.drm, AMDGPU_GEM_CREATE, .in = {0, 0, AMDGPU_GEM_DOMAIN_GTT, 0}), EINVAL);
    assert_errno(DRM(rig.drm, AMDGPU_GEM_CREATE, .in = {PAGE, 0, 1 << 10, 0}), EINVAL);
    assert_errno(DRM(rig.drm, AMDGPU_GEM_USERPTR, (uintptr_t)host_pages(PAGE), PAGE, 0, 0), EACCES);
    assert_errno(DRM(rig.drm, GEM_CLOSE, .handle = 0), EINVAL);

    uint32_t buffer = create_buffer(rig.drm, 2 * PAGE);
    assert_errno(VA(buffer + 1, MAP, GIB, 0, PAGE), ENOENT);
    assert_errno(VA(buffer, MAP, GPU_PAGE, 0, PAGE), EINVAL);
    assert_errno(VA(buffer, MAP, (uint64_t)1 << 47, 0, PAGE), EINVAL);
    assert_errno(VA(buffer, MAP, GIB + 1, 0, PAGE), EINVAL);
    assert_errno(VA(buffer, MAP, GIB, 0, 0), EINVAL);
    assert_errno(VA(buffer, MAP, GIB, PAGE, 2 * PAGE), EINVAL);
    assert_errno(VA(buffer, MAP, GIB, -PAGE, 2 * PAGE), EINVAL);
    assert_errno(VA(buffer, UNMAP, GIB, 0, PAGE), ENOENT);
    assert_ok(VA(buffer, MAP, GIB, 0, 2 * PAGE));
    assert_errno(VA(buffer, MAP, GIB + PAGE, 0, PAGE), EINVAL);
    assert_errno(VA(buffer, UNMAP, GIB + PAGE, 0, PAGE), ENOENT);
}

TEST(replacing_and_clearing_split_a_mapping)
{
    start(MI300X);
    assert_ok(VA(create_numbered_buffer(10), MAP, GIB, 0, 4 * PAGE));
    assert_ok(VA(create_numbered_buffer(20), REPLACE, GIB + PAGE, 2 * PAGE, PAGE));
    assert_ok(VA(0, CLEAR, GIB + 2 * PAGE, 0, PAGE));
    assert_int_equal(read_as_gpu(GIB), 10);
    assert_int_equal(read_as_gpu(GIB + PAGE), 22);
    assert_int_equal(read_as_gpu(GIB + 3 * PAGE), 13);
    assert_true(fault_of_reading(GIB + 2 * PAGE).not_present);
}

TEST(a_mapping_allows_only_what_its_flags_say)
{
    start(MI300X);
    assert_ok(DRM(rig.drm, AMDGPU_GEM_VA, create_numbered_buffer(10), 0, AMDGPU_VA_OP_MAP,
                  AMDGPU_VM_PAGE_READABLE, GIB, .map_size = PAGE));
    assert_int_equal(read_as_gpu(GIB), 10);
    assert_true(fault_of_writing(GIB).read_only);
}

TEST(closing_a_buffer_unmaps_it_everywhere)
{
    const uint64_t high = 0xffff800000000000;
    start(MI300X);
    uint32_t buffer = create_numbered_buffer(10);
    assert_ok(VA(buffer, MAP, GIB, 0, PAGE));
    assert_ok(VA(create_numbered_buffer(20), MAP, 2 * GIB, 0, PAGE));
    assert_ok(VA(buffer, MAP, high, PAGE, PAGE));
    assert_int_equal(read_as_gpu(high), 11);
    assert_ok(DRM(rig.drm, GEM_CLOSE, .handle = buffer));
    assert_int_equal(gpu_memory_usage(0).vram, 4 * PAGE);
    assert_int_equal(read_as_gpu(2 * GIB), 20);
    assert_true(fault_of_reading(GIB).not_present);
}

static void *map_a_little_later(void *buffer)
{
    settle();
    return (void *)(intptr_t)VA(*(uint32_t *)buffer, MAP, GIB, 0, PAGE, .vm_timeline_point = 7,
                                .vm_timeline_syncobj_out = 1);
}

/* Field report: rocm-systems 9601. */
TEST(gem_va_signals_its_timeline_point_after_the_update)
{
    start(MI300X);
    uint32_t buffer = create_numbered_buffer(9601);
    uint32_t timeline = create_syncobj();
    assert_errno(VA(buffer, MAP, GIB, 0, PAGE, .vm_timeline_syncobj_out = timeline + 1), ENOENT);
    assert_errno(
        VA(buffer, MAP, GIB, 0, GIB, .vm_timeline_point = 7, .vm_timeline_syncobj_out = timeline),
        EINVAL);
    assert_int_equal(point_of(rig.drm, timeline), 0);

    pthread_t mapper;
    void *result;
    assert_ok(pthread_create(&mapper, NULL, map_a_little_later, &buffer));
    assert_ok(wait_for_point(timeline, 7, PATIENCE, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT));
    assert_int_equal(read_as_gpu(GIB), 9601);
    assert_true(pthread_join(mapper, &result) == 0 && !result);

    int duplicate = dup(rig.drm);
    int another = open_render_node();
    assert_int_equal(point_of(duplicate, timeline), 7);
    assert_errno(DRM(another, SYNCOBJ_RESET, (uintptr_t)&timeline, .count_handles = 1), ENOENT);
    close_device(duplicate);
    close_device(another);
}

TEST(waits_end_as_the_drivers_do)
{
    start(MI300X);
    uint32_t both[] = {create_syncobj(), create_syncobj()};
    const uint32_t patient = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
    assert_errno(wait_for_point(both[0], 0, 0, 0), EINVAL);
    assert_errno(wait_for_point(both[0], 0, MILLISECOND, patient), ETIME);
    assert_errno(wait_for_point(9, 0, 0, patient), ENOENT);

    assert_ok(DRM(rig.drm, SYNCOBJ_SIGNAL, (uintptr_t)&both[1], .count_handles = 1));
    assert_int_equal(
        DRM_ANSWER(rig.drm, SYNCOBJ_WAIT, (uintptr_t)both, 0, 2, .flags = patient).first_signaled,
        1);
    assert_errno(DRM(rig.drm, SYNCOBJ_WAIT, (uintptr_t)both, 0, 2,
                     .flags = patient | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL),
                 ETIME);
    assert_ok(DRM(rig.drm, SYNCOBJ_TRANSFER, both[1], both[0], .dst_point = 4));
    assert_ok(wait_for_point(both[0], 3, 0, 0));
    assert_errno(wait_for_point(both[0], 5, 0, patient), ETIME);
    assert_ok(DRM(rig.drm, SYNCOBJ_RESET, (uintptr_t)both, .count_handles = 2));
    assert_errno(wait_for_point(both[1], 0, 0, patient), ETIME);
}

TEST(a_descriptor_carries_a_sync_object_to_another_file)
{
    start(MI300X);
    uint32_t syncobj = create_syncobj();
    int fd = DRM_ANSWER(rig.drm, SYNCOBJ_HANDLE_TO_FD, .handle = syncobj).fd;
    int another = open_render_node();
    assert_errno(DRM(another, SYNCOBJ_FD_TO_HANDLE, .fd = rig.drm), EINVAL);
    uint32_t imported = DRM_ANSWER(another, SYNCOBJ_FD_TO_HANDLE, .fd = fd).handle;
    close_device(fd);

    uint64_t point = 12;
    assert_ok(DRM(rig.drm, SYNCOBJ_TIMELINE_SIGNAL, (uintptr_t)&syncobj, (uintptr_t)&point, 1, 0));
    assert_ok(DRM(rig.drm, SYNCOBJ_DESTROY, .handle = syncobj));
    assert_int_equal(point_of(another, imported), 12);
    close_device(another);
}

TEST(only_a_file_that_owns_or_imported_a_buffer_maps_it)
{
    start("{'version':1,'extends':'mi300x','gpus':2}");
    int another = open_render_node();
    struct memory memory = allocate(PAGE, WRITABLE_VRAM);
    assert_errno(map_render_node(another, NULL, PAGE, memory.mmap_offset), EACCES);
    assert_errno(map_render_node(rig.render_nodes[1], NULL, PAGE, memory.mmap_offset), EINVAL);

    int dmabuf = (int)KFD_ANSWER(EXPORT_DMABUF, .handle = memory.handle).dmabuf_fd;
    uint32_t imported = DRM_ANSWER(another, PRIME_FD_TO_HANDLE, .fd = dmabuf).handle;
    assert_true(map_render_node(another, NULL, PAGE, memory.mmap_offset) > 0);
    assert_ok(DRM(another, GEM_CLOSE, .handle = imported));
    assert_errno(map_render_node(another, NULL, PAGE, memory.mmap_offset), EACCES);

    /* Either of a file's two handles is enough. */
    imported = DRM_ANSWER(rig.drm, PRIME_FD_TO_HANDLE, .fd = dmabuf).handle;
    free_memory(memory);
    assert_true(map_render_node(rig.drm, NULL, PAGE, memory.mmap_offset) > 0);
    assert_ok(DRM(rig.drm, GEM_CLOSE, .handle = imported));
    assert_errno(map_render_node(rig.drm, NULL, PAGE, memory.mmap_offset), EACCES);
    close(dmabuf);
    close_device(another);
}

static uint64_t take_count(int event)
{
    eventfd_t count;
    return eventfd_read(event, &count) == 0 ? count : 0;
}

TEST(an_eventfd_is_signalled_once_when_its_point_is_reached)
{
    start(MI300X);
    assert_int_equal((unsigned)DRM_REQUEST_SYNCOBJ_EVENTFD, 0xc01864cf);
    uint32_t syncobj = create_syncobj();
    int event = eventfd(0, EFD_NONBLOCK);
    assert_errno(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj, .flags = 1, .fd = event), EINVAL);
    assert_errno(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj + 1, .fd = event), ENOENT);
    assert_errno(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj, .fd = -1), EBADF);
    assert_errno(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj, .fd = rig.drm), EINVAL);

    int passing = dup(event);
    assert_ok(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj, .point = 2, .fd = passing));
    close(passing);
    for (uint64_t point = 1; point <= 3; point++) {
        assert_ok(DRM(rig.drm, SYNCOBJ_TIMELINE_SIGNAL, (uintptr_t)&syncobj, (uintptr_t)&point,
                      .count_handles = 1));
        assert_int_equal(take_count(event), point == 2);
    }
    assert_ok(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj, .point = 3, .fd = event));
    assert_int_equal(take_count(event), 1);

    /* One that is never reached leaves no descriptor behind. */
    assert_ok(DRM(rig.drm, SYNCOBJ_EVENTFD, syncobj, .point = 4, .fd = event));
    assert_ok(DRM(rig.drm, SYNCOBJ_DESTROY, .handle = syncobj));
    assert_int_equal(take_count(event), 0);
    assert_int_equal(dup(event), passing);
    close(passing);
    close(event);
}

static int set_name(const char *name, size_t length)
{
    return drm_call(rig.drm, 0xc01064d1, (uint64_t[]){length, (uintptr_t)name});
}

TEST(a_clients_name_is_up_to_64_visible_characters)
{
    start(MI300X);
    char name[65];
    memset(name, '~', sizeof name);
    assert_ok(set_name(name, 64));
    assert_ok(set_name(NULL, 0));
    assert_errno(set_name(name, 65), EINVAL);
    assert_errno(set_name("a b", 3), EINVAL);
    assert_errno(set_name("a\0b", 3), EINVAL);
    assert_errno(set_name("\xc3\xa9", 2), EINVAL);
    assert_errno(set_name(NULL, 1), EFAULT);
}

/* drm_ioctl.c allows it on a render node, and gives it the handler drm_invalid_op. */
TEST(a_handle_cannot_be_changed)
{
    start(MI300X);
    uint32_t buffer = create_buffer(rig.drm, PAGE);
    assert_errno(drm_call(rig.drm, 0xc00864d2, (uint32_t[]){buffer, 9}), EINVAL);
    assert_ok(DRM(rig.drm, GEM_CLOSE, .handle = buffer));
}

static void assert_last_fault(int fd, uint64_t page, uint32_t status, uint32_t hub)
{
    uint64_t answer[2] = {1, 1};
    assert_ok(DRM(fd, AMDGPU_INFO, (uintptr_t)answer, sizeof answer, .query = 0x23));
    assert_int_equal(answer[0], page);
    assert_int_equal(answer[1], join_u64(status, hub));
}

/* The fields of the status are those of gc_9_0_sh_mask.h, and the clients those of gmc_v9_0.c. */
#define FAULT_STATUS(permissions, client, is_write)                                                \
    ((permissions) << 4 | (client) << 9 | (is_write) << 18)

TEST(a_file_remembers_the_fault_in_its_address_space)
{
    start(MI300X);
    assert_last_fault(rig.drm, 0, 0, 0);
    uint32_t event = create_event(KFD_EVENT_MEMORY, false);
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    struct aql_packet packet =
        counting_dispatch(load_counting_kernel(KFD_MEM_EXECUTABLE), (void *)(GIB + 8), 1);
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);
    assert_true(event_is_set(event, PATIENCE, NULL));
    assert_said("memory fault writing");
    assert_last_fault(rig.drm, GIB, FAULT_STATUS(5, 8, 1), 0);

    int another = open_render_node();
    assert_last_fault(another, 0, 0, 0);
    close_device(another);
}

TEST(sdma_faults_in_the_graphics_hub_from_gfx10)
{
    start("{'version':1,'gpus':['mi210','rx7900xtx']}");
    fault_of_reading(GIB);
    assert_last_fault(rig.drm, GIB, FAULT_STATUS(3, 0, 0), 1);
    use_gpu(1);
    fault_of_reading(GIB);
    assert_last_fault(rig.drm, GIB, FAULT_STATUS(3, 13, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(buffers_go_with_the_last_descriptor_of_their_file),
        DRIVER_TEST(what_does_not_fit_in_vram_goes_to_gtt),
        DRIVER_TEST(bad_buffers_and_addresses_are_refused),
        DRIVER_TEST(replacing_and_clearing_split_a_mapping),
        DRIVER_TEST(a_mapping_allows_only_what_its_flags_say),
        DRIVER_TEST(closing_a_buffer_unmaps_it_everywhere),
        DRIVER_TEST(gem_va_signals_its_timeline_point_after_the_update),
        DRIVER_TEST(waits_end_as_the_drivers_do),
        DRIVER_TEST(a_descriptor_carries_a_sync_object_to_another_file),
        DRIVER_TEST(only_a_file_that_owns_or_imported_a_buffer_maps_it),
        DRIVER_TEST(an_eventfd_is_signalled_once_when_its_point_is_reached),
        DRIVER_TEST(a_clients_name_is_up_to_64_visible_characters),
        DRIVER_TEST(a_handle_cannot_be_changed),
        DRIVER_TEST(a_file_remembers_the_fault_in_its_address_space),
        DRIVER_TEST(sdma_faults_in_the_graphics_hub_from_gfx10),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
