/* A process's view of the driver, by plain calls. Calls return 0 or a negative errno. */
#pragma once

#include "kmd/abi/drm.h"
#include "kmd/abi/kfd.h"
#include "kmd/base/descriptor.h"
#include "kmd/base/host_pages.h"
#include "kmd/base/wait.h"
#include "tests/unit/profile/support.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE host_page_size()
#define GPU_PAGE (4 * KIB)
#define BAD_POINTER ((uint64_t)8)
#define NO_SUCH_GPU 1
#define PATIENCE (30 * SECOND)

#define MI300X "{'version':1,'extends':'mi300x'}"
#define RX7900XTX "{'version':1,'extends':'rx7900xtx'}"

extern struct rig {
    struct machine *machine;
    struct device_file *kfd;
    int render_nodes[MACHINE_MAX_GPUS];
    /* The GPU that the helpers use; see use_gpu. */
    const struct machine_gpu *gpu;
    uint32_t gpu_id;
    int drm;
} rig;

/* Opens the devices of a new machine, as a new process would. profile is as for load_text. */
void open_devices(const char *profile);
/* The same, and acquires every GPU's address space. */
void start(const char *profile);
void use_gpu(unsigned index);
int open_render_node(void);
void close_device(int fd);

/* Destroys every queue, event and KFD allocation that can be. */
void release_everything(void);

int stop(void **state);
#define TEST(name) static void name(void **state __attribute__((unused)))
#define DRIVER_TEST(name) cmocka_unit_test_teardown(name, stop)

int kfd_call(unsigned request, void *arguments);
int drm_call(int fd, unsigned request, void *arguments);
/* mmap on a device. Returns the address or a negative errno. */
intptr_t map_device(struct device_file *file, void *address, size_t size, uint64_t offset);
intptr_t map_render_node(int fd, void *address, size_t size, uint64_t offset);

#define KFD_IOCTL(name, direction, number, type, ...) typedef struct type kfd_##name##_arguments;
#define DRM_IOCTL(name, request, type, ...)                                                        \
    typedef type drm_##name##_arguments;                                                           \
    enum {                                                                                         \
        DRM_REQUEST_##name = (int)(request)                                                        \
    };
#define KFD_ABSENT KFD_IOCTL
#define DRM_ABSENT DRM_IOCTL
#include "kmd/abi/drm_ioctls.def"
#include "kmd/abi/kfd_ioctls.def"

/* An ioctl by its name and its argument's fields: KFD(SET_EVENT, .event_id = 1). */
#define KFD(name, ...) kfd_call(KFD_REQUEST(name), &(kfd_##name##_arguments){__VA_ARGS__})
#define DRM(fd, name, ...) drm_call(fd, DRM_REQUEST_##name, &(drm_##name##_arguments){__VA_ARGS__})

/* The same for a call that must succeed. The value is the argument afterwards. */
#define ANSWER(type, call, ...)                                                                    \
    ({                                                                                             \
        type answer = {__VA_ARGS__};                                                               \
        assert_int_equal(call, 0);                                                                 \
        answer;                                                                                    \
    })
#define KFD_ANSWER(name, ...)                                                                      \
    ANSWER(kfd_##name##_arguments, kfd_call(KFD_REQUEST(name), &answer), __VA_ARGS__)
#define DRM_ANSWER(fd, name, ...)                                                                  \
    ANSWER(drm_##name##_arguments, drm_call(fd, DRM_REQUEST_##name, &answer), __VA_ARGS__)

#define assert_ok(call) assert_int_equal(call, 0)
#define assert_errno(call, error) assert_int_equal(-(call), error)

#define await(condition)                                                                           \
    for (uint64_t end = clock_nanoseconds(CLOCK_MONOTONIC) + PATIENCE; !(condition); usleep(50))   \
    assert_true(clock_nanoseconds(CLOCK_MONOTONIC) < end)

/* Long enough for a queue or a thread that is not held back to have acted. */
void settle(void);

/* The library prints one line, which has text in it. A line that no test expects fails it. */
void assert_said(const char *text);
void forget_what_was_said(void);

#define WRITABLE_GTT (KFD_MEM_GTT | KFD_MEM_WRITABLE)
#define WRITABLE_VRAM (KFD_MEM_VRAM | KFD_MEM_WRITABLE)

struct memory {
    uint64_t handle, address, size, mmap_offset;
    union {
        uint8_t *bytes;
        _Atomic uint32_t *words;
        _Atomic uint64_t *quads;
    };
};

/* Addresses that nothing else in the process has, followed by a page that stays unused. */
uint64_t reserve_addresses(uint64_t size);
/* Ordinary zeroed memory of the process. */
void *host_pages(uint64_t size);

/* Mapped for the GPU only. */
struct memory allocate_at(uint64_t address, uint64_t size, uint32_t flags);
/* Mapped for the GPU and the CPU at one address, as the runtime does it. */
struct memory allocate(uint64_t size, uint32_t flags);
void free_memory(struct memory memory);
int map_to_gpu(uint64_t handle, uint32_t gpu_id);
int unmap_from_gpu(uint64_t handle, uint32_t gpu_id);
uint64_t available_vram(void);

/* The SVM ioctl with one attribute. */
int call_svm(uint32_t operation, uint64_t address, uint64_t size,
             struct kfd_svm_attribute *attribute);
int set_svm(uint64_t address, uint64_t size, uint32_t type, uint32_t value);

uint32_t create_event(enum kfd_event_type type, bool auto_reset);
/* Whether the event is set within the time. payload, if any, goes in and comes out. */
bool event_is_set(uint32_t id, uint64_t nanoseconds, union kfd_event_payload *payload);
