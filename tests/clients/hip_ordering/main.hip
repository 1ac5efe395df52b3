// Programs whose results depend on the order in which waves run and their accesses are seen.
#include "chain.hpp"
#include "litmus.hpp"
#include "waves_in_step.hpp"

#include <string_view>

int main(int argc, char **argv)
{
    const std::string_view name = argc == 2 ? argv[1] : "";
    const auto run = name == "litmus"   ? litmus_tests
                     : name == "lds"    ? waves_in_step<true>
                     : name == "global" ? waves_in_step<false>
                     : name == "chain"  ? chain
                                        : nullptr;
    if (!run) {
        fprintf(stderr, "usage: %s litmus|lds|global|chain\n", argv[0]);
        return 2;
    }
    run();
    return 0;
}
