/*
 * The figures are those of amdgpu's soc15.c, nv.c, soc21.c, soc24.c and amdgpu_discovery.c, and of
 * KFD's kfd_crat.c.
 */
#include "kmd/profile/target.h"

#include "kmd/base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum family {
    FAMILY_AI = 141,
    FAMILY_RV = 142,
    FAMILY_NV = 143,
    FAMILY_VGH = 144,
    FAMILY_GC_11_0_0 = 145,
    FAMILY_YC = 146,
    FAMILY_GC_11_0_1 = 148,
    FAMILY_GC_10_3_6 = 149,
    FAMILY_GC_11_5_0 = 150,
    FAMILY_GC_12_0_0 = 152,
};

#define DISCOVERED "ip discovery"

/* In order. A target that is not here is like its neighbour in the same generation. */
static const struct chip {
    uint32_t target;
    uint32_t device_id;
    const char *asic;
    enum family family;
    uint32_t external_revision_base;
    uint32_t gc_version;
    uint32_t sdma_version;
    uint32_t nbif_version;
    uint32_t athub_version;
    uint32_t vgpr_kib_per_cu;
} chips[] = {
    {90000, 0x687f, "vega10", FAMILY_AI, 0x00, 0x090001, 0x040000, 0x060100, 0x090000, 256},
    {90006, 0x66a1, "vega20", FAMILY_AI, 0x28, 0x090400, 0x040200, 0x070400, 0x090400, 256},
    {90008, 0x738c, "arcturus", FAMILY_AI, 0x32, 0x090401, 0x040202, 0x070401, 0x090401, 512},
    {90010, 0x740f, "aldebaran", FAMILY_AI, 0x3c, 0x090402, 0x040400, 0x070404, 0x090402, 512},
    {90012, 0x1636, "renoir", FAMILY_RV, 0x91, 0x090300, 0x040102, 0x020500, 0x010500, 256},
    {90402, 0x74a1, DISCOVERED, FAMILY_AI, 0x46, 0x090403, 0x040402, 0x070900, 0x010800, 512},
    {90500, 0x75a0, DISCOVERED, FAMILY_AI, 0x46, 0x090500, 0x040404, 0x070901, 0x010800, 512},
    {100100, 0x731f, "navi10", FAMILY_NV, 0x01, 0x0a010a, 0x050000, 0x020300, 0x020000, 256},
    {100101, 0x7360, "navi12", FAMILY_NV, 0x0a, 0x0a0102, 0x050005, 0x020302, 0x020000, 256},
    {100102, 0x7340, "navi14", FAMILY_NV, 0x14, 0x0a0101, 0x050002, 0x020301, 0x020002, 256},
    {100300, 0x73bf, "sienna_cichlid", FAMILY_NV, 0x28, 0x0a0300, 0x050200, 0x030300, 0x020100,
     256},
    {100301, 0x73df, "navy_flounder", FAMILY_NV, 0x32, 0x0a0302, 0x050202, 0x030301, 0x020101, 256},
    {100302, 0x73ff, "dimgrey_cavefish", FAMILY_NV, 0x3c, 0x0a0304, 0x050204, 0x030302, 0x020100,
     256},
    {100303, 0x163f, "vangogh", FAMILY_VGH, 0x01, 0x0a0301, 0x050201, 0x070200, 0x020400, 256},
    {100304, 0x743f, "beige_goby", FAMILY_NV, 0x46, 0x0a0305, 0x050205, 0x030303, 0x020102, 256},
    {100305, 0x1681, "yellow_carp", FAMILY_YC, 0x01, 0x0a0303, 0x050203, 0x070500, 0x020400, 256},
    {100306, 0x164e, DISCOVERED, FAMILY_GC_10_3_6, 0x01, 0x0a0306, 0x050206, 0x070300, 0x020401,
     256},
    {110000, 0x744c, DISCOVERED, FAMILY_GC_11_0_0, 0x01, 0x0b0000, 0x060000, 0x040300, 0x030000,
     384},
    {110001, 0x747e, DISCOVERED, FAMILY_GC_11_0_0, 0x20, 0x0b0003, 0x060003, 0x040300, 0x030000,
     384},
    {110002, 0x7480, DISCOVERED, FAMILY_GC_11_0_0, 0x10, 0x0b0002, 0x060002, 0x040301, 0x030002,
     256},
    {110003, 0x15bf, DISCOVERED, FAMILY_GC_11_0_1, 0x01, 0x0b0001, 0x060001, 0x070700, 0x030001,
     256},
    {110500, 0x150e, DISCOVERED, FAMILY_GC_11_5_0, 0x10, 0x0b0500, 0x060100, 0x070b00, 0x030300,
     256},
    {110501, 0x1586, DISCOVERED, FAMILY_GC_11_5_0, 0xc1, 0x0b0501, 0x060101, 0x070b01, 0x030300,
     384},
    {110502, 0x1114, DISCOVERED, FAMILY_GC_11_5_0, 0x40, 0x0b0502, 0x060102, 0x070b03, 0x030300,
     256},
    {110503, 0x1902, DISCOVERED, FAMILY_GC_11_5_0, 0x50, 0x0b0503, 0x060103, 0x070b02, 0x030300,
     256},
    {120000, 0x7590, DISCOVERED, FAMILY_GC_12_0_0, 0x40, 0x0c0000, 0x070000, 0x060301, 0x040100,
     384},
    {120001, 0x7550, DISCOVERED, FAMILY_GC_12_0_0, 0x50, 0x0c0001, 0x070001, 0x060301, 0x040100,
     384},
};

static const struct chip *chip_of(uint32_t target)
{
    const struct chip *chip = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
        if (chips[i].target / 100 == target / 100 && (!chip || chips[i].target <= target))
            chip = &chips[i];
    }
    return chip;
}

bool target_is_known(uint32_t target)
{
    return target % 100 < 16 && chip_of(target);
}

struct target target_of(uint32_t target)
{
    const struct chip *chip = chip_of(target);
    bool rdna = target >= TARGET_GFX10;
    bool has_xccs = !rdna && target >= TARGET_GFX940;
    bool vega = !rdna && !has_xccs && target != TARGET_GFX90A;
    return (struct target){
        .wave_size = rdna ? 32 : 64,
        .simds_per_cu = rdna ? 2 : 4,
        .waves_per_simd = rdna ? (target < TARGET_GFX1030 ? 20 : 16) : (vega ? 10 : 8),
        .cus_per_group = rdna ? 2 : 1,
        .cus_per_scalar_cache = vega ? 3 : 2,
        .instruction_cache_kib = has_xccs ? 64 : 32,
        .array_cache_kib = rdna ? (target < TARGET_GFX11 ? 128 : 256) : 0,
        .vgpr_bytes_per_cu = chip->vgpr_kib_per_cu * KIB,
        .counter_khz = rdna || has_xccs ? 100000 : 25000,
        .has_xccs = has_xccs,
        .has_xnack = !rdna,
        .is_integrated = chip->family != FAMILY_AI && chip->family != FAMILY_NV &&
                         chip->family != FAMILY_GC_11_0_0 && chip->family != FAMILY_GC_12_0_0,
        .asic = chip->asic,
        .device_id = chip->device_id,
        .family = chip->family,
        .external_revision_base = chip->external_revision_base,
        .gc_version = chip->gc_version,
        .sdma_version = chip->sdma_version,
        .nbif_version = chip->nbif_version,
        .athub_version = chip->athub_version,
    };
}

uint32_t target_of_device(uint32_t device_id)
{
    for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
        if (chips[i].device_id == device_id)
            return chips[i].target;
    }
    return 0;
}

uint32_t target_parse(const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(name, "gfx", 3) != 0 || length < 6 || length > 7)
        return 0;
    /* As one hexadecimal number, the name has a decimal digit in each nibble but the last. */
    uint32_t digits = strtoul(name + 3, NULL, 16);
    uint32_t major = bits(digits, 15, 12) * 10 + bits(digits, 11, 8);
    uint32_t target = major * 10000 + bits(digits, 7, 4) * 100 + bits(digits, 3, 0);
    return target_is_known(target) && strcasecmp(name, target_name(target).text) == 0 ? target : 0;
}

struct target_name target_name(uint32_t target)
{
    struct target_name name;
    snprintf(name.text, sizeof name.text, "gfx%u%x%x", target / 10000, target / 100 % 100,
             target % 100);
    return name;
}
