/* What the subcommands of kmd share. */
#pragma once

#include "kmd/profile/profile.h"

enum exit_status {
    EXIT_USAGE = 2,
    /* Those of `kmd run` are env(1)'s, which commands rarely use themselves. */
    EXIT_NOT_STARTED = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

#define CHECK_SETTINGS 7

/* A parsed command line. What was not given is NULL or false. */
struct invocation {
    const char *profile;
    const char *gpus;
    const char *trace; /* "" for stderr */
    const char *kernels;
    const char *arithmetic;
    const char *clock;
    const char *counters;
    const char *timeline;
    const char *coverage;
    const char *root;
    const char *runtime;
    const char *threshold;
    char *faults, *metrics;         /* joined by commas */
    char *checking[CHECK_SETTINGS]; /* see checking.c; to free */
    bool json;
    bool serials;
    bool daemon;
    char **operands; /* ends with NULL */
};

int command_run(const struct invocation *invocation);
int command_list(const struct invocation *invocation);
int command_show(const struct invocation *invocation);
int command_check(const struct invocation *invocation);
int command_capture(const struct invocation *invocation);
int command_export(const struct invocation *invocation);
int command_report(const struct invocation *invocation);
int command_doctor(const struct invocation *invocation);

/* Writes "kmd: <message>" as one line on stderr. Returns false. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Like asprintf, but exits when there is no memory. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value of an environment variable, or NULL if it is unset or empty. */
const char *setting(const char *variable);

/* To free. */
char *absolute_path(const char *path);

/* Each process of the command reads a variable anew, wherever it is by then. */
void set_absolute_path(const char *variable, const char *path);

void prepend_to_list(const char *variable, const char *item, const char *separator);

/* False if the letter is not that of an option that checks kernels. */
bool store_check_option(struct invocation *invocation, int letter, const char *value);

/* Puts those options in the environment. Complains if one of them, or of their variables, is bad.
 */
bool prepare_checking(const struct invocation *invocation);

/* The same for --counters, --timeline and --coverage. */
bool prepare_results(const struct invocation *invocation);

/* Makes the programs that this process execs load the library. Complains if it cannot. */
bool preload_library(void);

/*
 * Puts --profile and --gpus in the environment, and loads the machine that the library would load
 * with it. Returns NULL and fills error on failure.
 */
struct machine *select_machine(const struct invocation *invocation, struct profile_error *error);

/* The path, to free, of a file under the prefix that this program is in. */
char *installed_path(const char *relative);
