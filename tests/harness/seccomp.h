/* Makes a system call fail, in this thread and in all that it starts. */
#pragma once

#include "tests/harness/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

struct denial {
    unsigned call;
    enum {
        ALWAYS,
        THIRD_ARGUMENT_IS = BPF_JEQ,
        THIRD_ARGUMENT_HAS = BPF_JSET,
    } when;
    unsigned value;
};

static inline void deny(struct denial denial, int error)
{
    unsigned comparison = denial.when == ALWAYS ? BPF_JGE : denial.when; /* value is then 0 */
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, denial.call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | comparison | BPF_K, denial.value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}
