/* Target IDs, as LLVM's AMDGPUUsage defines them, from ELF headers and from names. */
#pragma once

#include <elf.h>
#include <stdbool.h>

enum feature {
    FEATURE_ANY,
    FEATURE_OFF,
    FEATURE_ON,
};

struct target {
    int version;        /* of the code object format, or 0 */
    char processor[64]; /* gfx942 */
    bool is_known;      /* the ELF header names a processor that this program knows */
    enum feature sramecc, xnack;
    char id[96]; /* gfx942:xnack- */
};

struct target target_of(const Elf64_Ehdr *header);
/* From an agent's ISA or a bundle entry's ID, such as hipv4-amdgcn-amd-amdhsa--gfx942:xnack-. */
struct target target_named(const char *name);

/*
 * Adds what a bundle entry's ID says to what its code object does, as HIP chooses by the one and
 * ROCr checks the other. Fails if they contradict each other.
 */
bool target_add_label(struct target *target, const struct target *label);

bool target_is_generic(const struct target *target);
/* Whether one needs a feature on and the other off. */
bool features_conflict(const struct target *a, const struct target *b);
