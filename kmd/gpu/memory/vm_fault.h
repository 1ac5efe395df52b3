/* A GPU memory fault, as the driver remembers it for each address space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum fault_source {
    FAULT_SOURCE_NONE,
    FAULT_SOURCE_WAVE,
    FAULT_SOURCE_COMMAND_PROCESSOR,
    FAULT_SOURCE_SDMA,
};

struct vm_fault {
    enum fault_source source;
    uint64_t page;
    bool is_write, is_execute;
    bool is_present; /* the page is mapped, but not for that access */
};
