/* The options of kmd run that name a file for what is measured. */
#include "tools/kmd/command.h"

#include "kmd/base/util.h"
#include "kmd/observe/counters/file.h"
#include "kmd/observe/coverage/compile_cache.h"
#include "kmd/observe/coverage/lcov.h"
#include "kmd/observe/timeline.h"

bool prepare_results(const struct invocation *invocation)
{
    const struct {
        const char *option, *given, *variable;
        bool (*prepare)(const char *path, struct refusal *refusal);
    } files[] = {
        {"--counters", invocation->counters, "KMD_COUNTERS", counters_file_prepare},
        {"--timeline", invocation->timeline, "KMD_TIMELINE", timeline_file_prepare},
        {"--coverage", invocation->coverage, "KMD_COVERAGE", lcov_file_prepare},
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        const char *path = files[i].given ? files[i].given : setting(files[i].variable);
        struct refusal refusal;
        if (path && !files[i].prepare(path, &refusal))
            return complain("%s: %s", files[i].given ? files[i].option : files[i].variable,
                            refusal.text);
        if (path)
            set_absolute_path(files[i].variable, path);
    }
    if (setting("KMD_COVERAGE"))
        turn_off_compile_cache();
    return true;
}
