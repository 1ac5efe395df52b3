#include "kmd/observe/coverage/coverage.h"

#include <errno.h>
#include <pthread.h>

#include "kmd/base/environment.h"
#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/observe/coverage/compile_cache.h"
#include "kmd/observe/coverage/hooks.h"
#include "kmd/observe/coverage/objects.h"
#include "kmd/observe/report/code_objects.h"
#include "kmd/observe/report/process_end.h"
#include "kmd/observe/report/shared_file.h"

/* Writing before the end may take this long, and after that this share of the process's time. */
#define EARLY_WRITING_TIME SECOND
#define EARLY_WRITING_SHARE 20

static struct {
    char *path; /* NULL with coverage off */
    const struct machine *machine;
    uint64_t start_time;
    struct counting_observer observer;
    atomic_bool expects_code;

    pthread_mutex_t lock; /* for the objects, and all below */
    uint64_t writing_time;
    bool ran_unlisted_code;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget_parent(void)
{
    state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER};
    objects_forget_parent();
}

/* This and the next need the lock. */
static void update_objects(void)
{
    if (objects_update()) {
        state.expects_code = false;
        state.observer.has_new_code = true;
    }
}

static void write_file(void)
{
    uint64_t start = monotonic_now();
    state.observer.has_new_code = false;
    struct refusal refusal;
    if (!objects_file(state.path, state.machine, &refusal))
        log_error_once("KMD_COVERAGE: %s", refusal.text);
    state.writing_time += monotonic_now() - start;
}

static void conclude(void)
{
    if (!lock_at_process_end(&state.lock)) {
        log_error("KMD_COVERAGE: the last counts could not be written, as the file was busy");
        return;
    }
    update_objects();
    write_file();
    if (state.ran_unlisted_code)
        log_error_once("KMD_COVERAGE: this runtime does not list its code objects for the driver, "
                       "so no kernel is counted");
    else if (objects_lack_lines())
        log_error_once("KMD_COVERAGE: none of this process's device code has source lines; "
                       "compile it with -g");
    pthread_mutex_unlock(&state.lock);
}

static _Atomic uint64_t *find_counter(uint64_t pc, const struct instruction *instruction,
                                      bool begins_block)
{
    pthread_mutex_lock(&state.lock);
    if (begins_block && !objects_have_code_at(pc)) {
        update_objects();
        state.ran_unlisted_code |= !code_objects_are_listed();
    }
    _Atomic uint64_t *counter = objects_find_counter(pc, instruction);
    pthread_mutex_unlock(&state.lock);
    return counter;
}

bool coverage_start(const struct machine *machine)
{
    const char *path = secure_setting("KMD_COVERAGE");
    if (!path)
        return true;
    fork_add_reset(forget_parent);
    if (!(state.path = claim_shared_file("KMD_COVERAGE", path, lcov_file_prepare)))
        return false;
    turn_off_compile_cache();
    state.machine = machine;
    state.start_time = monotonic_now();
    state.observer.find_counter = find_counter;
    counting_observer_init(&state.observer);
    at_process_end(conclude);
    return true;
}

struct shader_observer *coverage_observer(void)
{
    return state.path ? &state.observer.base : NULL;
}

void coverage_expect_code(void)
{
    if (!state.path)
        return;
    pthread_mutex_lock(&state.lock);
    update_objects();
    state.expects_code = true;
    pthread_mutex_unlock(&state.lock);
    at_process_end(conclude);
}

void coverage_poll(void)
{
    if (!state.expects_code)
        return;
    int saved_errno = errno, cancel_state;
    /* Files are read, on a thread of the program. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&state.lock);
    update_objects();
    pthread_mutex_unlock(&state.lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

/* The process may abort, exec or be killed, so lines that are new are written at once. */
void coverage_end_dispatch(void)
{
    if (!state.path)
        return;
    at_process_end(conclude);
    coverage_poll();
    if (!state.observer.has_new_code)
        return;
    pthread_mutex_lock(&state.lock);
    if (state.writing_time <
        EARLY_WRITING_TIME + (monotonic_now() - state.start_time) / EARLY_WRITING_SHARE)
        write_file();
    pthread_mutex_unlock(&state.lock);
}
