/* What the driver sizes by the host's page, what by the GPU's, and which host addresses it takes.
 */
#include "tests/unit/driver/ring.h"

#define TAG ((uint64_t)0x5a << 56)

static int wrap_user_pages(uint64_t address, uint64_t size)
{
    return KFD(ALLOC_MEMORY_OF_GPU, GIB, size, 0, address, rig.gpu_id, KFD_MEM_USERPTR);
}

TEST(the_smallest_buffer_is_a_host_page)
{
    start(MI300X);
    struct memory memory = allocate(1, WRITABLE_GTT);
    write_as_gpu(memory.address + PAGE - 4, 7);
    assert_int_equal(memory.words[PAGE / 4 - 1], 7);
    assert_errno(map_render_node(rig.drm, NULL, PAGE + 1, memory.mmap_offset), EINVAL);
}

TEST(the_gpu_maps_4_kib_of_a_buffer_at_a_time)
{
    start(MI300X);
    uint32_t *pages = host_pages(2 * PAGE);
    pages[GPU_PAGE / 4] = 7;
    uint32_t handle = DRM_ANSWER(rig.drm, AMDGPU_GEM_USERPTR, (uintptr_t)pages, 2 * PAGE,
                                 .flags = AMDGPU_GEM_USERPTR_REGISTER)
                          .handle;
    assert_ok(DRM(rig.drm, AMDGPU_GEM_VA, handle, 0, AMDGPU_VA_OP_MAP, AMDGPU_VM_PAGE_READABLE,
                  .va_address = GIB + GPU_PAGE, .offset_in_bo = GPU_PAGE, .map_size = GPU_PAGE));
    assert_int_equal(read_as_gpu(GIB + GPU_PAGE), 7);
    assert_int_equal(fault_of_reading(GIB + 2 * GPU_PAGE + 4).va, GIB + 2 * GPU_PAGE);
}

TEST(the_programs_own_memory_comes_in_host_pages)
{
    start(MI300X);
    uint64_t pages = (uintptr_t)host_pages(2 * PAGE), half = PAGE / 2;
    assert_errno(wrap_user_pages(pages + half, PAGE), EINVAL);
    assert_errno(
        DRM(rig.drm, AMDGPU_GEM_USERPTR, pages, half, .flags = AMDGPU_GEM_USERPTR_REGISTER),
        EINVAL);
    assert_errno(set_svm(pages + half, PAGE, KFD_SVM_ACCESS, rig.gpu_id), EINVAL);
    assert_errno(set_svm(pages, half, KFD_SVM_ACCESS, rig.gpu_id), EINVAL);
}

TEST(libdrm_is_told_to_align_to_host_pages)
{
    start(MI300X);
    struct drm_amdgpu_info_device info;
    assert_ok(
        DRM(rig.drm, AMDGPU_INFO, (uintptr_t)&info, sizeof info, .query = AMDGPU_INFO_DEV_INFO));
    assert_int_equal(info.virtual_address_alignment, sysconf(_SC_PAGESIZE));
    assert_int_equal(info.gart_page_size, sysconf(_SC_PAGESIZE));
}

TEST(only_a_host_with_pages_of_4_kib_has_the_mmio_page)
{
    start(MI300X);
    int result = KFD(ALLOC_MEMORY_OF_GPU, GIB, PAGE, .gpu_id = rig.gpu_id, .flags = KFD_MEM_MMIO);
    assert_errno(result, PAGE == 4 * KIB ? 0 : ENOMEM);
}

/* A runtime that computes the sizes itself rounds both parts of a save area up to host pages. */
TEST(a_control_stack_may_be_rounded_up_to_a_host_page)
{
    start(MI300X);
    struct ring ring = prepare_ring(KFD_QUEUE_AQL);
    ring.queue.ctl_stack_size = round_up(rig.gpu->ctl_stack_size, PAGE) + PAGE;
    assert_errno(kfd_call(KFD_REQUEST(CREATE_QUEUE), &ring.queue), EINVAL);
    ring.queue.ctl_stack_size -= PAGE;
    create_queue(&ring);
}

/* With 48 bits, an arm64 stack lies above all that x86-64 gives a program. */
TEST(the_gpu_reaches_the_programs_highest_addresses)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, 1));
    volatile uint32_t on_the_stack = 7;
    assert_int_equal(read_as_gpu((uintptr_t)&on_the_stack), 7);
}

#ifdef __aarch64__
TEST(only_user_pages_may_have_a_tag)
{
    start(MI300X);
    uint32_t *page = host_pages(PAGE);
    *page = 7;
    uint64_t tagged = TAG | (uintptr_t)page;
    assert_errno(set_svm(tagged, PAGE, KFD_SVM_ACCESS, rig.gpu_id), EFAULT);
    uint64_t handle =
        KFD_ANSWER(ALLOC_MEMORY_OF_GPU, GIB, PAGE, 0, tagged, rig.gpu_id, KFD_MEM_USERPTR).handle;
    assert_ok(map_to_gpu(handle, rig.gpu_id));
    assert_int_equal(read_as_gpu(GIB), 7);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(the_smallest_buffer_is_a_host_page),
        DRIVER_TEST(the_gpu_maps_4_kib_of_a_buffer_at_a_time),
        DRIVER_TEST(the_programs_own_memory_comes_in_host_pages),
        DRIVER_TEST(libdrm_is_told_to_align_to_host_pages),
        DRIVER_TEST(only_a_host_with_pages_of_4_kib_has_the_mmio_page),
        DRIVER_TEST(a_control_stack_may_be_rounded_up_to_a_host_page),
        DRIVER_TEST(the_gpu_reaches_the_programs_highest_addresses),
#ifdef __aarch64__
        DRIVER_TEST(only_user_pages_may_have_a_tag),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
