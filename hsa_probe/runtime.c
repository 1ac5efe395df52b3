#include "runtime.h"

#include "file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct runtime hsa;

static const char *explain(hsa_status_t status)
{
    const char *text;
    return hsa.status_string(status, &text) == HSA_STATUS_SUCCESS ? text : "unknown status";
}

bool succeeded(cJSON *part, const char *action, hsa_status_t status)
{
    return status == HSA_STATUS_SUCCESS ||
           fail(part, RUNTIME_ERROR, "cannot %s: %s", action, explain(status));
}

static bool load(const char *path, cJSON *report)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return fail(report, NO_RUNTIME, "cannot load the HSA runtime: %s", dlerror());
#define RESOLVE(name)                                                                              \
    hsa.name = dlsym(library, "hsa_" #name);                                                       \
    if (!hsa.name)                                                                                 \
        return fail(report, NO_RUNTIME, "%s is not an HSA runtime: it has no hsa_" #name, path);
    RUNTIME_FUNCTIONS(RESOLVE)
#undef RESOLVE
    return true;
}

static void describe_library(cJSON *runtime)
{
    Dl_info library;
    char *path = dladdr(hsa.init, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (!path)
        return;
    add_text(runtime, "path", path);
    /* The runtime has no call for its own version, but its file is named after it. */
    const char *suffix = strstr(basename(path), ".so.");
    add_text(runtime, "version", suffix ? suffix + strlen(".so.") : "unknown");
    struct span file;
    if (!file_map(path, &file)) {
        add_sha256(runtime, file);
        file_unmap(file);
    }
    free(path);
}

static bool add_api_version(cJSON *report, cJSON *runtime)
{
    uint16_t major, minor;
    if (!succeeded(report, "read the version",
                   hsa.system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &major)) ||
        !succeeded(report, "read the version",
                   hsa.system_get_info(HSA_SYSTEM_INFO_VERSION_MINOR, &minor)))
        return false;
    char version[16];
    snprintf(version, sizeof version, "%u.%u", major, minor);
    add_text(runtime, "api_version", version);
    return true;
}

static bool initialise(cJSON *report)
{
    hsa_status_t status = hsa.init();
    if (status == HSA_STATUS_SUCCESS)
        return true;
    int kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    if (kfd < 0)
        return fail(report, NO_GPU, "no GPU: cannot open /dev/kfd: %m");
    close(kfd);
    return fail(report, NO_GPU, "no GPU that this runtime can use; is it older than the GPU? %s",
                explain(status));
}

bool runtime_start(const char *path, cJSON *report)
{
    if (!load(path ? path : "libhsa-runtime64.so.1", report))
        return false;
    cJSON *runtime = cJSON_AddObjectToObject(report, "runtime");
    describe_library(runtime);
    return initialise(report) && add_api_version(report, runtime) &&
           succeeded(report, "get the loader extension",
                     hsa.system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1,
                                                          sizeof hsa.loader, &hsa.loader));
}
