/*
 * The ABI of /dev/kfd. Declared here because distributions' linux/kfd_ioctl.h lag the driver;
 * the names differ from that header's so that a test can compare the two.
 */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

#define KFD_MAJOR_VERSION 1

/* The top bits of an mmap offset say what is mapped and on which GPU. */
#define KFD_MMAP_KIND_SHIFT 62
#define KFD_MMAP_GPU_SHIFT 46
enum kfd_mmap_kind {
    KFD_MMAP_MMIO,
    KFD_MMAP_RESERVED,
    KFD_MMAP_EVENTS,
    KFD_MMAP_DOORBELLS,
};

struct kfd_get_version {
    uint32_t major_version, minor_version;
};

struct kfd_get_clock_counters {
    uint64_t gpu_clock_counter, cpu_clock_counter, system_clock_counter, system_clock_freq;
    uint32_t gpu_id, pad;
};

struct kfd_apertures {
    uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
    uint32_t gpu_id, pad;
};

struct kfd_get_process_apertures {
    struct kfd_apertures process_apertures[7];
    uint32_t num_of_nodes, pad;
};

struct kfd_get_process_apertures_new {
    uint64_t kfd_process_device_apertures_ptr;
    uint32_t num_of_nodes, pad;
};

#define KFD_CACHE_POLICY_LAST 1
struct kfd_set_memory_policy {
    uint64_t alternate_aperture_base, alternate_aperture_size;
    uint32_t gpu_id, default_policy, alternate_policy, misc_process_flag;
};

struct kfd_set_scratch_backing_va {
    uint64_t va_addr;
    uint32_t gpu_id, pad;
};

struct kfd_get_tile_config {
    uint64_t tile_config_ptr, macro_tile_config_ptr;
    uint32_t num_tile_configs, num_macro_tile_configs, gpu_id, gb_addr_config, num_banks, num_ranks;
};

struct kfd_set_trap_handler {
    uint64_t tba_addr, tma_addr;
    uint32_t gpu_id, pad;
};

struct kfd_acquire_vm {
    uint32_t drm_fd, gpu_id;
};

struct kfd_set_xnack_mode {
    int32_t xnack_enabled;
};

#define KFD_RUNTIME_MODE_ENABLE 1u
struct kfd_runtime_enable {
    uint64_t r_debug;
    uint32_t mode_mask, capabilities_mask;
};

/* As _IO, in the form that the table of ioctls needs. */
#define KFD_IO(type, number, argument) _IO(type, number)
struct kfd_no_arguments {
    char arguments[0];
};

#define KFD_PROFILER_INTERFACE_VERSION 1
enum kfd_profiler_operation {
    KFD_PROFILER_LOCK_COUNTERS = 0,
    KFD_PROFILER_GET_VERSION = 2,
    KFD_PROFILER_SET_PEAK_LIMITER = 3,
};

struct kfd_profiler {
    uint32_t op;
    union {
        uint32_t gpu_id, version;
    };
    uint32_t setting; /* 1 to lock or enable, 0 to unlock or disable */
    uint32_t perfcount_enable;
};

/* Queues */

enum kfd_queue_type {
    KFD_QUEUE_PM4,
    KFD_QUEUE_SDMA,
    KFD_QUEUE_AQL,
    KFD_QUEUE_SDMA_XGMI,
    KFD_QUEUE_SDMA_BY_ENGINE,
};

#define KFD_QUEUE_PERCENTAGE_MAX 100
#define KFD_QUEUE_PRIORITY_MAX 15
#define KFD_RING_SIZE_MIN 1024

struct kfd_create_queue {
    uint64_t ring_base_address, write_pointer_address, read_pointer_address, doorbell_offset;
    uint32_t ring_size, gpu_id, queue_type, queue_percentage, queue_priority, queue_id;
    uint64_t eop_buffer_address, eop_buffer_size, ctx_save_restore_address;
    uint32_t ctx_save_restore_size, ctl_stack_size, sdma_engine_id, metadata_ring_size;
};

struct kfd_destroy_queue {
    uint32_t queue_id, pad;
};

struct kfd_update_queue {
    uint64_t ring_base_address;
    uint32_t queue_id, ring_size, queue_percentage, queue_priority;
};

struct kfd_set_cu_mask {
    uint32_t queue_id, num_cu_mask;
    uint64_t cu_mask_ptr;
};

struct kfd_get_queue_wave_state {
    uint64_t ctl_stack_address;
    uint32_t ctl_stack_used_size, save_area_used_size, queue_id, pad;
};

struct kfd_alloc_queue_gws {
    uint32_t queue_id, num_gws, first_gws, pad;
};

/* The start of a compute queue's context save area. */
struct kfd_save_area_header {
    uint32_t wave_state[4];
    uint32_t debug_offset, debug_size;
    uint64_t err_payload_addr;
    uint32_t err_event_id, reserved;
};

/* Events */

enum kfd_event_type {
    KFD_EVENT_SIGNAL = 0,
    KFD_EVENT_HW_EXCEPTION = 3,
    KFD_EVENT_DEBUG = 5,
    KFD_EVENT_MEMORY = 8,
};

enum kfd_wait_result {
    KFD_WAIT_COMPLETE,
    KFD_WAIT_TIMEOUT,
    KFD_WAIT_FAIL,
};

#define KFD_EVENT_SLOTS 4096
#define KFD_WAIT_FOREVER UINT32_MAX

struct kfd_create_event {
    uint64_t event_page_offset;
    uint32_t event_trigger_data, event_type, auto_reset, node_id, event_id, event_slot_index;
};

/* Of DESTROY_EVENT, SET_EVENT and RESET_EVENT. */
struct kfd_event_id {
    uint32_t event_id, pad;
};

struct kfd_memory_exception {
    uint32_t not_present, read_only, no_execute, imprecise;
    uint64_t va;
    uint32_t gpu_id, error_type;
};

struct kfd_hw_exception {
    uint32_t reset_type, reset_cause, memory_lost, gpu_id;
};

union kfd_event_payload {
    struct kfd_memory_exception memory;
    struct kfd_hw_exception hardware;
    uint64_t last_event_age;
};

struct kfd_wait_entry {
    union kfd_event_payload payload;
    uint64_t kfd_event_data_ext;
    uint32_t event_id, pad;
};

struct kfd_wait_events {
    uint64_t events_ptr;
    uint32_t num_events, wait_for_all, timeout, wait_result;
};

enum kfd_smi_kind {
    KFD_SMI_VM_FAULT = 1,
    KFD_SMI_PRE_RESET = 3,
    KFD_SMI_POST_RESET = 4,
    KFD_SMI_MIGRATE_START = 5,
    KFD_SMI_MIGRATE_END = 6,
};

struct kfd_smi_events {
    uint32_t gpuid, anon_fd;
};

/* Memory */

#define KFD_MEM_VRAM (1u << 0)
#define KFD_MEM_GTT (1u << 1)
#define KFD_MEM_USERPTR (1u << 2)
#define KFD_MEM_DOORBELL (1u << 3)
#define KFD_MEM_MMIO (1u << 4)
#define KFD_MEM_AQL_QUEUE (1u << 27)
#define KFD_MEM_PUBLIC (1u << 29)
#define KFD_MEM_EXECUTABLE (1u << 30)
#define KFD_MEM_WRITABLE (1u << 31)

struct kfd_alloc_memory_of_gpu {
    uint64_t va_addr, size, handle, mmap_offset;
    uint32_t gpu_id, flags;
};

struct kfd_free_memory_of_gpu {
    uint64_t handle;
};

/* Of MAP_MEMORY_TO_GPU and UNMAP_MEMORY_FROM_GPU. */
struct kfd_map_memory {
    uint64_t handle, device_ids_array_ptr;
    uint32_t n_devices, n_success;
};

struct kfd_available_memory {
    uint64_t available;
    uint32_t gpu_id, pad;
};

struct kfd_get_dmabuf_info {
    uint64_t size, metadata_ptr;
    uint32_t metadata_size, gpu_id, flags, dmabuf_fd;
};

struct kfd_import_dmabuf {
    uint64_t va_addr, handle;
    uint32_t gpu_id, dmabuf_fd;
};

struct kfd_export_dmabuf {
    uint64_t handle;
    uint32_t flags, dmabuf_fd;
};

struct kfd_ipc_export_handle {
    uint64_t handle;
    uint32_t share_handle[4];
    uint32_t gpu_id, flags;
};

struct kfd_ipc_import_handle {
    uint64_t handle, va_addr, mmap_offset;
    uint32_t share_handle[4];
    uint32_t gpu_id, flags;
};

/* Shared virtual memory */

#define KFD_SVM_HOST_ACCESS 0x01u
#define KFD_SVM_COHERENT 0x02u
#define KFD_SVM_GPU_READ_ONLY 0x08u
#define KFD_SVM_GPU_EXECUTE 0x10u
#define KFD_SVM_GPU_ALWAYS_MAPPED 0x40u

#define KFD_SVM_IN_SYSTEM_MEMORY 0u
#define KFD_SVM_ANYWHERE UINT32_MAX

enum kfd_svm_operation {
    KFD_SVM_SET,
    KFD_SVM_GET,
};

enum kfd_svm_attribute_type {
    KFD_SVM_PREFERRED_LOCATION,
    KFD_SVM_PREFETCH_LOCATION,
    KFD_SVM_ACCESS,
    KFD_SVM_ACCESS_IN_PLACE,
    KFD_SVM_NO_ACCESS,
    KFD_SVM_SET_FLAGS,
    KFD_SVM_CLEAR_FLAGS,
    KFD_SVM_GRANULARITY,
};

struct kfd_svm_attribute {
    uint32_t type, value;
};

struct kfd_svm {
    uint64_t start_addr, size;
    uint32_t op, nattr;
    struct kfd_svm_attribute attrs[];
};

/* Features that are absent: only the sizes matter. */

struct kfd_old_debugger {
    uint32_t gpu_id, pad;
};

struct kfd_old_debugger_control {
    uint64_t content_ptr;
    uint32_t gpu_id, buf_size_in_bytes;
};

struct kfd_criu {
    uint64_t devices, bos, priv_data, priv_data_size;
    uint32_t num_devices, num_bos, num_objects, pid, op;
};

struct kfd_debug_trap {
    uint32_t pid, op;
    uint64_t arguments[3];
};

/* KFD_REQUEST(GET_VERSION) is the ioctl's request number. */
#define KFD_REQUEST(name) ((unsigned)KFD_REQUEST_##name)
enum {
#define KFD_IOCTL(name, direction, number, type, ...)                                              \
    KFD_REQUEST_##name = (int)direction('K', number, struct type),
#define KFD_ABSENT KFD_IOCTL
#include "kmd/abi/kfd_ioctls.def"
};
