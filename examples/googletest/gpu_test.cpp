// One test for each GPU, so the list of tests depends on the machine.
#include <gtest/gtest.h>
#include <hsa/hsa.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace
{

hsa_status_t add_if_gpu(hsa_agent_t agent, void *gpus)
{
    hsa_device_type_t type;
    hsa_status_t status = hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (status == HSA_STATUS_SUCCESS && type == HSA_DEVICE_TYPE_GPU)
        static_cast<std::vector<hsa_agent_t> *>(gpus)->push_back(agent);
    return status;
}

std::vector<hsa_agent_t> find_gpus()
{
    std::vector<hsa_agent_t> gpus;
    if (hsa_init() != HSA_STATUS_SUCCESS ||
        hsa_iterate_agents(add_if_gpu, &gpus) != HSA_STATUS_SUCCESS || gpus.empty())
        throw std::runtime_error("no GPU");
    return gpus;
}

std::string name_test(const testing::TestParamInfo<hsa_agent_t> &info)
{
    char target[64] = "";
    hsa_agent_get_info(info.param, HSA_AGENT_INFO_NAME, target);
    return target + ("_" + std::to_string(info.index));
}

class Gpu : public testing::TestWithParam<hsa_agent_t>
{
};

TEST_P(Gpu, CreatesAQueue)
{
    hsa_queue_t *queue;
    ASSERT_EQ(
        hsa_queue_create(GetParam(), 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue),
        HSA_STATUS_SUCCESS);
    EXPECT_EQ(hsa_queue_load_read_index_relaxed(queue), 0U);
    EXPECT_EQ(hsa_queue_destroy(queue), HSA_STATUS_SUCCESS);
}

INSTANTIATE_TEST_SUITE_P(Each, Gpu, testing::ValuesIn(find_gpus()), name_test);

} // namespace
