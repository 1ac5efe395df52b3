/*
 * Runs a command under a seccomp filter, as a container or an old kernel would restrict it:
 *
 *   deny RESTRICTION[,RESTRICTION...] ERRNO COMMAND...
 *
 * ERRNO is a number. The restrictions are in the table below.
 */
#include "kmd/base/compat.h"
#include "tests/harness/seccomp.h"

#include <string.h>
#include <unistd.h>

/* These have the same number on every architecture, and old headers lack them. */
enum {
    PIDFD_OPEN = 434,
    CLONE3 = 435,
    OPENAT2 = 437,
    FACCESSAT2 = 439,
};

static const struct {
    const char *restriction;
    struct denial denial;
} table[] = {
    {"process_vm", {.call = SYS_process_vm_readv}},
    {"process_vm", {.call = SYS_process_vm_writev}},
    {"memfd", {.call = SYS_memfd_create}},
    {"exec", {SYS_mprotect, THIRD_ARGUMENT_HAS, PROT_EXEC}},
    {"populate", {SYS_madvise, THIRD_ARGUMENT_IS, MADV_POPULATE_READ}},
    {"populate", {SYS_madvise, THIRD_ARGUMENT_IS, MADV_POPULATE_WRITE}},
    {"remove", {SYS_madvise, THIRD_ARGUMENT_IS, MADV_REMOVE}},
    {"madvise", {.call = SYS_madvise}},
    {"fallocate", {.call = SYS_fallocate}},
    {"fchmod", {.call = SYS_fchmod}},
    {"numa", {.call = SYS_mbind}},
    {"numa", {.call = SYS_get_mempolicy}},
    {"numa", {.call = SYS_set_mempolicy}},
    {"numa", {.call = SYS_move_pages}},
    {"numa", {.call = SYS_kcmp}},
    {"lookups", {.call = SYS_statx}},
    {"lookups", {.call = FACCESSAT2}},
    {"lookups", {.call = OPENAT2}},
    {"new", {.call = SYS_statx}},
    {"new", {.call = SYS_rseq}},
    {"new", {.call = SYS_close_range}},
    {"new", {.call = PIDFD_OPEN}},
    {"new", {.call = CLONE3}},
    {"new", {.call = OPENAT2}},
    {"new", {.call = FACCESSAT2}},
};

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    int error = (int)strtol(argv[2], NULL, 10);
    while (argv[1]) {
        const char *restriction = strsep(&argv[1], ",");
        int matches = 0;
        for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
            if (strcmp(table[i].restriction, restriction) == 0) {
                deny(table[i].denial, error);
                matches++;
            }
        }
        CHECK(matches > 0);
    }
    CHECK(execvp(argv[3], argv + 3) == 0);
}
