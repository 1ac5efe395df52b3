/*
 * The steps from a profile to a machine. Readers fill a recipe, layer on layer; recipe_resolve
 * derives what they left unset, checks the whole and splits cards into KFD nodes.
 */
#pragma once

#include "kmd/profile/host.h"
#include "kmd/profile/keys.h"
#include "kmd/profile/pool.h"

#define PROFILE_VERSION 1
#define PROFILE_MAX_EXTENDS 8
#define KFD_DEFAULT_MINOR_VERSION 17

struct recipe {
    const char *description;
    const char **sources;
    uint32_t kfd_minor_version;
    bool xnack;
    unsigned card_count;
    struct draft cards[MACHINE_MAX_GPUS];
    /* Not 0 while the recipe is still the machine that was captured. */
    unsigned captured_cpu_count;
    const struct captured_node *captured_cpus;
};

/* One load, with all the profiles that it extends. */
struct reading {
    struct pool *pool;
    struct profile_error *error;
    unsigned depth;
    unsigned files_read;
    bool file_is_named; /* in the error */
};

/* reader.c: these fill a recipe that is all zero. from is the file that names the profile. */
bool recipe_read(struct reading *reading, const char *name_or_path, const char *from,
                 struct recipe *recipe);
bool recipe_parse(struct reading *reading, const char *text, size_t size, const char *path,
                  struct recipe *recipe);

/* Keeps the first count cards, repeating the list if it is shorter. */
void recipe_resize(struct recipe *recipe, unsigned count);

/* rocjitsu.c */
bool is_rocjitsu_config(const cJSON *document);
bool rocjitsu_read(const cJSON *document, struct recipe *recipe, struct profile_error *error);

/* defaults.c: fills in and checks all but the card's ids. */
bool draft_complete(struct draft *draft, struct profile_error *error);
unsigned draft_partition_count(const struct draft *draft);

/* identity.c: gives completed cards their addresses and ids. */
bool recipe_assign_ids(struct recipe *recipe, const struct host *host, struct profile_error *error);

/* resolve.c: the machine takes over the reading's pool on success. */
struct machine *recipe_resolve(struct reading *reading, struct recipe *recipe,
                               const struct host *host);

/* profile.c: profile_load for a given host. With text, name_or_path only says where that is from.
 */
struct machine *profile_load_on(const struct host *host, const char *name_or_path, const char *text,
                                unsigned gpu_count, struct profile_error *error);
