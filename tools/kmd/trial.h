/*
 * The part of `kmd doctor` that really uses the GPU. It needs the library preloaded and may crash
 * or hang, so it runs in a process of its own.
 */
#pragma once

#define KFD_TOPOLOGY "/sys/class/kfd/kfd/topology"

/* With this one argument, kmd is that process. */
#define TRIAL_ARGUMENT "--doctor-trial"

/* Its exit status. */
enum trial_outcome {
    TRIAL_PASSED,
    TRIAL_FAILED,
    TRIAL_NO_SYSFS = 3,
};

struct trial_report {
    enum trial_outcome outcome;
    char cause[512]; /* one line, unless it passed */
};

/* trial.c: starts the process on the machine that the environment selects, and waits for it. */
struct trial_report trial_run(void);

/* trial_client.c */
int trial_main(void);
