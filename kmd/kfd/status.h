/*
 * How processes on the same emulated machine learn of each other. Each keeps its status in a memfd
 * that the others find under /proc, so Linux removes it however the process ends.
 */
#pragma once

#include "kmd/gpu/process_status.h"

#include <sys/types.h>

struct kfd_process;

/* Shows the process's present status to others. Needs the system lock, and allocates nothing. */
void kfd_status_publish(const struct kfd_process *process);

/* False unless pid is this process or another of this user's, and has opened machine's /dev/kfd. */
bool kfd_status_read(const struct machine *machine, pid_t pid, struct process_status *status);

/* Calls visit for each process that kfd_status_read knows. */
void kfd_status_list(const struct machine *machine, void (*visit)(pid_t pid, void *context),
                     void *context);
