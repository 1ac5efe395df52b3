/* How much one lookup opens to the GPU. Scattered accesses need each allocation to be one span. */
#include "kmd/kfd/process.h"
#include "tests/unit/driver/rig.h"

#define SIZE (256 * MIB)

static struct memory_span resolved_span(uint64_t address, enum memory_access access)
{
    struct shader_memory *memory = &gpu_system_current()->kfd->gpus[0].drm->vm.memory;
    struct memory_span span;
    return memory->resolve(memory, address, access, &span) ? span : (struct memory_span){0};
}

/* How many spans it takes to cover the range. */
static unsigned count_spans(uint64_t start, uint64_t size, enum memory_access access)
{
    unsigned count = 0;
    for (uint64_t address = start; address < start + size; count++) {
        struct memory_span span = resolved_span(address, access);
        assert_true(address - span.start < span.size);
        address = span.start + span.size;
    }
    return count;
}

static void assert_span(uint64_t address, enum memory_access access, uint64_t start, uint64_t size)
{
    struct memory_span span = resolved_span(address, access);
    assert_int_equal(span.start, start);
    assert_int_equal(span.size, size);
}

static uint64_t begin_with_range(void)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, 0));
    uint64_t pages = (uintptr_t)host_pages(SIZE);
    assert_ok(set_svm(pages, SIZE, KFD_SVM_ACCESS, rig.gpu_id));
    return pages;
}

TEST(a_range_is_one_span_for_both_reading_and_writing)
{
    uint64_t pages = begin_with_range();
    assert_span(pages + SIZE / 2, MEMORY_READ, pages, SIZE);
    assert_true(resolved_span(pages, MEMORY_READ).access & MEMORY_WRITE);
}

TEST(a_lookup_touches_no_page)
{
    uint64_t pages = begin_with_range();
    unsigned char residency;
    resolved_span(pages, MEMORY_WRITE);
    assert_ok(mincore((void *)pages, PAGE, &residency));
    assert_false(residency & 1);
}

TEST(a_range_that_advice_has_split_needs_few_spans)
{
    uint64_t pages = begin_with_range();
    for (uint64_t offset = 0; offset < SIZE; offset += 2 * MIB)
        assert_ok(set_svm(pages + offset, MIB, KFD_SVM_PREFETCH_LOCATION, rig.gpu_id));
    assert_in_range(count_spans(pages, SIZE, MEMORY_WRITE), 1, 4);
}

TEST(a_span_ends_where_the_access_changes)
{
    uint64_t pages = begin_with_range();
    assert_ok(set_svm(pages + MIB, PAGE, KFD_SVM_SET_FLAGS, KFD_SVM_GPU_READ_ONLY));
    assert_span(pages, MEMORY_WRITE, pages, MIB);
    assert_span(pages + MIB, MEMORY_READ, pages + MIB, PAGE);
    assert_span(pages + MIB, MEMORY_WRITE, 0, 0);
    assert_span(pages + SIZE - 1, MEMORY_WRITE, pages + MIB + PAGE, SIZE - MIB - PAGE);
}

TEST(a_span_ends_at_pages_that_munmap_has_taken)
{
    uint64_t pages = begin_with_range();
    gpu_system_note_unmap(gpu_system_current(), (struct range){pages + MIB, MIB});
    assert_span(pages, MEMORY_READ, pages, MIB);
    assert_span(pages + MIB, MEMORY_READ, 0, 0);
    assert_span(pages + 2 * MIB, MEMORY_READ, pages + 2 * MIB, SIZE - 2 * MIB);
}

TEST(with_xnack_a_span_runs_from_one_buffer_to_the_next)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, 1));
    uint64_t pages = (uintptr_t)host_pages(SIZE);
    allocate_at(pages, PAGE, WRITABLE_VRAM);
    allocate_at(pages + SIZE - PAGE, PAGE, WRITABLE_VRAM);
    assert_ok(set_svm(pages + MIB, MIB, KFD_SVM_GRANULARITY, 1));
    assert_span(pages + SIZE / 2, MEMORY_WRITE, pages + PAGE, SIZE - 2 * PAGE);
}

TEST(with_xnack_no_span_has_addresses_that_the_host_cannot)
{
    start(MI300X);
    assert_ok(KFD(SET_XNACK_MODE, 1));
    const uint64_t end = HOST_ADDRESS_LIMIT;
    assert_span(GIB, MEMORY_READ, LOWEST_GPU_ADDRESS, end - LOWEST_GPU_ADDRESS);
    assert_span(0, MEMORY_READ, 0, 0);
    assert_span(end, MEMORY_READ, 0, 0);
    assert_span(-end, MEMORY_READ, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_range_is_one_span_for_both_reading_and_writing),
        DRIVER_TEST(a_lookup_touches_no_page),
        DRIVER_TEST(a_range_that_advice_has_split_needs_few_spans),
        DRIVER_TEST(a_span_ends_where_the_access_changes),
        DRIVER_TEST(a_span_ends_at_pages_that_munmap_has_taken),
        DRIVER_TEST(with_xnack_a_span_runs_from_one_buffer_to_the_next),
        DRIVER_TEST(with_xnack_no_span_has_addresses_that_the_host_cannot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
