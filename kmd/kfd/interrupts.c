/* What the driver does when a GPU interrupts it. All of it runs on the queue's thread. */
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/kfd/queues.h"
#include "kmd/kfd/smi.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static struct kfd_queue *owner(struct queue *queue)
{
    return CONTAINER_OF(queue, struct kfd_queue, base);
}

static void on_event(struct queue *queue, uint32_t event_id)
{
    events_interrupt(&owner(queue)->process->events, event_id);
}

/* The queue's save area says where the runtime wants the exception bits, and which event. */
static bool on_exception(struct queue *queue, enum queue_error error)
{
    struct kfd_process *process = owner(queue)->process;
    struct kfd_save_area_header header;
    uint64_t reasons;
    if (!process->runtime_enabled ||
        copy_from_user(&header, owner(queue)->save_area_address, sizeof header) ||
        copy_from_user(&reasons, header.err_payload_addr, sizeof reasons))
        return false;
    reasons |= (uint64_t)1 << (error - 1);
    copy_to_user(header.err_payload_addr, &reasons, sizeof reasons);
    events_set(&process->events, header.err_event_id);
    return true;
}

static void on_memory_fault(struct queue *queue, struct vm_fault fault)
{
    struct event_table *events = &owner(queue)->process->events;
    const struct gpu *gpu = queue->vm->gpu;

    char process[48];
    snprintf(process, sizeof process, "%x:%.15s", getpid(), program_invocation_short_name);
    smi_report(events, gpu, KFD_SMI_VM_FAULT, process);
    events_raise(events, KFD_EVENT_MEMORY,
                 (union kfd_event_payload){.memory = {
                                               .not_present = !fault.is_present,
                                               .read_only = fault.is_present && fault.is_write,
                                               .no_execute = fault.is_present && fault.is_execute,
                                               .va = fault.page,
                                               .gpu_id = gpu->info->gpu_id,
                                           }});
}

static void on_reset(struct queue *queue)
{
    struct event_table *events = &owner(queue)->process->events;
    const struct gpu *gpu = queue->vm->gpu;
    smi_report(events, gpu, KFD_SMI_PRE_RESET, "1 HWS hang");
    events_raise(
        events, KFD_EVENT_HW_EXCEPTION,
        (union kfd_event_payload){.hardware = {.memory_lost = 1, .gpu_id = gpu->info->gpu_id}});
    smi_report(events, gpu, KFD_SMI_POST_RESET, "1 HWS hang");
}

const struct queue_interrupts kfd_queue_interrupts = {on_event, on_exception, on_memory_fault,
                                                      on_reset};
