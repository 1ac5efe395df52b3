/* The launch ABI: the registers that hardware gives a wave, as IR that runs before its first
 * instruction. */
#pragma once

#include "kmd/shader/translate/translator.h"

/* Fields of COMPUTE_PGM_RSRC2. */
enum {
    RSRC2_SCRATCH = 1 << 0,
    RSRC2_WORKGROUP_ID_X = 1 << 7, /* Y and Z follow */
    RSRC2_WORKGROUP_INFO = 1 << 10,
    RSRC2_START_BITS = 13, /* no higher bit changes how a wave starts */
};

/* All that the IR depends on. The rest it reads from the LAUNCH_* words. */
struct wave_start {
    uint32_t rsrc2;
    unsigned id_rows;
    uint32_t id_offsets[3][MAX_LANES]; /* of each lane's work-item ids, from those of lane 0 */
};

/* The ids of wave index in a workgroup of this size. Returns those of lane 0 in first_ids. */
void describe_start(const struct isa *isa, unsigned lanes, uint32_t rsrc2, const uint32_t size[3],
                    unsigned index, struct wave_start *start, uint32_t first_ids[3]);

/* For a block that has just begun. */
void translate_start(struct translator *t, const struct wave_start *start);
