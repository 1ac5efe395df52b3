/*
 * The least that a runtime does to run a kernel on the first GPU, through the same calls and the
 * same kinds of memory. The first step that fails ends the process, which frees everything.
 */
#include "tools/kmd/trial.h"

#include "kmd/abi/aql.h"
#include "kmd/abi/kfd.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/util.h"
#include "kmd/profile/target.h"
#include "kmd/profile/text.h"
#include "tools/kmd/command.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE host_page_size()
#define DOORBELLS_SIZE round_up_to_host_page(8 * KIB)
#define FIRST_VERSION_WITH_SVM 5
#define CODE_ALIGNMENT 256
#define S_ENDPGM_GFX9 0xbf810000
#define S_ENDPGM_GFX11 0xbfb00000

struct client {
    const struct machine *machine;
    const struct machine_gpu *gpu;
    int kfd;
    int render_node;
};

struct empty_kernel {
    struct kernel_descriptor descriptor;
    uint8_t padding[CODE_ALIGNMENT - sizeof(struct kernel_descriptor)];
    uint32_t code;
};

static void require(bool succeeded, const char *step)
{
    if (!succeeded) {
        fprintf(stderr, "%s: %m\n", step);
        exit(TRIAL_FAILED);
    }
}

#define CALL(client, name, arguments)                                                              \
    require(ioctl((client)->kfd, KFD_REQUEST(name), arguments) == 0, "ioctl " #name)

static bool is_in_topology(const struct machine_gpu *gpu)
{
    struct profile_error error;
    char *path = format_text(KFD_TOPOLOGY "/nodes/%u/gpu_id", gpu->node_id);
    char *text = read_file(path, PAGE, NULL, &error);
    bool is_listed = text && strtoul(text, NULL, 10) == gpu->gpu_id;
    if (!is_listed)
        fprintf(stderr, "%s\n", text ? "the topology is not the profile's" : error.message);
    free(text);
    free(path);
    return is_listed;
}

static int open_node(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    require(fd >= 0, path);
    return fd;
}

static void open_devices(struct client *client)
{
    char render_path[32];
    snprintf(render_path, sizeof render_path, "/dev/dri/renderD%u", client->gpu->drm_render_minor);
    client->kfd = open_node("/dev/kfd");
    client->render_node = open_node(render_path);
    struct kfd_acquire_vm acquire = {client->render_node, client->gpu->gpu_id};
    CALL(client, ACQUIRE_VM, &acquire);
}

static void *map(void *address, size_t size, int flags, int fd, uint64_t offset)
{
    address = mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, (off_t)offset);
    require(address != MAP_FAILED, "mmap");
    return address;
}

static void *map_anonymous(size_t size)
{
    return map(NULL, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* A page that the CPU and the GPU see at the same address. */
static void *allocate_page(const struct client *client, uint32_t kind)
{
    void *page = map_anonymous(PAGE);
    struct kfd_alloc_memory_of_gpu allocation = {
        .va_addr = (uintptr_t)page,
        .size = PAGE,
        .mmap_offset = kind == KFD_MEM_USERPTR ? (uintptr_t)page : 0,
        .gpu_id = client->gpu->gpu_id,
        .flags = kind | KFD_MEM_WRITABLE | KFD_MEM_EXECUTABLE,
    };
    CALL(client, ALLOC_MEMORY_OF_GPU, &allocation);
    if (kind != KFD_MEM_USERPTR)
        map(page, PAGE, MAP_SHARED | MAP_FIXED, client->render_node, allocation.mmap_offset);
    struct kfd_map_memory mapping = {allocation.handle, (uintptr_t)&client->gpu->gpu_id, 1, 0};
    CALL(client, MAP_MEMORY_TO_GPU, &mapping);
    return page;
}

/* It is large and stays untouched, so ROCr makes it an SVM range. Older drivers do not check it. */
static uint64_t make_save_area(const struct client *client)
{
    uint64_t size = machine_whole_save_area_size(client->gpu, client->gpu->cwsr_size);
    uint64_t start = (uintptr_t)map_anonymous(size);
    if (client->machine->kfd_minor_version < FIRST_VERSION_WITH_SVM)
        return start;

    const struct kfd_svm_attribute attributes[] = {
        {KFD_SVM_ACCESS, client->gpu->gpu_id},
        {KFD_SVM_SET_FLAGS, KFD_SVM_HOST_ACCESS | KFD_SVM_GPU_ALWAYS_MAPPED},
    };
    struct kfd_svm *range = malloc(sizeof *range + sizeof attributes);
    require(range, "malloc");
    *range = (struct kfd_svm){start, size, KFD_SVM_SET, ARRAY_SIZE(attributes)};
    memcpy(range->attrs, attributes, sizeof attributes);
    unsigned request = KFD_REQUEST(SVM) + (sizeof attributes << _IOC_SIZESHIFT);
    require(ioctl(client->kfd, request, range) == 0, "ioctl SVM");
    free(range);
    return start;
}

/* Returns its doorbell. */
static _Atomic uint64_t *create_queue(const struct client *client, void *ring,
                                      struct aql_queue *state)
{
    struct kfd_create_queue queue = {
        .ring_base_address = (uintptr_t)ring,
        .ring_size = PAGE,
        .write_pointer_address = (uintptr_t)&state->write_dispatch_id,
        .read_pointer_address = (uintptr_t)&state->read_dispatch_id,
        .gpu_id = client->gpu->gpu_id,
        .queue_type = KFD_QUEUE_AQL,
        .queue_percentage = KFD_QUEUE_PERCENTAGE_MAX,
        .ctx_save_restore_address = make_save_area(client),
        .ctx_save_restore_size = client->gpu->cwsr_size,
        .ctl_stack_size = client->gpu->ctl_stack_size,
    };
    CALL(client, CREATE_QUEUE, &queue);
    char *doorbells =
        map(NULL, DOORBELLS_SIZE, MAP_SHARED, client->kfd, queue.doorbell_offset & -DOORBELLS_SIZE);
    return (_Atomic uint64_t *)(doorbells + queue.doorbell_offset % DOORBELLS_SIZE);
}

/* If it never completes, the alarm that the doctor set ends the wait. */
static void run_empty_kernel(const struct client *client)
{
    struct empty_kernel *kernel = allocate_page(client, KFD_MEM_VRAM);
    kernel->descriptor.code_entry_byte_offset = offsetof(struct empty_kernel, code);
    kernel->code = client->gpu->card.target < TARGET_GFX11 ? S_ENDPGM_GFX9 : S_ENDPGM_GFX11;
    struct aql_signal *signal = allocate_page(client, KFD_MEM_USERPTR);
    *signal = (struct aql_signal){.kind = 1, .value = 1};

    struct aql_packet *ring = allocate_page(client, KFD_MEM_GTT);
    struct aql_queue *state = allocate_page(client, KFD_MEM_GTT);
    ring[0] = (struct aql_packet){
        .type = AQL_KERNEL_DISPATCH,
        .setup = 1,
        .dispatch = {.workgroup_size = {64, 1, 1}, .grid_size = {1024, 1, 1}},
        .kernel_object = (uintptr_t)&kernel->descriptor,
        .completion_signal = (uintptr_t)signal,
    };
    _Atomic uint64_t *doorbell = create_queue(client, ring, state);
    *(_Atomic uint64_t *)&state->write_dispatch_id = 1;
    *doorbell = 0;
    while (*(_Atomic int64_t *)&signal->value != 0)
        usleep(1000);
}

int trial_main(void)
{
    struct profile_error error;
    struct machine *machine = profile_load_selected(&error);
    if (!machine) {
        fprintf(stderr, "%s\n", error.message);
        return TRIAL_FAILED;
    }
    struct client client = {.machine = machine, .gpu = &machine->gpus[0]};
    bool is_listed = is_in_topology(client.gpu);
    if (is_listed) {
        open_devices(&client);
        run_empty_kernel(&client);
    }
    machine_free(machine);
    return is_listed ? TRIAL_PASSED : TRIAL_NO_SYSFS;
}
