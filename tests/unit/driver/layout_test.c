/* The ABI that the library declares, against the headers of Linux and of the HSA runtime. */
#include "kmd/abi/aql.h"
#include "tests/unit/driver/rig.h"

#include <linux/kfd_ioctl.h>

#define SAME_FIELD(ours, theirs, our_field, their_field)                                           \
    assert_int_equal(offsetof(ours, our_field), offsetof(theirs, their_field));                    \
    assert_int_equal(sizeof((ours *)0)->our_field, sizeof((theirs *)0)->their_field)

#define FIELD(name, field)                                                                         \
    SAME_FIELD(struct kfd_##name, struct kfd_ioctl_##name##_args, field, field)
#define REQUEST(name) assert_int_equal(KFD_REQUEST(name), (unsigned)AMDKFD_IOC_##name)

/* A request's number holds its direction and the size of its struct. */
TEST(requests_are_those_of_linux)
{
    REQUEST(GET_VERSION);
    REQUEST(DESTROY_QUEUE);
    REQUEST(SET_MEMORY_POLICY);
    REQUEST(GET_CLOCK_COUNTERS);
    REQUEST(GET_PROCESS_APERTURES);
    REQUEST(UPDATE_QUEUE);
    REQUEST(CREATE_EVENT);
    REQUEST(DESTROY_EVENT);
    REQUEST(SET_EVENT);
    REQUEST(RESET_EVENT);
    REQUEST(WAIT_EVENTS);
    REQUEST(SET_SCRATCH_BACKING_VA);
    REQUEST(GET_TILE_CONFIG);
    REQUEST(SET_TRAP_HANDLER);
    REQUEST(GET_PROCESS_APERTURES_NEW);
    REQUEST(ACQUIRE_VM);
    REQUEST(ALLOC_MEMORY_OF_GPU);
    REQUEST(FREE_MEMORY_OF_GPU);
    REQUEST(MAP_MEMORY_TO_GPU);
    REQUEST(UNMAP_MEMORY_FROM_GPU);
    REQUEST(SET_CU_MASK);
    REQUEST(GET_QUEUE_WAVE_STATE);
    REQUEST(GET_DMABUF_INFO);
    REQUEST(IMPORT_DMABUF);
    REQUEST(ALLOC_QUEUE_GWS);
    REQUEST(SMI_EVENTS);
    REQUEST(SVM);
    REQUEST(SET_XNACK_MODE);
#ifdef AMDKFD_IOC_AVAILABLE_MEMORY
    REQUEST(CRIU_OP);
    REQUEST(AVAILABLE_MEMORY);
#endif
#ifdef AMDKFD_IOC_DBG_TRAP
    REQUEST(EXPORT_DMABUF);
    REQUEST(RUNTIME_ENABLE);
    REQUEST(DBG_TRAP);
#endif
    /* This one grew in KFD 1.17. */
    assert_int_equal(KFD_REQUEST(CREATE_QUEUE) & ~IOCSIZE_MASK,
                     AMDKFD_IOC_CREATE_QUEUE & ~IOCSIZE_MASK);
}

TEST(fields_are_where_the_kernel_has_them)
{
    FIELD(create_queue, doorbell_offset);
    FIELD(create_queue, queue_type);
    FIELD(create_queue, queue_id);
    FIELD(create_queue, ctx_save_restore_address);
    FIELD(create_queue, ctl_stack_size);
    FIELD(update_queue, queue_percentage);
    FIELD(set_cu_mask, cu_mask_ptr);
    FIELD(get_queue_wave_state, queue_id);
    FIELD(alloc_queue_gws, first_gws);
    FIELD(get_clock_counters, gpu_id);
    FIELD(set_memory_policy, alternate_policy);
    FIELD(get_tile_config, gb_addr_config);
    FIELD(acquire_vm, gpu_id);
    FIELD(create_event, event_type);
    FIELD(create_event, event_slot_index);
    FIELD(wait_events, timeout);
    FIELD(alloc_memory_of_gpu, mmap_offset);
    FIELD(alloc_memory_of_gpu, flags);
    FIELD(get_dmabuf_info, dmabuf_fd);
    FIELD(import_dmabuf, dmabuf_fd);
    FIELD(svm, nattr);
    SAME_FIELD(struct kfd_apertures, struct kfd_process_device_apertures, gpu_id, gpu_id);
    SAME_FIELD(struct kfd_wait_entry, struct kfd_event_data, event_id, event_id);
    SAME_FIELD(struct kfd_memory_exception, struct kfd_hsa_memory_exception_data, va, va);
    SAME_FIELD(struct kfd_memory_exception, struct kfd_hsa_memory_exception_data, no_execute,
               failure.NoExecute);
    SAME_FIELD(struct kfd_hw_exception, struct kfd_hsa_hw_exception_data, gpu_id, gpu_id);
    assert_int_equal(sizeof(struct kfd_wait_entry), sizeof(struct kfd_event_data));
    SAME_FIELD(struct amdgpu_gem_va, struct drm_amdgpu_gem_va, map_size, map_size);
}

TEST(constants_are_those_of_linux)
{
    const uint32_t pairs[][2] = {
        {KFD_QUEUE_PM4, KFD_IOC_QUEUE_TYPE_COMPUTE},
        {KFD_QUEUE_AQL, KFD_IOC_QUEUE_TYPE_COMPUTE_AQL},
        {KFD_QUEUE_SDMA_XGMI, KFD_IOC_QUEUE_TYPE_SDMA_XGMI},
        {KFD_EVENT_HW_EXCEPTION, KFD_IOC_EVENT_HW_EXCEPTION},
        {KFD_EVENT_DEBUG, KFD_IOC_EVENT_DEBUG_EVENT},
        {KFD_EVENT_MEMORY, KFD_IOC_EVENT_MEMORY},
        {KFD_EVENT_SLOTS, KFD_SIGNAL_EVENT_LIMIT},
        {KFD_WAIT_FAIL, KFD_IOC_WAIT_RESULT_FAIL},
        {KFD_SMI_POST_RESET, KFD_SMI_EVENT_GPU_POST_RESET},
        {KFD_MEM_MMIO, KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP},
        {KFD_MEM_AQL_QUEUE, KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM},
        {KFD_MEM_PUBLIC, KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC},
        {KFD_MEM_EXECUTABLE, KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE},
        {KFD_SVM_GPU_READ_ONLY, KFD_IOCTL_SVM_FLAG_GPU_RO},
        {KFD_SVM_GPU_EXECUTE, KFD_IOCTL_SVM_FLAG_GPU_EXEC},
        {KFD_SVM_NO_ACCESS, KFD_IOCTL_SVM_ATTR_NO_ACCESS},
        {KFD_SVM_GRANULARITY, KFD_IOCTL_SVM_ATTR_GRANULARITY},
    };
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        assert_int_equal(pairs[i][0], pairs[i][1]);
}

#if __has_include(<hsa/amd_hsa_queue.h>)
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#define QUEUE_FIELD(field) SAME_FIELD(struct aql_queue, amd_queue_t, field, field)
#define SIGNAL_FIELD(field) SAME_FIELD(struct aql_signal, amd_signal_t, field, field)
#define PACKET_FIELD(ours, theirs)                                                                 \
    SAME_FIELD(struct aql_packet, hsa_kernel_dispatch_packet_t, ours, theirs)

TEST(packets_queues_and_signals_are_the_runtimes)
{
    QUEUE_FIELD(write_dispatch_id);
    QUEUE_FIELD(read_dispatch_id);
    QUEUE_FIELD(compute_tmpring_size);
    QUEUE_FIELD(scratch_backing_memory_location);
    QUEUE_FIELD(queue_properties);
    QUEUE_FIELD(queue_inactive_signal);
    SIGNAL_FIELD(value);
    SIGNAL_FIELD(event_id);
    SIGNAL_FIELD(end_ts);
    PACKET_FIELD(dispatch.grid_size[2], grid_size_z);
    PACKET_FIELD(dispatch.group_segment_size, group_segment_size);
    PACKET_FIELD(kernarg_address, kernarg_address);
    PACKET_FIELD(completion_signal, completion_signal);
    assert_int_equal(sizeof(union aql_slot), sizeof(hsa_kernel_dispatch_packet_t));
}
#else
TEST(packets_queues_and_signals_are_the_runtimes)
{
    assert_null(getenv("CI"));
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(requests_are_those_of_linux),
        DRIVER_TEST(fields_are_where_the_kernel_has_them),
        DRIVER_TEST(constants_are_those_of_linux),
        DRIVER_TEST(packets_queues_and_signals_are_the_runtimes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
