#include "kmd/base/thread.h"

#include "kmd/base/log.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

int start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t blocked, callers;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (error) {
        log_error_once("pthread_create failed for %s: %s; %s", name, strerror(error),
                       error == EAGAIN ? "see pids.max, ulimit -u and ulimit -v"
                                       : "clone or clone3 is denied");
        return -ENOMEM;
    }
    pthread_setname_np(*thread, name);
    return 0;
}
