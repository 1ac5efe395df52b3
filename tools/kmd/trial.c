#include "tools/kmd/trial.h"

#include "tools/kmd/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SECONDS 30

static void become_client(int output)
{
    dup2(output, STDERR_FILENO);
    /* A trace would hide the line that names the cause. */
    unsetenv("KMD_TRACE");
    unsetenv("KMD_KERNELS");
    signal(SIGALRM, SIG_DFL);
    alarm(PATIENCE_SECONDS);
    if (preload_library()) {
        const char *program = (const char *)getauxval(AT_EXECFN);
        execl(program, program, TRIAL_ARGUMENT, (char *)NULL);
        complain("cannot run %s: %m", program);
    }
    _exit(TRIAL_FAILED);
}

/* The library's or the loader's line comes first, and says more than the client's after it. */
static void read_first_line(int fd, struct trial_report *report)
{
    FILE *in = fdopen(fd, "r");
    if (!in)
        return;
    if (fgets(report->cause, sizeof report->cause, in))
        report->cause[strcspn(report->cause, "\n")] = '\0';
    while (getc(in) != EOF)
        continue;
    fclose(in);
}

struct trial_report trial_run(void)
{
    struct trial_report report = {.outcome = TRIAL_FAILED};
    int pipe_ends[2];
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    pid_t child = pipe2(pipe_ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        snprintf(report.cause, sizeof report.cause, "cannot start a process: %m");
        return report;
    }
    if (child == 0)
        become_client(pipe_ends[1]);
    close(pipe_ends[1]);
    read_first_line(pipe_ends[0], &report);

    int status = -1;
    waitpid(child, &status, 0);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : TRIAL_FAILED;
    report.outcome = code == TRIAL_PASSED || code == TRIAL_NO_SYSFS ? code : TRIAL_FAILED;
    if (*report.cause || !WIFSIGNALED(status))
        return report;
    if (WTERMSIG(status) == SIGALRM)
        snprintf(report.cause, sizeof report.cause, "no answer in %d seconds", PATIENCE_SECONDS);
    else
        snprintf(report.cause, sizeof report.cause, "the process that opened it ended with: %s",
                 strsignal(WTERMSIG(status)));
    return report;
}
