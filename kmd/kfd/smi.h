/* SMI event descriptors. They report this process's own faults and resets. */
#pragma once

#include "kmd/kfd/events.h"

/* Queue threads may call it. */
void smi_report(struct event_table *table, const struct gpu *gpu, enum kfd_smi_kind kind,
                const char *details);
