/* hsa_probe: lists what an HSA runtime sees, and checks that code objects load. */
#include "inventory.h"
#include "probe.h"

#include <getopt.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>

static const char help[] =
    "Usage: hsa_probe [--json] [--runtime PATH] [FILE...]\n"
    "       hsa_probe [--json] --list FILE...\n"
    "Lists the HSA agents with their ISAs and memory pools. Loads each code object that fits a\n"
    "GPU, lists its kernels, and reads it back from the GPU to compare it with the file.\n"
    "A FILE is a code object, an offload bundle, an executable, a library or an object file.\n"
    "\n"
    "  --list          only name each file's targets; needs no GPU and no runtime\n"
    "  --json          print the report as JSON\n"
    "  --runtime PATH  load this library, not libhsa-runtime64.so.1\n"
    "  --help          print this text\n"
    "  --version       print the version\n"
    "\n"
    "Exit codes: 0 success, 1 the runtime failed, 2 bad usage, 3 no runtime, 4 no GPU,\n"
    "5 unreadable or malformed file, 6 wrong target, 7 undefined symbol, 8 wrong bytes on the "
    "GPU.\n";

static int list(bool json, char **paths)
{
    if (!*paths) {
        fputs("hsa_probe: --list needs a file\n", stderr);
        return USAGE;
    }
    cJSON *report = report_begin(json);
    for (; *paths; paths++)
        list_file(report, *paths);
    return report_end();
}

static int probe(const char *runtime, bool json, char **paths)
{
    cJSON *report = report_begin(json);
    if (!runtime_start(runtime, report))
        return report_end();

    struct gpus gpus = {0};
    if (list_agents(report, &gpus)) {
        for (; *paths; paths++)
            probe_file(report, *paths, &gpus);
    }
    free(gpus.items);
    succeeded(report, "shut down", hsa.shut_down());
    return report_end();
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},          {"list", no_argument, NULL, 'l'},
        {"runtime", required_argument, NULL, 'r'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},       {0},
    };
    const char *runtime = NULL;
    bool json = false, only_list = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'j':
            json = true;
            break;
        case 'l':
            only_list = true;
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
    /* Only checksums are needed, and the tarball's OpenSSL would look where it was built. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
    return only_list ? list(json, argv + optind) : probe(runtime, json, argv + optind);
}
