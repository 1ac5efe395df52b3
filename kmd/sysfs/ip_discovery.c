/*
 * ip_discovery: the versions of a card's hardware blocks, as amdgpu_discovery.c shows them. Only
 * the first instance of each block that compute clients look for is here.
 */
#include "kmd/base/util.h"
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"

#include <stdio.h>

struct ip_block {
    unsigned hardware_id; /* from soc15_hw_ip.h */
    const char *name;
    uint32_t version;
    unsigned base_count;
    uint32_t bases[4]; /* the register segments that all chips of a generation share */
};

static void put_block(struct writer *writer, struct path die, const struct ip_block *block)
{
    struct path directory = path_of("%s/%u", die.text, block->hardware_id);
    enter(writer, "%s", die.text);
    put_link(writer, block->name, directory);

    if (!enter(writer, "%s/0", directory.text))
        return;
    put_line(writer, "hw_id", "%u", block->hardware_id);
    put_line(writer, "num_instance", "0");
    put_line(writer, "major", "%u", bits(block->version, 23, 16));
    put_line(writer, "minor", "%u", bits(block->version, 15, 8));
    put_line(writer, "revision", "%u", bits(block->version, 7, 0));
    put_line(writer, "harvest", "0x0");
    put_line(writer, "num_base_addresses", "%u", block->base_count);
    char text[ARRAY_SIZE(block->bases) * sizeof "0x00000000\n"];
    size_t size = 0;
    for (unsigned i = 0; i < block->base_count; i++)
        size += snprintf(text + size, sizeof text - size, "0x%08X\n", block->bases[i]);
    put_data(writer, "base_addr", text, size);
}

void put_ip_discovery(struct writer *writer, const struct machine_gpu *gpu)
{
    struct target target = target_of(gpu->card.target);
    bool rdna = gpu->card.target >= TARGET_GFX10;
    const struct ip_block blocks[] = {
        {11, "GC", target.gc_version, 2, {rdna ? 0x1260 : 0x2000, 0xa000}},
        {35, "ATHUB", target.athub_version, 1, {rdna ? 0xc00 : 0xc20}},
        /* RDNA's SDMA registers lie among those of GC. */
        {42, "SDMA0", target.sdma_version, rdna ? 2 : 1, {0x1260, 0xa000}},
        {108, "NBIF", target.nbif_version, 4, {0, 0x14, 0xd20, 0x10400}},
    };
    struct path die = path_of("%s/ip_discovery/die/0", device_directory(gpu).text);
    if (!enter(writer, "%s", die.text))
        return;
    put_line(writer, "num_ips", "%zu", ARRAY_SIZE(blocks));
    for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
        put_block(writer, die, &blocks[i]);
}
