/* kmd run: turns options into the library's variables, checks them, and execs. */
#include "tools/kmd/command.h"

#include "kmd/base/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_builtin(const char *name)
{
    for (unsigned i = 0; profile_builtin_name(i); i++) {
        if (strcasecmp(name, profile_builtin_name(i)) == 0)
            return true;
    }
    return false;
}

static bool anchor_profile(const char *variable)
{
    const char *name = setting(variable);
    struct stat status;
    if (!name || is_builtin(name) || stat(name, &status) != 0)
        return true;
    if (S_ISFIFO(status.st_mode) || strcmp(name, "/dev/stdin") == 0)
        return complain("%s can be read only once, and each process reads the profile: save it to "
                        "a file",
                        name);
    set_absolute_path(variable, name);
    return true;
}

static bool prepare_machine(const struct invocation *invocation)
{
    struct profile_error error;
    struct machine *machine = select_machine(invocation, &error);
    if (!machine)
        return complain("%s", error.message);
    machine_free(machine);
    return anchor_profile("KMD_PROFILE") && anchor_profile("RJ_CONFIG") &&
           anchor_profile("ROCJITSU_RUNTIME_DIR");
}

static bool prepare_trace(const char *option)
{
    if (option && *option)
        set_absolute_path("KMD_TRACE", option);
    else if (option)
        setenv("KMD_TRACE", "1", 1);

    const char *path = setting("KMD_TRACE");
    if (!path || strcmp(path, "0") == 0 || strcmp(path, "1") == 0)
        return true;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (fd < 0)
        return complain("cannot write the trace to %s: %m", path);
    close(fd);
    set_absolute_path("KMD_TRACE", path);
    return true;
}

/* given is the option's value, or NULL. third may be NULL too. */
static bool prepare_choice(const char *option, const char *given, const char *variable,
                           const char *first, const char *second, const char *third)
{
    if (given)
        setenv(variable, given, 1);
    const char *choice = setting(variable), *name = given ? option : variable;
    if (!choice || strcmp(choice, first) == 0 || strcmp(choice, second) == 0)
        return true;
    if (!third)
        return complain("%s: expected %s or %s, found \"%s\"", name, first, second, choice);
    return strcmp(choice, third) == 0 ||
           complain("%s: expected %s, %s or %s, found \"%s\"", name, first, second, third, choice);
}

static bool prepare_faults(const char *option)
{
    if (option)
        setenv("KMD_FAULTS", option, 1);
    static struct faults faults;
    char error[256];
    return faults_parse(setting("KMD_FAULTS"), &faults, error, sizeof error) ||
           complain("%s: %s", option ? "--fault" : "KMD_FAULTS", error);
}

int command_run(const struct invocation *invocation)
{
    bool is_ready =
        prepare_machine(invocation) &&
        prepare_choice("--kernels", invocation->kernels, "KMD_KERNELS", "run", "skip", "sample") &&
        prepare_choice("--arithmetic", invocation->arithmetic, "KMD_ARITHMETIC", "fast", "exact",
                       NULL) &&
        prepare_choice("--clock", invocation->clock, "KMD_CLOCK", "host", "model", NULL) &&
        prepare_faults(invocation->faults) && prepare_trace(invocation->trace) &&
        prepare_checking(invocation) && prepare_results(invocation) && preload_library();
    if (!is_ready)
        return EXIT_NOT_STARTED;

    execvp(invocation->operands[0], invocation->operands);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    complain("cannot run %s: %m", invocation->operands[0]);
    return status;
}
