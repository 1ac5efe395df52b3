#include "kmd/observe/counters/file.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/observe/counters/format.h"
#include "kmd/observe/report/llvm.h"
#include "kmd/observe/report/process_end.h"
#include "kmd/observe/report/shared_file.h"
#include "kmd/profile/target.h"

static struct {
    pthread_mutex_t lock;
    char *path;
    struct kernel_list kernels;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct addition {
    struct kernel_list *kernels;
    struct refusal mistake; /* in the file */
};

static bool merge(FILE *out, char *old, void *context)
{
    struct addition *addition = context;
    if (*old && !parse_counters(old, strlen(old), addition->kernels, &addition->mistake))
        return false;
    print_counters(out, addition->kernels);
    return true;
}

/* Empties the list. */
static bool move_to_file(const char *path, struct kernel_list *kernels, struct refusal *refusal)
{
    static const struct shared_format format = {"counters", COUNTERS_FILE_START,
                                                MAX_COUNTERS_FILE_SIZE, merge};
    struct addition addition = {.kernels = kernels};
    bool is_added = shared_file_update(path, &format, &addition, refusal);
    kernel_list_clear(kernels);
    if (*addition.mistake.text)
        return refuse_with(refusal, "%.200s: %.300s", path, addition.mistake.text);
    return is_added;
}

bool counters_file_prepare(const char *path, struct refusal *refusal)
{
    return move_to_file(path, &(struct kernel_list){0}, refusal);
}

static void forget_parent(void)
{
    state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

bool counters_start(const char *path)
{
    fork_add_reset(forget_parent);
    return (state.path = claim_shared_file("KMD_COUNTERS", path, counters_file_prepare)) != NULL;
}

static void write_counters(void)
{
    struct refusal refusal;
    if (!lock_at_process_end(&state.lock))
        return;
    if (!move_to_file(state.path, &state.kernels, &refusal))
        log_error("KMD_COUNTERS: %s", refusal.text);
    pthread_mutex_unlock(&state.lock);
}

void counters_add(const char *symbol, uint32_t target, const struct hardware *hardware,
                  const struct measurement *measurement)
{
    struct target_name name = target_name(target);
    struct kernel_counters kernel = counters_of_launch(hardware, measurement);
    kernel.symbol = (char *)symbol;
    kernel.target = name.text;
    kernel.name = demangle(symbol);
    pthread_mutex_lock(&state.lock);
    bool is_added = kernel.name && kernel_list_add(&state.kernels, &kernel);
    pthread_mutex_unlock(&state.lock);
    free(kernel.name);
    if (!is_added)
        log_error_once("KMD_COUNTERS: out of memory, so some launches are left out");
    at_process_end(write_counters);
}
