/* The processes that have opened /dev/kfd, as kfd_process.c shows them. Only VRAM is measured. */
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"

#include <inttypes.h>
#include <string.h>

#define PROCESS_DIRECTORY KFD_DIRECTORY "/proc/%d"

/* A queue's files have no newline. */
static void put_bare_number(struct writer *writer, const char *name, uint32_t value)
{
    struct path number = path_of("%u", value);
    put_data(writer, name, number.text, strlen(number.text));
}

static void put_queues(struct writer *writer, const struct machine *machine, pid_t pid,
                       const struct process_status *status)
{
    if (!enter(writer, PROCESS_DIRECTORY "/queues", pid))
        return;
    for (unsigned id = 0; id < STATUS_MAX_QUEUES; id++) {
        const struct queue_status *queue = &status->queues[id];
        if (!queue->is_in_use || queue->gpu_index >= machine->gpu_count ||
            !enter(writer, PROCESS_DIRECTORY "/queues/%u", pid, id))
            continue;
        put_bare_number(writer, "size", queue->ring_size);
        put_bare_number(writer, "type", queue->type);
        put_bare_number(writer, "gpuid", machine->gpus[queue->gpu_index].gpu_id);
    }
}

static void put_use_of_gpu(struct writer *writer, pid_t pid, const struct machine_gpu *gpu,
                           uint64_t vram)
{
    enter(writer, PROCESS_DIRECTORY, pid);
    put_line(writer, path_of("vram_%u", gpu->gpu_id).text, "%" PRIu64, vram);
    put_line(writer, path_of("sdma_%u", gpu->gpu_id).text, "0");

    enter(writer, PROCESS_DIRECTORY "/stats_%u", pid, gpu->gpu_id);
    put_line(writer, "evicted_ms", "0");
    if (gpu->gfx_target_version < TARGET_GFX10)
        put_line(writer, "cu_occupancy", "0");

    enter(writer, PROCESS_DIRECTORY "/counters_%u", pid, gpu->gpu_id);
    put_line(writer, "faults", "0");
    put_line(writer, "page_in", "0");
    put_line(writer, "page_out", "0");
}

/* Not inlined, so that only a lookup here has a status on its stack. */
__attribute__((noinline)) static void put_process(struct writer *writer,
                                                  const struct machine *machine, pid_t pid)
{
    struct process_status status;
    if (!writer->readings->read_process(machine, pid, &status) ||
        !enter(writer, PROCESS_DIRECTORY, pid))
        return;
    put_line(writer, "pasid", "0"); /* as the driver has said since each GPU got its own */
    for (unsigned i = 0; i < machine->gpu_count; i++)
        put_use_of_gpu(writer, pid, &machine->gpus[i], status.memory[i].vram);
    put_queues(writer, machine, pid, &status);
}

static void put_process_name(pid_t pid, void *writer)
{
    enter(writer, PROCESS_DIRECTORY, pid);
}

void put_processes(struct writer *writer, const struct machine *machine)
{
    if (!enter(writer, KFD_DIRECTORY "/proc") || !writer->readings)
        return;
    long wanted = wanted_number(writer);
    if (wanted == EVERY_NUMBER)
        writer->readings->list_processes(machine, put_process_name, writer);
    else
        put_process(writer, machine, (pid_t)wanted);
}
