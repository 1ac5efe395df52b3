/* Shared virtual memory, as amdkfd's kfd_svm.c has it. */
#include "kmd/gpu/system.h"
#include "tests/harness/qemu_user.h"
#include "tests/unit/driver/ring.h"

static struct kfd_svm_attribute get(uint64_t address, uint64_t size, uint32_t type)
{
    struct kfd_svm_attribute attribute = {type, rig.gpu_id};
    assert_ok(call_svm(KFD_SVM_GET, address, size, &attribute));
    return attribute;
}

static uint64_t begin(bool xnack)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, xnack));
    return (uintptr_t)host_pages(4 * PAGE);
}

TEST(bad_requests_are_refused)
{
    uint64_t pages = begin(false);
    assert_errno(set_svm(pages + 1, PAGE, KFD_SVM_GRANULARITY, 1), EINVAL);
    assert_errno(set_svm(pages, 1, KFD_SVM_GRANULARITY, 1), EINVAL);
    assert_errno(set_svm(pages, 0, KFD_SVM_GRANULARITY, 1), EINVAL);
    assert_errno(set_svm(pages, PAGE, KFD_SVM_GRANULARITY + 1, 1), EINVAL);
    assert_errno(set_svm(pages, PAGE, KFD_SVM_ACCESS, NO_SUCH_GPU), EINVAL);
    assert_errno(set_svm(pages, PAGE, KFD_SVM_PREFETCH_LOCATION, KFD_SVM_ANYWHERE), EINVAL);
    assert_errno(set_svm(pages, -PAGE, KFD_SVM_GRANULARITY, 1), EFAULT);
    allocate_at(pages, PAGE, KFD_MEM_GTT);
    assert_errno(set_svm(pages, PAGE, KFD_SVM_GRANULARITY, 1), EADDRINUSE);
    assert_errno(KFD(SVM, pages, PAGE, KFD_SVM_SET, 1), EINVAL); /* the attribute is missing */
}

TEST(unmapped_pages_are_refused)
{
    SKIP_ON_QEMU_USER("lets madvise succeed on unmapped pages");
    begin(false);
    assert_errno(set_svm(PAGE, PAGE, KFD_SVM_GRANULARITY, 1), EFAULT);
}

TEST(new_pages_have_the_defaults)
{
    uint64_t pages = begin(false);
    assert_int_equal(get(pages, PAGE, KFD_SVM_PREFERRED_LOCATION).value, KFD_SVM_ANYWHERE);
    assert_int_equal(get(pages, PAGE, KFD_SVM_SET_FLAGS).value, 3);
    assert_int_equal(get(pages, PAGE, KFD_SVM_GRANULARITY).value, 9);
    assert_int_equal(get(pages, PAGE, KFD_SVM_ACCESS).type, KFD_SVM_NO_ACCESS);
    assert_ok(KFD(SET_XNACK_MODE, 1));
    assert_int_equal(get(pages, PAGE, KFD_SVM_ACCESS).type, KFD_SVM_ACCESS);
}

TEST(a_query_gives_what_its_ranges_have_in_common)
{
    uint64_t pages = begin(false);
    assert_ok(set_svm(pages, 3 * PAGE, KFD_SVM_PREFETCH_LOCATION, rig.gpu_id));
    assert_ok(set_svm(pages + PAGE, PAGE, KFD_SVM_PREFETCH_LOCATION, KFD_SVM_IN_SYSTEM_MEMORY));
    assert_ok(set_svm(pages + PAGE, 2 * PAGE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_READ_ONLY));
    assert_ok(set_svm(pages + 2 * PAGE, PAGE, KFD_SVM_GRANULARITY, 4));

    assert_int_equal(get(pages + 2 * PAGE, PAGE, KFD_SVM_PREFETCH_LOCATION).value, rig.gpu_id);
    assert_int_equal(get(pages, 2 * PAGE, KFD_SVM_PREFETCH_LOCATION).value, KFD_SVM_ANYWHERE);
    assert_int_equal(get(pages + PAGE, 2 * PAGE, KFD_SVM_SET_FLAGS).value, 3 | 8);
    assert_int_equal(get(pages, 3 * PAGE, KFD_SVM_SET_FLAGS).value, 3);
    assert_int_equal(get(pages, 3 * PAGE, KFD_SVM_CLEAR_FLAGS).value, ~(3u | 8));
    assert_int_equal(get(pages, 3 * PAGE, KFD_SVM_GRANULARITY).value, 4);
}

TEST(a_prefetch_to_a_new_place_is_reported_as_a_migration)
{
    uint64_t pages = begin(false);
    int events = (int)KFD_ANSWER(SMI_EVENTS, .gpuid = rig.gpu_id).anon_fd;
    uint64_t mask = UINT64_MAX;
    assert_int_equal(write(events, &mask, sizeof mask), sizeof mask);
    const uint32_t places[] = {KFD_SVM_IN_SYSTEM_MEMORY, rig.gpu_id, rig.gpu_id};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++)
        assert_ok(set_svm(pages, 2 * PAGE, KFD_SVM_PREFETCH_LOCATION, places[i]));

    /* KFD_EVENT_FMT_MIGRATE_START and _END, after their times. */
    char text[512] = "", first[96], second[96], expected[96];
    int length = 0;
    assert_true(read(events, text, sizeof text - 1) > 0);
    assert_int_equal(sscanf(text, "5 %*u %95[^\n] 6 %*u %95[^\n] %n", first, second, &length), 2);
    assert_int_equal(length, strlen(text));
    snprintf(expected, sizeof expected, "-%d @%lx(2) 0->%x %x:ffffffff 0", getpid(), pages / PAGE,
             rig.gpu_id, rig.gpu_id);
    assert_string_equal(first, expected);
    snprintf(expected, sizeof expected, "-%d @%lx(2) 0->%x 0 0", getpid(), pages / PAGE,
             rig.gpu_id);
    assert_string_equal(second, expected);
    close(events);
}

TEST(random_changes_agree_with_a_value_for_each_page)
{
    enum {
        COUNT = 32
    };
    start(MI300X);
    uint64_t pages = (uintptr_t)host_pages(COUNT * PAGE);
    uint32_t model[COUNT];
    for (unsigned round = 0, seed = 1; round < 300; round++) {
        unsigned first = round ? rand_r(&seed) % COUNT : 0;
        unsigned count = round ? 1 + rand_r(&seed) % (COUNT - first) : COUNT;
        bool unmaps = rand_r(&seed) % 4 == 0;
        struct range range = {pages + first * PAGE, count * PAGE};
        if (unmaps)
            svm_note_unmap(&gpu_system_current()->memory.svm, range);
        else
            assert_ok(set_svm(range.start, range.size, KFD_SVM_GRANULARITY, round % 60));
        for (unsigned i = first; i < first + count; i++)
            model[i] = unmaps ? 9 : round % 60;
        for (unsigned i = 0; i < COUNT; i++)
            assert_int_equal(get(pages + i * PAGE, PAGE, KFD_SVM_GRANULARITY).value, model[i]);
    }
}

TEST(without_xnack_only_granted_pages_can_be_reached)
{
    uint64_t pages = begin(false);
    assert_ok(set_svm(pages, PAGE, KFD_SVM_ACCESS, rig.gpu_id));
    assert_ok(set_svm(pages + PAGE, PAGE, KFD_SVM_ACCESS_IN_PLACE, rig.gpu_id));
    write_as_gpu(pages + PAGE, 5);
    assert_int_equal(*(uint32_t *)(pages + PAGE), 5);
    assert_int_equal(read_as_gpu(pages), 0);
    assert_true(fault_of_reading(pages + 2 * PAGE).not_present);
}

TEST(with_xnack_any_page_can_be_reached_unless_it_is_denied)
{
    uint64_t pages = begin(true);
    assert_ok(set_svm(pages + PAGE, PAGE, KFD_SVM_NO_ACCESS, rig.gpu_id));
    write_as_gpu(pages, 5);
    assert_int_equal(*(uint32_t *)pages, 5);
    assert_true(fault_of_reading(pages + PAGE).not_present);
}

TEST(a_range_can_be_read_only_for_the_gpu)
{
    uint64_t pages = begin(true);
    assert_ok(set_svm(pages, PAGE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_READ_ONLY));
    assert_true(fault_of_writing(pages).read_only);
}

TEST(the_gpu_is_held_to_the_protection_of_the_pages)
{
    uint64_t pages = begin(true);
    assert_ok(mprotect((void *)(pages + PAGE), PAGE, PROT_READ));
    write_as_gpu(pages, 1);
    assert_int_equal(read_as_gpu(pages + PAGE), 0);
    assert_true(fault_of_writing(pages + PAGE).read_only);
}

static int allocate_over(uint64_t address, uint64_t size)
{
    return KFD(ALLOC_MEMORY_OF_GPU, address, size, .gpu_id = rig.gpu_id, .flags = KFD_MEM_VRAM);
}

static int register_pages(uint64_t address, uint64_t size)
{
    return KFD(ALLOC_MEMORY_OF_GPU, GIB, size, 0, address, rig.gpu_id, KFD_MEM_USERPTR);
}

/* What the wrapper of mmap does. */
static void note_mmap(uint64_t address, uint64_t size)
{
    svm_note_map(&gpu_system_current()->memory.svm, (struct range){address, size});
}

TEST(an_allocation_or_user_pages_cannot_overlap_a_range)
{
    uint64_t pages = begin(false);
    note_mmap(pages, 4 * PAGE);
    assert_ok(set_svm(pages + PAGE, 2 * PAGE, KFD_SVM_ACCESS, rig.gpu_id));
    assert_errno(allocate_over(pages, PAGE + 1), EADDRINUSE);
    assert_errno(allocate_over(pages + 2 * PAGE, 2 * PAGE), EADDRINUSE);
    assert_errno(register_pages(pages, 4 * PAGE), EADDRINUSE);
    assert_ok(allocate_over(pages, PAGE));
    assert_ok(register_pages(pages + 3 * PAGE, PAGE));

    svm_note_unmap(&gpu_system_current()->memory.svm, (struct range){pages + PAGE, PAGE});
    assert_ok(allocate_over(pages + PAGE, PAGE));
    assert_errno(allocate_over(pages + 2 * PAGE, PAGE), EADDRINUSE);
}

TEST(a_range_that_may_be_stale_is_in_nobodys_way)
{
    /* These pages came unseen, as malloc's do, so they may have gone and come again. */
    uint64_t pages = begin(false);
    assert_ok(set_svm(pages, 4 * PAGE, KFD_SVM_GRANULARITY, 1));
    assert_ok(register_pages(pages, PAGE));

    note_mmap(pages, 4 * PAGE);
    assert_ok(allocate_over(pages, PAGE));
    assert_int_equal(get(pages, PAGE, KFD_SVM_GRANULARITY).value, 9);

    /* Too many calls follow to tell whether one of them was for these pages. */
    assert_ok(set_svm(pages, 4 * PAGE, KFD_SVM_GRANULARITY, 1));
    assert_errno(allocate_over(pages, PAGE), EADDRINUSE);
    for (unsigned i = 0; i < MMAP_LOG_SIZE; i++)
        note_mmap(GIB, PAGE);
    assert_ok(allocate_over(pages, PAGE));
}

TEST(a_cpu_mapping_of_a_buffer_cannot_be_a_range)
{
    uint64_t pages = begin(false);
    uint64_t offset = allocate_at(GIB, PAGE, WRITABLE_VRAM).mmap_offset;
    void *second = (void *)(pages + PAGE);
    assert_int_equal(map_render_node(rig.drm, second, PAGE, offset), second);
    assert_errno(set_svm(pages, 4 * PAGE, KFD_SVM_ACCESS, rig.gpu_id), EFAULT);
    assert_errno(call_svm(KFD_SVM_GET, pages + PAGE, PAGE, &(struct kfd_svm_attribute){0}), EFAULT);
    assert_ok(set_svm(pages + 2 * PAGE, PAGE, KFD_SVM_ACCESS, rig.gpu_id));

    assert_ptr_equal(mmap(second, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
                     second);
    assert_ok(set_svm(pages, 4 * PAGE, KFD_SVM_ACCESS, rig.gpu_id));
}

TEST(no_mapping_of_a_much_mapped_buffer_can_be_a_range)
{
    start(MI300X);
    uint64_t offset = allocate_at(GIB, PAGE, WRITABLE_VRAM).mmap_offset;
    for (int i = 0; i < 40; i++) {
        uint64_t page = (uint64_t)map_render_node(rig.drm, NULL, PAGE, offset);
        assert_errno(set_svm(page, PAGE, KFD_SVM_ACCESS, rig.gpu_id), EFAULT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(bad_requests_are_refused),
        DRIVER_TEST(unmapped_pages_are_refused),
        DRIVER_TEST(new_pages_have_the_defaults),
        DRIVER_TEST(a_query_gives_what_its_ranges_have_in_common),
        DRIVER_TEST(a_prefetch_to_a_new_place_is_reported_as_a_migration),
        DRIVER_TEST(random_changes_agree_with_a_value_for_each_page),
        DRIVER_TEST(without_xnack_only_granted_pages_can_be_reached),
        DRIVER_TEST(with_xnack_any_page_can_be_reached_unless_it_is_denied),
        DRIVER_TEST(a_range_can_be_read_only_for_the_gpu),
        DRIVER_TEST(the_gpu_is_held_to_the_protection_of_the_pages),
        DRIVER_TEST(an_allocation_or_user_pages_cannot_overlap_a_range),
        DRIVER_TEST(a_range_that_may_be_stale_is_in_nobodys_way),
        DRIVER_TEST(a_cpu_mapping_of_a_buffer_cannot_be_a_range),
        DRIVER_TEST(no_mapping_of_a_much_mapped_buffer_can_be_a_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
