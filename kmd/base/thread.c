#include "kmd/base/thread.h"

#include "kmd/base/log.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct task {
    void *(*run)(void *);
    void *argument;
};

static _Thread_local bool is_ours __attribute__((tls_model("initial-exec")));

bool is_library_thread(void)
{
    return is_ours;
}

static void *run_task(void *allocated)
{
    struct task task = *(struct task *)allocated;
    is_ours = true;
    free(allocated);
    return task.run(task.argument);
}

int start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    struct task *task = malloc(sizeof *task);
    if (!task)
        return -ENOMEM;
    *task = (struct task){run, argument};

    sigset_t blocked, callers;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    int error = pthread_create(thread, NULL, run_task, task);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (error) {
        free(task);
        log_error_once("pthread_create failed for %s: %s; %s", name, strerror(error),
                       error == EAGAIN ? "see pids.max, ulimit -u and ulimit -v"
                                       : "clone or clone3 is denied");
        return -ENOMEM;
    }
    pthread_setname_np(*thread, name);
    return 0;
}
