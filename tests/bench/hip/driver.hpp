// The driver's allocations and events, with no runtime between. A runtime would carve small
// allocations out of large ones, and its own costs would hide the driver's.
#pragma once

#include "../../harness/check.h"

#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <sys/ioctl.h>

#include <cstdint>

constexpr size_t PAGE = 4096;

// For a process whose runtime has already acquired the first GPU.
class Driver
{
  public:
    Driver()
    {
        kfd_process_device_apertures first{};
        kfd_ioctl_get_process_apertures_new_args args{reinterpret_cast<uintptr_t>(&first), 1, 0};
        call(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, args);
        gpu_id = first.gpu_id;
    }

    uint64_t allocate_page(const char *address) const
    {
        kfd_ioctl_alloc_memory_of_gpu_args args{};
        args.va_addr = reinterpret_cast<uintptr_t>(address);
        args.size = PAGE;
        args.gpu_id = gpu_id;
        args.flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE;
        return call(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, args).handle;
    }

    void release(uint64_t handle) const
    {
        call(AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory_of_gpu_args{handle});
    }

    void map(uint64_t handle) const
    {
        call(AMDKFD_IOC_MAP_MEMORY_TO_GPU,
             kfd_ioctl_map_memory_to_gpu_args{handle, reinterpret_cast<uintptr_t>(&gpu_id), 1, 0});
    }

    void unmap(uint64_t handle) const
    {
        call(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU,
             kfd_ioctl_unmap_memory_from_gpu_args{handle, reinterpret_cast<uintptr_t>(&gpu_id), 1,
                                                  0});
    }

    void use_an_event() const
    {
        const uint32_t id = call(AMDKFD_IOC_CREATE_EVENT, kfd_ioctl_create_event_args{}).event_id;
        call(AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args{id, 0});
        kfd_event_data event{};
        event.event_id = id;
        const kfd_ioctl_wait_events_args wait{reinterpret_cast<uintptr_t>(&event), 1, 1, 0, 0};
        CHECK(call(AMDKFD_IOC_WAIT_EVENTS, wait).wait_result == KFD_IOC_WAIT_RESULT_COMPLETE);
        call(AMDKFD_IOC_DESTROY_EVENT, kfd_ioctl_destroy_event_args{id, 0});
    }

  private:
    template <class Args> Args call(unsigned long request, Args args) const
    {
        CHECK(ioctl(fd, request, &args) == 0);
        return args;
    }

    int fd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    uint32_t gpu_id;
};
