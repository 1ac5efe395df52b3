#include "tests/unit/driver/rig.h"

#include "kmd/drm/drm.h"
#include "kmd/kfd/kfd.h"
#include "kmd/kfd/memory.h"

#include <fcntl.h>

struct rig rig;

static pthread_mutex_t said_lock = PTHREAD_MUTEX_INITIALIZER;
static char said[4096];
static atomic_uint lines_said;

void __wrap_log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&said_lock);
    vsnprintf(said, sizeof said, format, arguments);
    lines_said++;
    pthread_mutex_unlock(&said_lock);
    va_end(arguments);
}

void assert_said(const char *text)
{
    await(lines_said);
    assert_contains(said, text);
    assert_int_equal(atomic_exchange(&lines_said, 0), 1);
}

void forget_what_was_said(void)
{
    lines_said = 0;
}

void settle(void)
{
    usleep(20000);
}

int open_render_node(void)
{
    struct device_file *file;
    assert_ok(drm_open(rig.machine, rig.gpu, true, &file));
    int fd = descriptor_install(file, O_CLOEXEC);
    assert_true(fd >= 0);
    return fd;
}

void close_device(int fd)
{
    assert_ok(close(fd));
    descriptor_release_closed();
}

void use_gpu(unsigned index)
{
    rig.gpu = &rig.machine->gpus[index];
    rig.gpu_id = rig.gpu->gpu_id;
    rig.drm = rig.render_nodes[index];
}

void open_devices(const char *profile)
{
    rig.machine = load_text(profile, 0);
    assert_ok(kfd_open(rig.machine, &rig.kfd));
    for (unsigned i = 0; i < rig.machine->gpu_count; i++) {
        use_gpu(i);
        rig.render_nodes[i] = open_render_node();
    }
    use_gpu(0);
}

void start(const char *profile)
{
    open_devices(profile);
    for (unsigned i = 0; i < rig.machine->gpu_count; i++)
        assert_ok(KFD(ACQUIRE_VM, rig.render_nodes[i], rig.machine->gpus[i].gpu_id));
}

static void release_allocation(struct kfd_process *process, uint64_t handle)
{
    const struct allocation *allocation = allocation_find(process, handle);
    if (!allocation)
        return;
    for (unsigned i = 0; i < rig.machine->gpu_count; i++) {
        if (allocation->mapped_on >> i & 1)
            assert_ok(unmap_from_gpu(handle, rig.machine->gpus[i].gpu_id));
    }
    if (handle != process->events.page_handle)
        assert_ok(KFD(FREE_MEMORY_OF_GPU, handle));
}

void release_everything(void)
{
    struct kfd_process *process = gpu_system_current()->kfd;
    for (uint32_t id = 0; id < process->queues.count; id++)
        KFD(DESTROY_QUEUE, .queue_id = id);
    for (uint32_t id = 0; id < process->events.signals.count; id++)
        KFD(DESTROY_EVENT, .event_id = id);
    for (uint32_t id = 0; id < process->events.others.count; id++)
        KFD(DESTROY_EVENT, .event_id = id | 1u << 30);
    for (unsigned i = 0; i < rig.machine->gpu_count; i++) {
        for (uint32_t number = 0; number < process->gpus[i].allocations.count; number++)
            release_allocation(process, join_u64(number, rig.machine->gpus[i].gpu_id));
    }
}

int stop(void **state)
{
    (void)state;
    if (rig.kfd) {
        release_everything();
        device_file_put(rig.kfd);
        for (unsigned i = 0; i < rig.machine->gpu_count; i++)
            close_device(rig.render_nodes[i]);
    }
    gpu_system_abandon();
    rig = (struct rig){0};
    unsetenv("KMD_FAULTS");
    if (atomic_exchange(&lines_said, 0))
        fail_msg("an unexpected line: %s", said);
    return 0;
}

int kfd_call(unsigned request, void *arguments)
{
    return rig.kfd->operations->ioctl(rig.kfd, request, (uintptr_t)arguments);
}

int drm_call(int fd, unsigned request, void *arguments)
{
    struct device_file *file = descriptor_get(fd);
    assert_non_null(file);
    int result = file->operations->ioctl(file, request, (uintptr_t)arguments);
    device_file_put(file);
    return result;
}

intptr_t map_device(struct device_file *file, void *address, size_t size, uint64_t offset)
{
    struct map_request request = {address, size, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | (address ? MAP_FIXED : 0), offset};
    int error = file->operations->mmap(file, &request);
    return error ? error : (intptr_t)request.address;
}

intptr_t map_render_node(int fd, void *address, size_t size, uint64_t offset)
{
    struct device_file *file = descriptor_get(fd);
    intptr_t result = map_device(file, address, size, offset);
    device_file_put(file);
    return result;
}

uint64_t reserve_addresses(uint64_t size)
{
    void *start = mmap(NULL, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(start != MAP_FAILED);
    return (uintptr_t)start;
}

void *host_pages(uint64_t size)
{
    void *pages = (void *)reserve_addresses(size);
    assert_ok(mprotect(pages, size, PROT_READ | PROT_WRITE));
    return pages;
}

int map_to_gpu(uint64_t handle, uint32_t gpu_id)
{
    return KFD(MAP_MEMORY_TO_GPU, handle, (uintptr_t)&gpu_id, .n_devices = 1);
}

int unmap_from_gpu(uint64_t handle, uint32_t gpu_id)
{
    return KFD(UNMAP_MEMORY_FROM_GPU, handle, (uintptr_t)&gpu_id, .n_devices = 1);
}

struct memory allocate_at(uint64_t address, uint64_t size, uint32_t flags)
{
    struct kfd_alloc_memory_of_gpu made =
        KFD_ANSWER(ALLOC_MEMORY_OF_GPU, address, size, .gpu_id = rig.gpu_id, .flags = flags);
    assert_ok(map_to_gpu(made.handle, rig.gpu_id));
    return (struct memory){made.handle, address, size, made.mmap_offset, {NULL}};
}

struct memory allocate(uint64_t size, uint32_t flags)
{
    struct memory memory = allocate_at(reserve_addresses(size), size, flags);
    memory.bytes = (uint8_t *)memory.address;
    assert_int_equal(map_render_node(rig.drm, memory.bytes, size, memory.mmap_offset),
                     memory.address);
    return memory;
}

void free_memory(struct memory memory)
{
    assert_ok(unmap_from_gpu(memory.handle, rig.gpu_id));
    assert_ok(KFD(FREE_MEMORY_OF_GPU, memory.handle));
    if (memory.bytes)
        assert_ok(munmap(memory.bytes, memory.size + PAGE));
}

uint64_t available_vram(void)
{
    return KFD_ANSWER(AVAILABLE_MEMORY, .gpu_id = rig.gpu_id).available;
}

int call_svm(uint32_t operation, uint64_t address, uint64_t size,
             struct kfd_svm_attribute *attribute)
{
    uint64_t words[] = {address, size, join_u64(operation, 1),
                        join_u64(attribute->type, attribute->value)};
    int result = kfd_call(KFD_REQUEST(SVM) + (sizeof *attribute << _IOC_SIZESHIFT), words);
    memcpy(attribute, &words[3], sizeof *attribute);
    return result;
}

int set_svm(uint64_t address, uint64_t size, uint32_t type, uint32_t value)
{
    return call_svm(KFD_SVM_SET, address, size, &(struct kfd_svm_attribute){type, value});
}

uint32_t create_event(enum kfd_event_type type, bool auto_reset)
{
    return KFD_ANSWER(CREATE_EVENT, .event_type = type, .auto_reset = auto_reset).event_id;
}

bool event_is_set(uint32_t id, uint64_t nanoseconds, union kfd_event_payload *payload)
{
    struct kfd_wait_entry entry = {.event_id = id};
    if (payload)
        entry.payload = *payload;
    struct kfd_wait_events wait =
        KFD_ANSWER(WAIT_EVENTS, (uintptr_t)&entry, 1, .timeout = nanoseconds / MILLISECOND);
    if (payload)
        *payload = entry.payload;
    return wait.wait_result == KFD_WAIT_COMPLETE;
}
