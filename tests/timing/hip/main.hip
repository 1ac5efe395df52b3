// Kernels for the modelled clock and the counters. Runs the cases that its arguments name.
#include "clock.hpp"
#include "counted.hpp"
#include "sampled.hpp"
#include "speeds.hpp"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const auto found = std::find_if(cases.begin(), cases.end(), [&](const Case &each) {
            return strcmp(each.name, argv[i]) == 0;
        });
        if (found == cases.end())
            FAIL("no case is named %s", argv[i]);
        found->run();
    }
    HIP(hipDeviceSynchronize());
    return 0;
}
