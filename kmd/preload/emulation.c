/*
 * Racing threads each do the work and one result is kept. Waiting instead could deadlock: loading
 * needs the dynamic loader's lock, which a constructor that opens /dev/kfd holds.
 */
#include "kmd/preload/emulation.h"

#include "kmd/base/log.h"
#include "kmd/profile/profile.h"
#include "kmd/sysfs/live.h"
#include "kmd/sysfs/tree.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct lazy_value {
    void *(*create)(struct profile_error *error);
    void (*destroy)(void *value);
    void *_Atomic value;
};

static char failure; /* its address is the value of what could not be made */
static _Thread_local bool suspended __attribute__((tls_model("initial-exec")));

static void *get_or_create(struct lazy_value *lazy)
{
    if (!lazy->value) {
        int cancel_state;
        struct profile_error error;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        suspended = true;
        void *created = lazy->create(&error);
        suspended = false;

        void *absent = NULL;
        bool is_first =
            atomic_compare_exchange_strong(&lazy->value, &absent, created ? created : &failure);
        if (is_first && !created)
            log_error("%s", error.message);
        if (!is_first && created)
            lazy->destroy(created);
        pthread_setcancelstate(cancel_state, NULL);
    }
    return lazy->value == &failure ? NULL : lazy->value;
}

/* Only the tarball has this. A RUNPATH would find it too, but not through a sanitizer's dlopen. */
static void load_bundled_cjson(void)
{
    static const char name[] = "/kmd/libcjson.so.1";
    char path[PATH_MAX + sizeof name];
    Dl_info symbol;
    void *library;
    if (dladdr1(&failure, &symbol, &library, RTLD_DL_LINKMAP) &&
        dlinfo(library, RTLD_DI_ORIGIN, path) == 0) {
        memcpy(path + strlen(path), name, sizeof name);
        dlopen(path, RTLD_NOW);
    }
}

static void *create_machine(struct profile_error *error)
{
    load_bundled_cjson();
    return profile_load_selected(error);
}

static void destroy_machine(void *machine)
{
    machine_free(machine);
}

const struct machine *emulated_machine(void)
{
    static struct lazy_value machine = {create_machine, destroy_machine, NULL};
    return get_or_create(&machine);
}

static void *create_tree(struct profile_error *error)
{
    return sysfs_tree_root(emulated_machine(), error);
}

const char *emulated_tree_root(void)
{
    static struct lazy_value root = {create_tree, free, NULL};
    return emulated_machine() ? get_or_create(&root) : NULL;
}

enum path_owner emulated_path_owner(const char *path)
{
    enum path_owner owner = sysfs_path_may_be_ours(path);
    if (owner != PATH_MERGED || sysfs_path_is_ancestor(path))
        return owner;
    const struct machine *machine = emulated_machine();
    suspended = true;
    owner = machine ? sysfs_path_owner(machine, path) : PATH_HOST;
    suspended = false;
    return owner;
}

char *emulated_live_text(const char *path)
{
    if (!sysfs_name_may_be_live(strrchr(path, '/') + 1))
        return NULL;
    const struct machine *machine = emulated_machine();
    suspended = true;
    char *text = sysfs_live_text(machine, path, gpu_memory_usage);
    suspended = false;
    return text;
}

bool routing_is_suspended(void)
{
    return suspended;
}

size_t tree_root_length(const char *host_path)
{
    static const char cache[] = "/libkmd-";
    size_t length = 0;
    for (const char *at = host_path; (at = strstr(at, cache));) {
        at += strlen(cache);
        const char *after_uid = at + strspn(at, "0123456789");
        if (after_uid == at || *after_uid != '/')
            continue;
        const char *end = strchrnul(after_uid + 1, '/');
        if (!strncmp(end, "/sys", 4) || !strncmp(end, "/dev", 4) || !strncmp(end, "/proc", 5))
            length = end - host_path;
    }
    return length;
}
