/* SMI event descriptors. They report this process's own faults, resets and prefetches. */
#pragma once

#include "kmd/kfd/events.h"

#define SMI_DETAILS_SIZE 96

/* Queue threads may call it. */
void smi_report(struct event_table *table, const struct gpu *gpu, enum kfd_smi_kind kind,
                const char *details);

/* For a table that is about to be destroyed. */
void smi_close_all(struct event_table *table);
