// Runs the HIP test cases: with no argument every CASE, else `NAME [ARGUMENT]`, or `--list`.
#include "arithmetic.hpp"
#include "atomics.hpp"
#include "copies.hpp"
#include "cross_lane.hpp"
#include "device_library.hpp"
#include "devices.hpp"
#include "faults.hpp"
#include "launch.hpp"
#include "modules.hpp"
#include "stacks.hpp"
#include "streams.hpp"

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : nullptr;
    const bool list = wanted && strcmp(wanted, "--list") == 0;
    case_argument = argc > 2 ? argv[2] : "";
    int found = 0;
    for (const Case &each : cases) {
        if (wanted && !list ? strcmp(wanted, each.name) != 0 : !each.by_default)
            continue;
        found++;
        if (!wanted || list)
            puts(each.name);
        fflush(stdout);
        if (!list)
            each.run();
    }
    CHECK(found > 0);
    return 0;
}
