/* Profiles: from a built-in name, a JSON file or the environment to a machine. */
#pragma once

#include "kmd/profile/machine.h"

#include <stdio.h>

#define PROFILE_DEFAULT "mi300x"

/* One line, with no newline, that names the file, the place or key, and what was expected. */
struct profile_error {
    char message[1024];
};

/* Sets the message, with any control character replaced. */
void profile_error_set(struct profile_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts "<format>: " in front of the message. */
void profile_error_prefix(struct profile_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same two as expressions that are false, for a failing function to return. */
#define PROFILE_FAIL(...) (profile_error_set(__VA_ARGS__), false)
#define PROFILE_FAIL_IN(...) (profile_error_prefix(__VA_ARGS__), false)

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

/* Reads a number of cards as KMD_GPUS and `--gpus` give it. The message does not name either. */
bool profile_parse_gpu_count(const char *text, unsigned *count, struct profile_error *error);

/* The built-in profiles in alphabetical order; NULL past the last. */
const char *profile_builtin_name(unsigned index);

/*
 * Writes machine as a JSON profile that extends nothing and has every key of every card. It loads
 * as the same machine.
 */
void profile_print(const struct machine *machine, FILE *out);

/*
 * Writes a profile of the machine whose files are under root ("/" for this one), or nothing on
 * failure. Without with_serials, unique ids and hive ids are replaced by 1, 2, 3 and so on.
 */
bool profile_capture(const char *root, bool with_serials, FILE *out, struct profile_error *error);
