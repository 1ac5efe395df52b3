#include "target.h"

#include <stdio.h>

/* Indexed by EF_AMDGPU_MACH, the low byte of e_flags. */
static const char *const processors[256] = {
    [0x20] = "gfx600",        [0x21] = "gfx601",          [0x22] = "gfx700",
    [0x23] = "gfx701",        [0x24] = "gfx702",          [0x25] = "gfx703",
    [0x26] = "gfx704",        [0x28] = "gfx801",          [0x29] = "gfx802",
    [0x2a] = "gfx803",        [0x2b] = "gfx810",          [0x2c] = "gfx900",
    [0x2d] = "gfx902",        [0x2e] = "gfx904",          [0x2f] = "gfx906",
    [0x30] = "gfx908",        [0x31] = "gfx909",          [0x32] = "gfx90c",
    [0x33] = "gfx1010",       [0x34] = "gfx1011",         [0x35] = "gfx1012",
    [0x36] = "gfx1030",       [0x37] = "gfx1031",         [0x38] = "gfx1032",
    [0x39] = "gfx1033",       [0x3a] = "gfx602",          [0x3b] = "gfx705",
    [0x3c] = "gfx805",        [0x3d] = "gfx1035",         [0x3e] = "gfx1034",
    [0x3f] = "gfx90a",        [0x40] = "gfx940",          [0x41] = "gfx1100",
    [0x42] = "gfx1013",       [0x43] = "gfx1150",         [0x44] = "gfx1103",
    [0x45] = "gfx1036",       [0x46] = "gfx1101",         [0x47] = "gfx1102",
    [0x48] = "gfx1200",       [0x4a] = "gfx1151",         [0x4b] = "gfx941",
    [0x4c] = "gfx942",        [0x4e] = "gfx1201",         [0x4f] = "gfx950",
    [0x51] = "gfx9-generic",  [0x52] = "gfx10-1-generic", [0x53] = "gfx10-3-generic",
    [0x54] = "gfx11-generic", [0x55] = "gfx1152",         [0x58] = "gfx1153",
    [0x59] = "gfx12-generic", [0x5f] = "gfx9-4-generic",
};

struct target target_of(const Elf64_Ehdr *header)
{
    /* Two bits each: unsupported, any, off, on. */
    static const char *const xnack[] = {"", "", ":xnack-", ":xnack+"};
    static const char *const sramecc[] = {"", "", ":sramecc-", ":sramecc+"};

    struct target target = {.version = header->e_ident[EI_ABIVERSION] + 2};
    unsigned machine = header->e_flags & 0xff;
    if (processors[machine])
        snprintf(target.processor, sizeof target.processor, "%s", processors[machine]);
    else
        snprintf(target.processor, sizeof target.processor, "unknown-%#x", machine);

    /* Version 3 has one bit each, which cannot say "any". */
    unsigned features = target.version > 3 ? header->e_flags >> 8 : 0;
    snprintf(target.id, sizeof target.id, "%s%s%s", target.processor, sramecc[features >> 2 & 3],
             xnack[features & 3]);
    return target;
}
