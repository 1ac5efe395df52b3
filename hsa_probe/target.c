#include "target.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Indexed by EF_AMDGPU_MACH, the low byte of e_flags. */
static const char *const processors[256] = {
    [0x20] = "gfx600",          [0x21] = "gfx601",        [0x22] = "gfx700",
    [0x23] = "gfx701",          [0x24] = "gfx702",        [0x25] = "gfx703",
    [0x26] = "gfx704",          [0x28] = "gfx801",        [0x29] = "gfx802",
    [0x2a] = "gfx803",          [0x2b] = "gfx810",        [0x2c] = "gfx900",
    [0x2d] = "gfx902",          [0x2e] = "gfx904",        [0x2f] = "gfx906",
    [0x30] = "gfx908",          [0x31] = "gfx909",        [0x32] = "gfx90c",
    [0x33] = "gfx1010",         [0x34] = "gfx1011",       [0x35] = "gfx1012",
    [0x36] = "gfx1030",         [0x37] = "gfx1031",       [0x38] = "gfx1032",
    [0x39] = "gfx1033",         [0x3a] = "gfx602",        [0x3b] = "gfx705",
    [0x3c] = "gfx805",          [0x3d] = "gfx1035",       [0x3e] = "gfx1034",
    [0x3f] = "gfx90a",          [0x40] = "gfx940",        [0x41] = "gfx1100",
    [0x42] = "gfx1013",         [0x43] = "gfx1150",       [0x44] = "gfx1103",
    [0x45] = "gfx1036",         [0x46] = "gfx1101",       [0x47] = "gfx1102",
    [0x48] = "gfx1200",         [0x49] = "gfx1250",       [0x4a] = "gfx1151",
    [0x4b] = "gfx941",          [0x4c] = "gfx942",        [0x4e] = "gfx1201",
    [0x4f] = "gfx950",          [0x51] = "gfx9-generic",  [0x52] = "gfx10-1-generic",
    [0x53] = "gfx10-3-generic", [0x54] = "gfx11-generic", [0x55] = "gfx1152",
    [0x58] = "gfx1153",         [0x59] = "gfx12-generic", [0x5a] = "gfx1251",
    [0x5f] = "gfx9-4-generic",
};

static void write_id(struct target *target)
{
    static const char *const xnack[] = {[FEATURE_ANY] = "", ":xnack-", ":xnack+"};
    static const char *const sramecc[] = {[FEATURE_ANY] = "", ":sramecc-", ":sramecc+"};
    char id[sizeof target->id];
    snprintf(id, sizeof id, "%s%s%s", target->processor, sramecc[target->sramecc],
             xnack[target->xnack]);
    memcpy(target->id, id, sizeof id);
}

struct target target_of(const Elf64_Ehdr *header)
{
    /* Two bits each: unsupported, any, off, on. */
    static const enum feature settings[] = {FEATURE_ANY, FEATURE_ANY, FEATURE_OFF, FEATURE_ON};

    unsigned machine = header->e_flags & 0xff;
    struct target target = {.version = header->e_ident[EI_ABIVERSION] + 2,
                            .is_known = processors[machine] != NULL};
    if (target.is_known)
        snprintf(target.processor, sizeof target.processor, "%s", processors[machine]);
    else
        snprintf(target.processor, sizeof target.processor, "unknown-%#x", machine);

    /* Version 3 has one bit each, which cannot say "any". */
    unsigned features = target.version > 3 ? header->e_flags >> 8 : 0;
    target.xnack = settings[features & 3];
    target.sramecc = settings[features >> 2 & 3];
    write_id(&target);
    return target;
}

static enum feature setting_in(const char *id, const char *feature)
{
    const char *found = strstr(id, feature);
    int sign = found ? found[strlen(feature)] : 0;
    return sign == '+' ? FEATURE_ON : sign == '-' ? FEATURE_OFF : FEATURE_ANY;
}

struct target target_named(const char *name)
{
    /* The triple ends in "--", or in "-" where an old bundler left out its empty last field. */
    const char *amd = strstr(name, "-gfx"), *triple_end = strstr(name, "--");
    const char *id = amd ? amd + 1 : triple_end && triple_end[2] ? triple_end + 2 : name;

    struct target target = {.sramecc = setting_in(id, ":sramecc"),
                            .xnack = setting_in(id, ":xnack")};
    for (size_t i = 0; i < sizeof target.processor - 1 && id[i] && id[i] != ':'; i++)
        target.processor[i] = isascii(id[i]) ? id[i] : '?';
    write_id(&target);
    return target;
}

bool target_add_label(struct target *target, const struct target *label)
{
    if (features_conflict(target, label) ||
        (target->is_known && strcmp(target->processor, label->processor) != 0))
        return false;
    memcpy(target->processor, label->processor, sizeof target->processor);
    if (target->sramecc == FEATURE_ANY)
        target->sramecc = label->sramecc;
    if (target->xnack == FEATURE_ANY)
        target->xnack = label->xnack;
    write_id(target);
    return true;
}

bool target_is_generic(const struct target *target)
{
    return strstr(target->processor, "-generic");
}

static bool settings_conflict(enum feature a, enum feature b)
{
    return a != FEATURE_ANY && b != FEATURE_ANY && a != b;
}

bool features_conflict(const struct target *a, const struct target *b)
{
    return settings_conflict(a->sramecc, b->sramecc) || settings_conflict(a->xnack, b->xnack);
}
