/* The options of kmd run that check kernels. */
#include "tools/kmd/command.h"

#include "kmd/observe/report/sarif.h"
#include "kmd/observe/report/suppressions.h"
#include "kmd/observe/tool_hooks.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    char letter;
    const char *option, *variable;
} settings[CHECK_SETTINGS] = {
    {'C', "--check", "KMD_CHECK"},
    {'K', "--check-kernels", "KMD_CHECK_KERNELS"},
    {'X', "--check-status", "KMD_CHECK_STATUS"},
    {'S', "--suppressions", "KMD_SUPPRESSIONS"},
    {'O', "--report", "KMD_REPORT"},
    {'H', "--shuffle", "KMD_SHUFFLE"},
    {'W', "--watchdog", "KMD_WATCHDOG"},
};

bool store_check_option(struct invocation *invocation, int letter, const char *value)
{
    for (size_t i = 0; i < CHECK_SETTINGS; i++) {
        if (settings[i].letter != letter)
            continue;
        char *earlier = invocation->checking[i];
        const char *separator = !earlier               ? NULL
                                : letter == 'S'        ? ":"
                                : strchr("CK", letter) ? ","
                                                       : NULL;
        invocation->checking[i] = format_text("%s%s%s", separator ? earlier : "",
                                              separator ? separator : "", value ? value : "all");
        free(earlier);
        return true;
    }
    return false;
}

/* A refusal starts with a variable's name, but the user may have typed an option. */
static bool refuse(const struct invocation *invocation, const char *refusal)
{
    size_t length = strcspn(refusal, " :");
    for (size_t i = 0; i < CHECK_SETTINGS; i++)
        if (invocation->checking[i] && strlen(settings[i].variable) == length &&
            strncmp(refusal, settings[i].variable, length) == 0)
            return complain("%s%s", settings[i].option, refusal + length);
    return complain("%s", refusal);
}

static bool refuse_file(const struct invocation *invocation, const char *variable, const char *why)
{
    char *refusal = format_text("%s: %s", variable, why);
    refuse(invocation, refusal);
    free(refusal);
    return false;
}

static void anchor_suppressions(const char *paths)
{
    char *list = format_text("%s", paths);
    unsetenv("KMD_SUPPRESSIONS");
    for (char *rest = list, *path; (path = strsep(&rest, ":"));) {
        char *absolute = absolute_path(path);
        if (*path)
            prepend_to_list("KMD_SUPPRESSIONS", absolute, ":");
        free(absolute);
    }
    free(list);
}

bool prepare_checking(const struct invocation *invocation)
{
    for (size_t i = 0; i < CHECK_SETTINGS; i++)
        if (invocation->checking[i])
            setenv(settings[i].variable, invocation->checking[i], 1);

    struct check_options options;
    struct refusal refusal;
    struct suppression *rules;
    if (!check_options_read(&options, &refusal))
        return refuse(invocation, refusal.text);
    if (options.suppressions)
        anchor_suppressions(options.suppressions);
    if (!suppressions_read(setting("KMD_SUPPRESSIONS"), &rules, &refusal))
        return refuse_file(invocation, "KMD_SUPPRESSIONS", refusal.text);
    suppressions_free(rules);

    if (options.report && !sarif_add(options.report, NULL, 0, &refusal))
        return refuse_file(invocation, "KMD_REPORT", refusal.text);
    if (options.report)
        set_absolute_path("KMD_REPORT", options.report);
    /* Old versions of ROCr load only the tools that are named here. */
    const char *tools = setting("HSA_TOOLS_LIB");
    if (needs_hsa_tool(&options) && !(tools && strstr(tools, HSA_TOOL_LIBRARY)))
        prepend_to_list("HSA_TOOLS_LIB", HSA_TOOL_LIBRARY, " ");
    return true;
}
