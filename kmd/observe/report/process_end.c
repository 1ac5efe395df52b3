#include "kmd/observe/report/process_end.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "kmd/base/fork.h"

enum {
    MAX_CONCLUSIONS = 8,
    LOCK_SECONDS = 60,
};

static struct {
    pthread_mutex_t lock; /* held while they run, so that no other thread ends the process */
    _Atomic pid_t owner;  /* a vfork child has the same memory */
    atomic_bool has_exit_handler;
    struct conclusion {
        void (*_Atomic run)(void);
        atomic_bool is_due;
    } conclusions[MAX_CONCLUSIONS];
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget_parent(void)
{
    state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

bool lock_at_process_end(pthread_mutex_t *lock)
{
    return pthread_mutex_timedlock(lock, &(struct timespec){.tv_sec = time(NULL) + LOCK_SECONDS}) ==
           0;
}

void conclude_process(void)
{
    if (!state.owner || state.owner != getpid() || !lock_at_process_end(&state.lock))
        return;
    int saved_errno = errno;
    for (unsigned i = 0; i < MAX_CONCLUSIONS; i++)
        if (atomic_exchange(&state.conclusions[i].is_due, false))
            state.conclusions[i].run();
    errno = saved_errno;
    pthread_mutex_unlock(&state.lock);
}

static void conclude_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    state.has_exit_handler = false;
    conclude_process();
}

static struct conclusion *find_or_add(void (*conclude)(void))
{
    for (unsigned i = 0; i < MAX_CONCLUSIONS; i++) {
        void (*present)(void) = NULL;
        if (atomic_compare_exchange_strong(&state.conclusions[i].run, &present, conclude) ||
            present == conclude)
            return &state.conclusions[i];
    }
    abort();
}

void at_process_end(void (*conclude)(void))
{
    fork_add_reset(forget_parent);
    if (!state.owner)
        state.owner = getpid();
    find_or_add(conclude)->is_due = true;
    /* glibc also runs a handler that is added while the process exits. */
    if (!atomic_exchange(&state.has_exit_handler, true) && on_exit(conclude_at_exit, NULL) != 0)
        state.has_exit_handler = false;
}
