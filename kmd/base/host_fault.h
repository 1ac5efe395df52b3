/*
 * Catches the SIGSEGV or SIGBUS of a GPU's access to pages that the program has unmapped, protected
 * or truncated. Every other such signal goes where the program has asked.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct host_fault {
    uintptr_t address;
    bool is_write;
    uintptr_t instruction;
};

/*
 * Calls run, and returns false if a page fault on this thread cut it short. Guards nest, and only
 * the first of a process makes a system call. The thread must not block the two signals.
 *
 * run is left as by longjmp, so it must hold no lock while it touches the program's pages. After a
 * fault, set the floating-point environment again.
 */
bool guard_host_memory(void (*run)(void *), void *context, struct host_fault *fault);

/* Puts the handlers in front of the program's, again if they have been replaced unseen. */
void host_fault_install(void);

static inline bool is_host_fault_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS;
}

/* sigaction for those two signals, as it would be without the handlers. Async-signal-safe. */
int host_fault_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* libc's sigaction. The library that wraps that name replaces this weak definition. */
int unwrapped_sigaction(int number, const struct sigaction *action, struct sigaction *old);
