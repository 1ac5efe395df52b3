/*
 * The handler is registered with the flags and the mask of the program's own. So Linux picks the
 * stack and blocks signals as the program asked, and passing a signal on is a plain call.
 */
#include "kmd/base/host_fault.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

struct guard {
    sigjmp_buf exit;
    struct host_fault *fault;
    struct guard *outer;
};

static _Thread_local struct guard *volatile innermost __attribute__((tls_model("initial-exec")));

/* These hold process ids. A child has dispositions of its own, even if it shares this memory. */
static _Atomic pid_t lock_holder;
static _Atomic pid_t installer;

static struct sigaction programs_segv, programs_bus; /* under the lock */

static struct sigaction *programs_action(int number)
{
    return number == SIGSEGV ? &programs_segv : &programs_bus;
}

__attribute__((weak)) int unwrapped_sigaction(int number, const struct sigaction *action,
                                              struct sigaction *old)
{
    return sigaction(number, action, old);
}

/* By number, as a sanitizer sets its handlers before its own wrappers are ready. */
static uint64_t swap_signal_mask(uint64_t mask)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

/* Handlers take the lock too, so it blocks signals. Returns the mask to give to unlock. */
static uint64_t lock(void)
{
    uint64_t mask = swap_signal_mask(UINT64_MAX);
    /* A holder with another id is a parent's thread, which will never unlock this copy. */
    for (pid_t self = getpid(); atomic_exchange(&lock_holder, self) == self;)
        sched_yield();
    return mask;
}

static void unlock(uint64_t mask)
{
    lock_holder = 0;
    swap_signal_mask(mask);
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Whether an access to si_addr raised the signal, and will raise it again if it is retried. */
static bool is_page_fault(const siginfo_t *info)
{
    bool is_advisory = info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO;
    return info->si_code > 0 && info->si_code != SI_KERNEL && !is_advisory;
}

#if defined(__x86_64__)

static struct host_fault describe(const siginfo_t *info, const ucontext_t *context)
{
    enum {
        ERROR_CODE_WRITE = 1 << 1
    };
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct host_fault){.address = (uintptr_t)info->si_addr,
                               .is_write = registers[REG_ERR] & ERROR_CODE_WRITE,
                               .instruction = (uintptr_t)registers[REG_RIP]};
}

#elif defined(__aarch64__)

/* Linux puts the exception syndrome register in one of the records that follow the registers. */
static uint64_t exception_syndrome(const mcontext_t *context)
{
    const struct _aarch64_ctx *record = (const void *)context->__reserved;
    while (record->magic && record->magic != ESR_MAGIC)
        record = (const void *)((const char *)record + record->size);
    return record->magic ? ((const struct esr_context *)record)->esr : 0;
}

/* Whether the instruction is an atomic read-modify-write, or the load-exclusive that begins one. */
static bool is_atomic_update(uint32_t instruction)
{
    bool is_exclusive_or_ordered = (instruction & 0x3f000000) == 0x08000000;
    bool is_load_acquire_or_store_release = (instruction & 0x3fa00000) == 0x08800000;
    bool is_atomic_operation = (instruction & 0x3f200c00) == 0x38200000;
    bool is_ldapr = (instruction & 0x3f20fc00) == 0x3820c000;
    return (is_exclusive_or_ordered && !is_load_acquire_or_store_release) ||
           (is_atomic_operation && !is_ldapr);
}

static struct host_fault describe(const siginfo_t *info, const ucontext_t *context)
{
    enum {
        WRITE_NOT_READ = 1 << 6
    };
    const mcontext_t *registers = &context->uc_mcontext;
    struct host_fault fault = {.address = (uintptr_t)info->si_addr, .instruction = registers->pc};
    /* The CPU calls an atomic a read if the page cannot be read either. A GPU calls it a write. */
    bool is_fetch = fault.address == fault.instruction;
    fault.is_write = exception_syndrome(registers) & WRITE_NOT_READ ||
                     (!is_fetch && is_atomic_update(*(const uint32_t *)fault.instruction));
    return fault;
}

#else
#error "libkmd runs on x86-64 and arm64"
#endif

static void take_default_action(const siginfo_t *info)
{
    unwrapped_sigaction(info->si_signo, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* A retried access leaves the core file that the program would have left alone. */
    if (!is_page_fault(info))
        raise(info->si_signo);
}

static void pass_to_program(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    uint64_t mask = lock();
    struct sigaction action = *programs_action(number);
    unlock(mask);

    if (has_handler(&action) && action.sa_flags & SA_RESETHAND) {
        struct sigaction reset = action;
        reset.sa_handler = SIG_DFL;
        host_fault_sigaction(number, &reset, NULL);
    }
    /* Linux lets a program ignore only the signals that a process has sent. */
    if (action.sa_handler == SIG_DFL || (action.sa_handler == SIG_IGN && info->si_code > 0))
        take_default_action(info);
    errno = saved_errno;

    if (has_handler(&action) && action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else if (has_handler(&action))
        action.sa_handler(number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct guard *guard = innermost;
    if (guard && is_page_fault(info)) {
        const ucontext_t *interrupted = context;
        *guard->fault = describe(info, interrupted);
        /* Saving the mask with the registers would cost every guard a system call. */
        pthread_sigmask(SIG_SETMASK, &interrupted->uc_sigmask, NULL);
        siglongjmp(guard->exit, 1);
    }
    pass_to_program(number, info, context);
}

/* Needs the lock. */
static int stand_in_for(int number, const struct sigaction *action)
{
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (has_handler(action)) {
        ours.sa_mask = action->sa_mask;
        ours.sa_flags = (int)(action->sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    }
    int result = unwrapped_sigaction(number, &ours, NULL);
    if (result == 0)
        *programs_action(number) = *action;
    return result;
}

/* Needs the lock. */
static int read_programs_action(int number, struct sigaction *action)
{
    int result = unwrapped_sigaction(number, NULL, action);
    if (result == 0 && action->sa_sigaction == on_signal)
        *action = *programs_action(number);
    return result;
}

static void install_for(int number)
{
    struct sigaction action;
    if (read_programs_action(number, &action) == 0)
        stand_in_for(number, &action);
}

void host_fault_install(void)
{
    uint64_t mask = lock();
    install_for(SIGSEGV);
    install_for(SIGBUS);
    installer = getpid();
    unlock(mask);
}

int host_fault_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    /* The caller's pointers may be bad, or the same, so they are not used under the lock. */
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    struct sigaction previous;

    uint64_t mask = lock();
    int result = read_programs_action(number, &previous);
    if (result == 0 && action)
        result = installer == getpid() ? stand_in_for(number, &wanted)
                                       : unwrapped_sigaction(number, &wanted, NULL);
    unlock(mask);

    if (result == 0 && old)
        *old = previous;
    return result;
}

bool guard_host_memory(void (*run)(void *), void *context, struct host_fault *fault)
{
    if (!installer)
        host_fault_install();
    struct guard guard;
    guard.fault = fault;
    guard.outer = innermost;
    if (sigsetjmp(guard.exit, false)) {
        innermost = guard.outer;
        return false;
    }
    innermost = &guard;
    run(context);
    innermost = guard.outer;
    return true;
}
