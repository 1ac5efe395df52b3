/*
 * Every way to set the disposition of SIGSEGV or SIGBUS, so that the handlers that catch a GPU's
 * faults stay in front and out of sight. Other signals go straight on.
 */
#include "kmd/base/host_fault.h"
#include "kmd/preload/next.h"

int unwrapped_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return NEXT(sigaction)(number, action, old);
}

#define WRAP_SIGACTION(name)                                                                       \
    EXPORT int name(int number, const struct sigaction *action, struct sigaction *old)             \
    {                                                                                              \
        return is_host_fault_signal(number) ? host_fault_sigaction(number, action, old)            \
                                            : NEXT(name)(number, action, old);                     \
    }

WRAP_SIGACTION(sigaction)
WRAP_SIGACTION(__sigaction)

#define BSD_FLAGS SA_RESTART
#define SYSTEM_V_FLAGS (SA_RESETHAND | SA_NODEFER)

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    if (flags == BSD_FLAGS)
        sigaddset(&action.sa_mask, number);
    return host_fault_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/* libc refuses SIG_ERR as a handler. */
#define WRAP_SIGNAL(name, flags)                                                                   \
    EXPORT sighandler_t name(int number, sighandler_t handler)                                     \
    {                                                                                              \
        return is_host_fault_signal(number) && handler != SIG_ERR                                  \
                   ? set_handler(number, handler, flags)                                           \
                   : NEXT(name)(number, handler);                                                  \
    }

WRAP_SIGNAL(signal, BSD_FLAGS)
WRAP_SIGNAL(bsd_signal, BSD_FLAGS)
WRAP_SIGNAL(ssignal, BSD_FLAGS)
WRAP_SIGNAL(sysv_signal, SYSTEM_V_FLAGS)
WRAP_SIGNAL(__sysv_signal, SYSTEM_V_FLAGS)

EXPORT int sigignore(int number)
{
    if (!is_host_fault_signal(number))
        return NEXT(sigignore)(number);
    return set_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

/* SIG_HOLD blocks the signal and keeps its handler. Anything else is set, and unblocks it. */
EXPORT sighandler_t sigset(int number, sighandler_t disposition)
{
    if (!is_host_fault_signal(number))
        return NEXT(sigset)(number, disposition);

    bool holds = disposition == SIG_HOLD;
    struct sigaction action = {.sa_handler = disposition}, old;
    sigset_t only, blocked;
    sigemptyset(&only);
    sigaddset(&only, number);
    if (host_fault_sigaction(number, holds ? NULL : &action, &old) < 0 ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked) < 0)
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}
