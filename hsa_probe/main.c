/* hsa_probe: lists what an HSA runtime sees, and checks that code objects load. */
#include "load.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char help[] =
    "Usage: hsa_probe [--json] [--runtime PATH] [CODE_OBJECT...]\n"
    "Lists the HSA agents with their ISAs and memory pools. Loads each code object, lists its\n"
    "kernels, and reads it back from the GPU to compare it with the file.\n"
    "\n"
    "  --json          print the report as JSON\n"
    "  --runtime PATH  load this library, not libhsa-runtime64.so.1\n"
    "  --help          print this text\n"
    "  --version       print the version\n"
    "\n"
    "Exit codes: 0 success, 1 the runtime failed, 2 bad usage, 3 no runtime, 4 no GPU,\n"
    "5 unreadable or malformed file, 6 wrong target, 7 undefined symbol, 8 wrong bytes on the "
    "GPU.\n";

static int probe(const char *runtime, bool json, char **paths)
{
    cJSON *report = report_begin(json);
    if (!runtime_start(runtime, report))
        return report_end();

    struct gpus gpus = {0};
    if (list_agents(report, &gpus)) {
        cJSON *entries = cJSON_GetObjectItem(report, "code_objects");
        for (; *paths; paths++)
            probe_code_object(*paths, &gpus, append_object(entries));
    }
    free(gpus.items);
    succeeded(report, "shut down", hsa.shut_down());
    return report_end();
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},
        {"runtime", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    const char *runtime = NULL;
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'j':
            json = true;
            break;
        case 'r':
            runtime = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            return OK;
        case 'v':
            puts("hsa_probe " PROBE_VERSION);
            return OK;
        default:
            fputs("Try 'hsa_probe --help'.\n", stderr);
            return USAGE;
        }
    }
    return probe(runtime, json, argv + optind);
}
