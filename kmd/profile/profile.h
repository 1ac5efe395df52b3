/* Profiles: from a built-in name, a JSON file or the environment to a machine. */
#pragma once

#include "kmd/profile/machine.h"

#define PROFILE_DEFAULT "mi300x"

/* One line, with no newline, that names the file, the place or key, and what was expected. */
struct profile_error {
    char message[1024];
};

/*
 * Loads a built-in profile, a profile file or a rocjitsu config. A gpu_count other than 0 replaces
 * the number of cards, as KMD_GPUS does. Returns NULL and fills error on failure.
 */
struct machine *profile_load(const char *name_or_path, unsigned gpu_count,
                             struct profile_error *error);

/*
 * Loads what KMD_PROFILE, else RJ_CONFIG, else ROCJITSU_RUNTIME_DIR selects, else the default,
 * with KMD_GPUS applied. An empty variable counts as unset.
 */
struct machine *profile_load_selected(struct profile_error *error);

void machine_free(struct machine *machine);
