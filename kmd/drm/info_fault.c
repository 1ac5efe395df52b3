#include "kmd/drm/info_fault.h"

#include "kmd/profile/target.h"

enum hub {
    HUB_GRAPHICS,
    HUB_MULTIMEDIA,
};

enum status_field {
    LACKS_VALID = 1 << 4,
    LACKS_READ = 1 << 5,
    LACKS_WRITE = 1 << 6,
    LACKS_EXECUTE = 1 << 7,
    CLIENT_SHIFT = 9,
    IS_WRITE = 1 << 18,
};

/* The graphics hub's. A wave's scalar accesses count as its vector ones. */
enum client {
    CLIENT_COMMAND_PROCESSOR = 5,
    CLIENT_VECTOR_CACHE = 8,
    CLIENT_INSTRUCTION_CACHE = 9,
    CLIENT_SDMA = 13,
};

static enum client client_of(struct vm_fault fault)
{
    if (fault.source == FAULT_SOURCE_WAVE)
        return fault.is_execute ? CLIENT_INSTRUCTION_CACHE : CLIENT_VECTOR_CACHE;
    return fault.source == FAULT_SOURCE_SDMA ? CLIENT_SDMA : CLIENT_COMMAND_PROCESSOR;
}

struct fault_info describe_fault(const struct machine_gpu *gpu, struct vm_fault fault)
{
    if (fault.source == FAULT_SOURCE_NONE)
        return (struct fault_info){0};
    uint32_t status = fault.is_write ? LACKS_WRITE | IS_WRITE : 0;
    if (fault.is_execute)
        status |= LACKS_EXECUTE;
    if (!fault.is_present)
        status |= LACKS_VALID | (fault.is_write ? 0 : LACKS_READ);

    /* That hub numbers its clients anew on each chip, so none is named. */
    if (fault.source == FAULT_SOURCE_SDMA && gpu->gfx_target_version < TARGET_GFX10)
        return (struct fault_info){fault.page, status, HUB_MULTIMEDIA};
    return (struct fault_info){fault.page, status | client_of(fault) << CLIENT_SHIFT, HUB_GRAPHICS};
}
