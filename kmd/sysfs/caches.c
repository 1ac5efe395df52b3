/* A GPU node's caches: one entry for each instance of a first-level cache, then L2 and L3. */
#include "kmd/base/util.h"
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"

#include <string.h>

#define TYPE_DATA 9
#define TYPE_INSTRUCTION 10
#define SCALAR_CACHE_KIB 16

struct cache {
    uint32_t level;
    uint32_t size_kib; /* 0 if the chip has none */
    uint32_t line_bytes;
    uint32_t type;
    uint32_t units_sharing;
};

/* siblings has a mask of compute units for each of count shader arrays. */
static void put_cache(struct record_list *list, const struct cache *cache, uint32_t first_unit,
                      const uint32_t *siblings, unsigned count)
{
    if (!add_record(list))
        return;
    struct page page;
    page.size = 0;
    page_add(&page,
             "processor_id_low %u\nlevel %u\nsize %u\ncache_line_size %u\ncache_lines_per_tag 0\n"
             "association 0\nlatency 0\ntype %u\nsibling_map ",
             first_unit, cache->level, cache->size_kib, cache->line_bytes, cache->type);
    for (unsigned bit = 0; bit < 32 * count && page.size + 2 <= SYSFS_PAGE; bit++) {
        page.text[page.size++] = siblings[bit / 32] >> (bit % 32) & 1 ? '1' : '0';
        page.text[page.size++] = ',';
    }
    page.text[page.size - 1] = '\n';
    put_record(list, page.text, page.size);
}

/* The active units that share the instance of a cache which starts at unit. */
static uint32_t sharing_units(const struct cache *cache, uint32_t mask, unsigned unit)
{
    return (mask >> unit) & (((uint64_t)1 << cache->units_sharing) - 1);
}

static unsigned count_instances(const struct machine_gpu *gpu, const struct cache *cache,
                                uint32_t mask)
{
    unsigned count = 0;
    for (unsigned unit = 0; unit < gpu->cu_per_simd_array; unit += cache->units_sharing)
        count += sharing_units(cache, mask, unit) != 0;
    return count;
}

static void put_instances(struct record_list *list, const struct machine_gpu *gpu,
                          const struct cache *cache, const uint32_t *masks)
{
    unsigned count = 0;
    for (unsigned array = 0; array < gpu->array_count; array++) {
        if (array == 0 || masks[array] != masks[array - 1])
            count = count_instances(gpu, cache, masks[array]);
        if (skip_records(list, count))
            continue;
        for (unsigned unit = 0; unit < gpu->cu_per_simd_array; unit += cache->units_sharing) {
            uint32_t active = sharing_units(cache, masks[array], unit);
            if (!active)
                continue;
            unsigned skipped = __builtin_ctz(active);
            active >>= skipped;
            put_cache(list, cache,
                      gpu->simd_id_base + array * gpu->cu_per_simd_array + unit + skipped, &active,
                      1);
        }
    }
}

void put_caches(struct record_list *list, const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    struct target target = target_of(card->target);
    bool gfx11 = card->target >= TARGET_GFX11 && card->target < TARGET_GFX12;
    const struct cache caches[] = {
        {1, card->l1_kib, card->l1_line_bytes, TYPE_DATA, 1},
        {1, target.instruction_cache_kib, gfx11 ? 128 : 64, TYPE_INSTRUCTION,
         target.cus_per_scalar_cache},
        {1, SCALAR_CACHE_KIB, 64, TYPE_DATA, target.cus_per_scalar_cache},
        {1, target.array_cache_kib, 128, TYPE_DATA, gpu->cu_per_simd_array},
        {2, card->l2_kib, card->l2_line_bytes, TYPE_DATA, 0},
        {3, card->l3_kib / card->memory_partition, 64, TYPE_DATA, 0},
    };
    uint32_t masks[NODE_MAX_ARRAYS] = {0};
    for (unsigned array = 0; array < gpu->array_count; array++)
        masks[array] = machine_cu_mask(gpu, array);

    unsigned skipped = __builtin_ctz(masks[0]);
    for (const struct cache *cache = caches; cache < caches + ARRAY_SIZE(caches); cache++) {
        if (!cache->size_kib)
            continue;
        if (cache->level == 1) {
            put_instances(list, gpu, cache, masks);
            continue;
        }
        uint32_t siblings[NODE_MAX_ARRAYS];
        memcpy(siblings, masks, sizeof siblings);
        siblings[0] >>= skipped;
        put_cache(list, cache, gpu->simd_id_base + skipped, siblings, gpu->array_count);
    }
}
