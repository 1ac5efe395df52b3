/* Counts events around a fill with aqlprofile, as rocprofiler does, and prints what it read. */
#include "tests/harness/hsa/work.h"

#include <hsa/hsa_ven_amd_aqlprofile.h>

#define SQ_WAVES 4
#define GRBM_COUNT 0

static hsa_ven_amd_aqlprofile_pfn_t aqlprofile;

#define AQLPROFILE(name, ...) CHECK_HSA(aqlprofile.hsa_ven_amd_aqlprofile_##name(__VA_ARGS__))

static hsa_ven_amd_aqlprofile_descriptor_t make_buffer(hsa_ven_amd_aqlprofile_profile_t *profile,
                                                       hsa_ven_amd_aqlprofile_info_type_t size_info)
{
    uint32_t size;
    AQLPROFILE(get_info, profile, size_info, &size);
    return (hsa_ven_amd_aqlprofile_descriptor_t){allocate(host_memory, size), size};
}

static void run(hsa_queue_t *queue, hsa_ext_amd_aql_pm4_packet_t *packet)
{
    packet->header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
    packet->completion_signal = create_signal();
    submit(queue, packet);
    await_and_destroy(packet->completion_signal);
}

static hsa_status_t print_sample(hsa_ven_amd_aqlprofile_info_type_t type,
                                 hsa_ven_amd_aqlprofile_info_data_t *sample, void *unused)
{
    (void)unused;
    if (type == HSA_VEN_AMD_AQLPROFILE_INFO_PMC_DATA)
        printf("%lu\n", sample->pmc_data.result);
    return HSA_STATUS_SUCCESS;
}

int main(void)
{
    start_runtime();
    CHECK_HSA(hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_AQLPROFILE, 1,
                                                   sizeof aqlprofile, &aqlprofile));
    const hsa_ven_amd_aqlprofile_event_t events[] = {
        {HSA_VEN_AMD_AQLPROFILE_BLOCK_NAME_SQ, 0, SQ_WAVES},
        {HSA_VEN_AMD_AQLPROFILE_BLOCK_NAME_GRBM, 0, GRBM_COUNT},
    };
    hsa_ven_amd_aqlprofile_profile_t profile = {.agent = gpu,
                                                .type = HSA_VEN_AMD_AQLPROFILE_EVENT_TYPE_PMC,
                                                .events = events,
                                                .event_count = sizeof events / sizeof *events};
    profile.command_buffer = make_buffer(&profile, HSA_VEN_AMD_AQLPROFILE_INFO_COMMAND_BUFFER_SIZE);
    profile.output_buffer = make_buffer(&profile, HSA_VEN_AMD_AQLPROFILE_INFO_PMC_DATA_SIZE);

    hsa_ext_amd_aql_pm4_packet_t start, read, stop;
    AQLPROFILE(start, &profile, &start);
    AQLPROFILE(read, &profile, &read);
    AQLPROFILE(stop, &profile, &stop);
    hsa_queue_t *queue = create_queue(NULL, NULL);
    run(queue, &start);
    fill_and_check(1);
    /* The packets must overwrite this. Of some counters they copy only the low half. */
    for (size_t i = 0; i < profile.output_buffer.size / sizeof(uint64_t); i++)
        ((uint64_t *)profile.output_buffer.ptr)[i] = UINT32_MAX;
    run(queue, &read);
    run(queue, &stop);
    AQLPROFILE(iterate_data, &profile, print_sample, NULL);
    fill_and_check(2);
    return 0;
}
