// Runs the buggy kernels or their correct twins: those that are named, or all.
#include "alignment.hpp"
#include "allocation_bounds.hpp"
#include "barriers.hpp"
#include "global_races.hpp"
#include "kernel_bounds.hpp"
#include "lds_races.hpp"
#include "synchronization.hpp"
#include "uninitialized.hpp"
#include "use_after_free.hpp"
// At -O0, the compiler would itself store each result before the wait.
#ifdef __OPTIMIZE__
#include "waits.hpp"
#endif

#include <string_view>

int main(int argc, char **argv)
{
    const std::string_view side = argc > 1 ? argv[1] : "";
    if (side != "bugs" && side != "twins") {
        fprintf(stderr, "usage: %s bugs|twins [CASE...]\n", argv[0]);
        return 2;
    }
    const std::vector<std::string_view> names(argv + 2, argv + argc);
    for (const Twins &twins : all_twins) {
        const auto run = side == "bugs" ? twins.buggy : twins.correct;
        if (!run || (!names.empty() && std::ranges::count(names, twins.name) == 0))
            continue;
        // On the stream of the findings, so that each follows the name of its case.
        fprintf(stderr, "%s %s\n", twins.applies() ? "case" : "skipped", twins.name);
        if (twins.applies())
            run();
        HIP(hipDeviceSynchronize());
    }
    return 0;
}
