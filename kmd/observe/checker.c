#include "kmd/observe/checker.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/observe/check/bounds.h"
#include "kmd/observe/check/hooks.h"
#include "kmd/observe/check/state.h"
#include "kmd/observe/report/llvm.h"
#include "kmd/observe/report/suppressions.h"

static struct check_options options;
static struct check_observer observer;
static struct tool_hooks tool_hooks;
static atomic_uint_fast64_t dispatch_count;
static atomic_bool is_tool_loaded, runs_opencl;

static bool has_check(enum check check)
{
    return options.checks >> check & 1;
}

static int is_opencl_runtime(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "libamdocl") != NULL;
}

static void on_tool_loaded(void)
{
    is_tool_loaded = true;
}

bool checker_start(const struct check_options *given)
{
    options = *given;
    check_observer_init(&observer, options.checks);
    tool_hooks = (struct tool_hooks){.checks_bounds = has_check(CHECK_MEMORY),
                                     .wants_garbage = options.shuffles,
                                     .seed = options.seed,
                                     .loaded = on_tool_loaded};
    if (options.checks || options.shuffles) {
        allocations_start(&tool_hooks, has_check(CHECK_INIT));
        fork_add_reset(race_tables_forget_parent);
    }
    return findings_start(&options);
}

void checker_load_hsa_tool(void)
{
    if (has_check(CHECK_BARRIER))
        runs_opencl = dl_iterate_phdr(is_opencl_runtime, NULL);
    Dl_info self;
    if (!needs_hsa_tool(&options) || !dladdr(&options, &self))
        return;
    char path[PATH_MAX];
    int directory = (int)(basename(self.dli_fname) - self.dli_fname);
    snprintf(path, sizeof path, "%.*s%s", directory, self.dli_fname, HSA_TOOL_LIBRARY);
    void *tool = dlopen(path, RTLD_NOW);
    tool_connector *connect = tool ? (tool_connector *)dlsym(tool, HSA_TOOL_CONNECT) : NULL;
    if (connect)
        connect(&tool_hooks);
    else
        log_error_once("cannot load the library that sees allocations: %s", dlerror());
}

struct shader_observer *checker_observer(void)
{
    return options.checks ? &observer.base : NULL;
}

static bool matches_filter(const char *name)
{
    for (const char *pattern = options.kernels;; pattern++) {
        size_t length = strcspn(pattern, ",");
        if (length && pattern_occurs(pattern, length, name))
            return true;
        pattern += length;
        if (!*pattern)
            return false;
    }
}

static bool is_chosen(const char *mangled)
{
    if (!options.kernels || matches_filter(mangled))
        return true;
    char *name = demangle(mangled);
    bool matches = name && matches_filter(name);
    free(name);
    return matches;
}

static void count_waves(struct checked_dispatch *dispatch, const struct shader_launch *launch)
{
    uint64_t items = 1, workgroups = 1, limit = (uint64_t)1 << WAVE_ID_BITS;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t count = div_round_up(launch->grid_size[axis], launch->workgroup_size[axis]);
        items *= launch->workgroup_size[axis];
        workgroups = min_u64(workgroups * min_u64(count, limit), limit);
    }
    dispatch->waves_per_workgroup =
        (uint32_t)div_round_up(items, launch->wave32 ? HALF_LANES : MAX_LANES);
    dispatch->wave_count = min_u64(workgroups * dispatch->waves_per_workgroup, limit);
}

bool checker_begin_dispatch(struct shader_launch *launch, const struct kernel_identity *kernel,
                            enum kernel_owner owner, uint32_t gfx_target_version)
{
    if (owner == KERNEL_OF_PROGRAM && needs_hsa_tool(&options) && !is_tool_loaded)
        log_error_once("the runtime has not loaded %s, so its allocations are neither checked nor "
                       "filled with garbage; an old ROCr needs that name in HSA_TOOLS_LIB",
                       HSA_TOOL_LIBRARY);
    if (!options.checks)
        return true;
    struct checked_dispatch *dispatch = malloc(sizeof *dispatch);
    if (!dispatch)
        return false;
    *dispatch = (struct checked_dispatch){
        .kernel = kernel,
        .isa = isa_for_target(gfx_target_version),
        .tools = host_address_tools(),
        .serial = ++dispatch_count,
        .checks = owner != KERNEL_OF_RUNTIME && is_chosen(kernel->name) ? options.checks : 0,
        .follows_init = has_check(CHECK_INIT),
        .is_runtimes = owner == KERNEL_OF_RUNTIME,
        .is_opencl = runs_opencl && strncmp(kernel->name, "_Z", 2) != 0,
    };
    count_waves(dispatch, launch);
    if (dispatch->checks >> CHECK_MEMORY & 1)
        dispatch->undeclared = undeclared_registers(launch, dispatch->isa);
    if (dispatch->checks >> CHECK_RACE & 1 &&
        !(dispatch->races = race_tables_take(dispatch->wave_count))) {
        free(dispatch);
        return false;
    }
    allocations_pin();
    launch->observer_state = dispatch;
    return true;
}

void checker_end_dispatch(struct shader_launch *launch)
{
    struct checked_dispatch *dispatch = launch->observer_state;
    if (!dispatch)
        return;
    allocations_unpin();
    if (dispatch->races)
        race_tables_return(dispatch->races);
    free(dispatch);
    launch->observer_state = NULL;
}

const struct call_stack *checked_call_stack(const void *wave_state)
{
    return wave_state ? &((const struct checked_wave *)wave_state)->stack : NULL;
}
