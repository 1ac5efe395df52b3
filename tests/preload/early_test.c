/* The wrappers work before the library's constructor, and inside an allocator that is not libc's.
 */
#include "tests/preload/early_library.h"
#include "tests/preload/support.h"

#include <sys/mman.h>

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HEADER_SIZE 64

/* Each block is a mapping, so a wrapper that allocated on its way to the kernel would recurse. */
void *malloc(size_t size)
{
    close(open("/sys/kernel/mm/transparent_hugepage/enabled", O_RDONLY));
    size_t *header =
        mmap(NULL, HEADER_SIZE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (header == MAP_FAILED)
        return NULL;
    *header = size;
    return (char *)header + HEADER_SIZE;
}

static size_t *header_of(void *block)
{
    return (size_t *)((uintptr_t)block - HEADER_SIZE);
}

void free(void *block)
{
    if (block)
        munmap(header_of(block), HEADER_SIZE + *header_of(block));
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    void *moved = malloc(size);
    if (moved && block) {
        memcpy(moved, block, size < *header_of(block) ? size : *header_of(block));
        free(block);
    }
    return moved;
}
#endif

TEST(an_early_mmap_goes_to_the_kernel)
{
    assert_int_equal(msync(early_results.mapping, 4096, MS_ASYNC), 0);
    assert_int_equal(msync(early_results.mapping_of_thread, 4096, MS_ASYNC), 0);
    assert_true(early_results.mapping && early_results.mapping_of_thread);
}

TEST(a_constructor_can_open_the_device)
{
    assert_true(answers_as_kfd(early_results.kfd));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_early_mmap_goes_to_the_kernel),
        cmocka_unit_test(a_constructor_can_open_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
