/*
 * stopwatch OUTPUT [NAME=VALUE...] COMMAND...
 *
 * Runs a command with its output in a file, and prints "time WALL CPU PEAK_KIB STATUS". A larger
 * parent, such as Python, would pass its own peak memory on to the command.
 */
#include "tests/harness/check.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    char **command = argv + 2;
    for (; *command && strchr(*command, '='); command++)
        CHECK(putenv(*command) == 0);
    int output = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    CHECK(*command && output >= 0);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    int status;
    struct rusage usage;
    double start = now();
    CHECK(posix_spawnp(&child, *command, &actions, NULL, command, environ) == 0);
    CHECK(wait4(child, &status, 0, &usage) == child && WIFEXITED(status));
    printf("time %g %g %ld %d\n", now() - start, seconds(usage.ru_utime) + seconds(usage.ru_stime),
           usage.ru_maxrss, WEXITSTATUS(status));
    return 0;
}
