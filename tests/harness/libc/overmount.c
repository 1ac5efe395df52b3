/*
 * Runs a command that sees one directory in the place of another, in a mount namespace of its own:
 *
 *   overmount SOURCE TARGET COMMAND...
 */
#include "tests/harness/check.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    CHECK(unshare(CLONE_NEWNS) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
    CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    CHECK(mount(argv[1], argv[2], NULL, MS_BIND, NULL) == 0);
    CHECK(execvp(argv[3], argv + 3) == 0);
}
