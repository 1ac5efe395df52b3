/* kmd doctor: would a ROCm program, started here, see the emulated GPU? */
#include "tools/kmd/command.h"

#include "kmd/base/temporary_directory.h"
#include "kmd/base/util.h"
#include "kmd/profile/json.h"
#include "kmd/profile/target.h"
#include "kmd/profile/text.h"
#include "tools/kmd/trial.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME_NAME "libhsa-runtime64.so.1"

struct examination {
    bool json;
    unsigned findings;
    bool is_healthy;
};

/* The bytes of the runtime's file. */
struct runtime {
    char *image;
    size_t size;
};

/* advice is NULL if all is well. */
static void print_finding(struct examination *examination, const char *check, const char *detail,
                          const char *advice)
{
    examination->is_healthy &= !advice;
    if (!examination->json) {
        printf("%-8s%-12s%s\n", advice ? "PROBLEM" : "ok", check, detail);
        if (advice)
            printf("%20s%s\n", "", advice);
        return;
    }
    printf("%s\n  {\"check\": \"%s\", \"ok\": %s, \"detail\": ", examination->findings++ ? "," : "",
           check, advice ? "false" : "true");
    json_print_string(stdout, detail);
    if (advice) {
        fputs(", \"advice\": ", stdout);
        json_print_string(stdout, advice);
    }
    putchar('}');
}

static bool examine_library(struct examination *examination)
{
    char *library = installed_path("lib/libkmd.so");
    bool is_there = access(library, R_OK) == 0;
    print_finding(examination, "library", library,
                  is_there ? NULL : "It is missing: keep bin/ and lib/ together.");
    free(library);
    return is_there;
}

static struct machine *examine_profile(struct examination *examination,
                                       const struct invocation *invocation)
{
    struct profile_error error;
    struct machine *machine = select_machine(invocation, &error);
    if (!machine) {
        print_finding(examination, "profile", error.message,
                      "Correct it, or choose one from `kmd list`.");
        return NULL;
    }
    char *detail = format_text("%u GPU%s, starting with %s", machine->gpu_count,
                               machine->gpu_count == 1 ? "" : "s", machine->gpus[0].card.name);
    print_finding(examination, "profile", detail, NULL);
    free(detail);
    return machine;
}

static void examine_device(struct examination *examination)
{
    struct trial_report report = trial_run();
    const char *advice =
        "Remove that cause; guides/containers.md in the manual says what a host must allow.";
    bool has_sysfs = report.outcome != TRIAL_NO_SYSFS;
    print_finding(examination, "sysfs", has_sysfs ? KFD_TOPOLOGY " lists the GPU" : report.cause,
                  has_sysfs ? NULL : advice);
    if (report.outcome == TRIAL_PASSED)
        print_finding(examination, "device", "opened /dev/kfd and ran a kernel", NULL);
    else if (has_sysfs)
        print_finding(examination, "device", report.cause, advice);
}

/* The loader's search comes first, then where AMD's own programs look by their RUNPATH. */
static void *open_runtime(const char *chosen, struct profile_error *error)
{
    void *library = dlopen(chosen ? chosen : RUNTIME_NAME, RTLD_LAZY);
    if (library)
        return library;
    profile_error_set(error, "%s", dlerror());
    if (chosen)
        return NULL;
    const char *rocm = getenv("ROCM_PATH");
    char *path = format_text("%s/lib/" RUNTIME_NAME, rocm && *rocm ? rocm : "/opt/rocm");
    if (access(path, F_OK) == 0 && !(library = dlopen(path, RTLD_LAZY)))
        profile_error_set(error, "%s", dlerror());
    free(path);
    return library;
}

static struct runtime examine_runtime(struct examination *examination, const char *chosen)
{
    struct runtime runtime = {0};
    struct profile_error error;
    struct link_map *map;
    char *path = NULL;
    void *library = open_runtime(chosen, &error);
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) {
        path = realpath(map->l_name, NULL);
        if (path && dlsym(library, "hsa_init"))
            runtime.image = read_file(path, GIB, &runtime.size, &error);
        else
            profile_error_set(&error, "%s is not an HSA runtime", map->l_name);
    }
    print_finding(examination, "runtime", runtime.image ? path : error.message,
                  runtime.image ? NULL
                                : "Install ROCm's HSA runtime (libhsa-runtime64-1 in Debian, "
                                  "rocr-runtime in conda-forge), or add it to LD_LIBRARY_PATH.");
    free(path);
    return runtime;
}

/* A runtime holds the name of each target that it supports. */
static bool knows_target(const struct runtime *runtime, uint32_t target)
{
    struct target_name name = target_name(target);
    return memmem(runtime->image, runtime->size, name.text, strlen(name.text) + 1);
}

static char *advise_on_unknown_target(const struct runtime *runtime)
{
    char *advice = format_text("Put a newer ROCm first in LD_LIBRARY_PATH");
    const char *separator = ", or use a profile that this one knows: ";
    for (unsigned i = 0; profile_builtin_name(i); i++) {
        struct profile_error error;
        struct machine *machine = profile_load(profile_builtin_name(i), 0, &error);
        if (!machine)
            continue;
        if (knows_target(runtime, machine->gpus[0].gfx_target_version)) {
            char *longer = format_text("%s%s%s", advice, separator, profile_builtin_name(i));
            free(advice);
            advice = longer;
            separator = ", ";
        }
        machine_free(machine);
    }
    return advice;
}

static void examine_targets(struct examination *examination, const struct machine *machine,
                            const struct runtime *runtime)
{
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        uint32_t target = machine->gpus[i].gfx_target_version;
        unsigned first = 0;
        while (machine->gpus[first].gfx_target_version != target)
            first++;
        if (first < i)
            continue;

        char *advice = knows_target(runtime, target) ? NULL : advise_on_unknown_target(runtime);
        char *detail = format_text("the runtime %s %s", advice ? "does not know" : "knows",
                                   target_name(target).text);
        print_finding(examination, "target", detail, advice);
        free(detail);
        free(advice);
    }
}

int command_doctor(const struct invocation *invocation)
{
    struct examination examination = {.json = invocation->json, .is_healthy = true};
    if (examination.json)
        fputs("{\"checks\": [", stdout);

    bool has_library = examine_library(&examination);
    struct machine *machine = examine_profile(&examination, invocation);
    if (has_library && machine)
        examine_device(&examination);
    struct runtime runtime = examine_runtime(&examination, invocation->runtime);
    if (machine && runtime.image)
        examine_targets(&examination, machine, &runtime);
    if (getenv("HSA_OVERRIDE_GFX_VERSION"))
        print_finding(&examination, "environment", "HSA_OVERRIDE_GFX_VERSION is set",
                      "Unset it: the runtime would load code for another GPU than the profile's.");
    if (!writable_temporary_directory())
        print_finding(&examination, "temporary", "no temporary directory is writable",
                      "Set TMPDIR to one that is: HIP and OpenCL compile kernels as they start.");

    if (examination.json)
        printf("\n], \"ok\": %s}\n", examination.is_healthy ? "true" : "false");
    if (machine)
        machine_free(machine);
    free(runtime.image);
    return examination.is_healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
