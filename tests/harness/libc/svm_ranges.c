/* SVM ranges against allocations, on pages from mmap, malloc and a dma-buf. */
#include "kmd/abi/kfd.h"
#include "kmd/base/host_pages.h"
#include "tests/harness/check.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>

#define PAGE host_page_size()
#define LARGE (1 << 20)
#define GPU_ADDRESS 0x40000000

static int kfd;
static uint32_t gpu_id;

static int call(unsigned request, void *arguments)
{
    return ioctl(kfd, request, arguments) == 0 ? 0 : errno;
}

static void open_gpu(void)
{
    kfd = open("/dev/kfd", O_RDWR);
    struct kfd_get_process_apertures apertures;
    CHECK(call(KFD_REQUEST(GET_PROCESS_APERTURES), &apertures) == 0);
    gpu_id = apertures.process_apertures[0].gpu_id;
    struct kfd_acquire_vm vm = {(uint32_t)open("/dev/dri/renderD128", O_RDWR), gpu_id};
    CHECK(call(KFD_REQUEST(ACQUIRE_VM), &vm) == 0);
}

static int make_range(uintptr_t page)
{
    return call(KFD_REQUEST(SVM), &(struct kfd_svm){.start_addr = page, .size = PAGE});
}

static int register_page(uintptr_t page)
{
    struct kfd_alloc_memory_of_gpu pages = {GPU_ADDRESS, PAGE, 0, page, gpu_id, KFD_MEM_USERPTR};
    return call(KFD_REQUEST(ALLOC_MEMORY_OF_GPU), &pages);
}

static void *map_page(void *address, int flags, int fd)
{
    void *page = mmap(address, PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
    CHECK(page != MAP_FAILED);
    return page;
}

static void range_lasts_as_long_as_its_mapping(void)
{
    void *page = map_page(NULL, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    CHECK(make_range((uintptr_t)page) == 0);
    CHECK(register_page((uintptr_t)page) == EADDRINUSE);
    map_page(page, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    CHECK(register_page((uintptr_t)page) == 0);
}

static void range_ends_with_free(void)
{
    CHECK(mallopt(M_MMAP_THRESHOLD, LARGE));
    void *block = malloc(LARGE);
    uintptr_t page = (uintptr_t)block & -PAGE;
    CHECK(make_range(page) == 0);
    free(block);
    block = malloc(LARGE);
    CHECK(((uintptr_t)block & -PAGE) == page);
    CHECK(register_page(page) == 0);
    free(block);
}

static void dmabuf_is_no_range(void)
{
    struct kfd_alloc_memory_of_gpu vram = {GPU_ADDRESS, PAGE, 0, 0, gpu_id, KFD_MEM_VRAM};
    CHECK(call(KFD_REQUEST(ALLOC_MEMORY_OF_GPU), &vram) == 0);
    struct kfd_export_dmabuf exported = {.handle = vram.handle, .flags = O_RDWR};
    CHECK(call(KFD_REQUEST(EXPORT_DMABUF), &exported) == 0);
    CHECK(make_range((uintptr_t)map_page(NULL, MAP_SHARED, (int)exported.dmabuf_fd)) == EFAULT);
}

int main(void)
{
    open_gpu();
    range_lasts_as_long_as_its_mapping();
    range_ends_with_free();
    dmabuf_is_no_range();
    return 0;
}
