/* The real machine, as far as the emulated one shares it: processors, memory and PCI buses. */
#pragma once

#include "kmd/profile/machine.h"

struct host {
    const char *root; /* in front of /sys and /proc; "" but in tests */
    unsigned node_count;
    struct machine_cpu_node nodes[MACHINE_MAX_CPU_NODES];
    uint64_t memory_size;
    uint32_t clock_mhz;
};

/* Without NUMA files under root, the host is one node. */
void host_read(const char *root, struct host *host);

bool host_has_pci_bus(const struct host *host, uint32_t pci_address);
