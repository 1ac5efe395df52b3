/*
 * Racing threads each do the work and one result is kept. Waiting instead could deadlock: loading
 * needs the dynamic loader's lock, which a constructor that opens /dev/kfd holds.
 */
#include "kmd/preload/emulation.h"

#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/kfd/status.h"
#include "kmd/profile/profile.h"

#include <pthread.h>
#include <stdatomic.h>

static char failure; /* its address stands for a machine that could not be loaded */
static void *_Atomic loaded_machine;
static _Thread_local bool suspended __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) static void load_machine(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    fork_watch();
    struct profile_error error;
    suspended = true;
    struct machine *machine = profile_load_selected(&error);
    suspended = false;

    void *absent = NULL;
    if (!atomic_compare_exchange_strong(&loaded_machine, &absent,
                                        machine ? (void *)machine : &failure))
        machine_free(machine);
    else if (!machine)
        log_error("%s", error.message);
    pthread_setcancelstate(cancel_state, NULL);
}

const struct machine *emulated_machine(void)
{
    if (!loaded_machine)
        load_machine();
    return loaded_machine == &failure ? NULL : loaded_machine;
}

struct tree emulated_tree(void)
{
    static const struct readings readings = {gpu_memory_usage, kfd_status_read, kfd_status_list};
    return (struct tree){emulated_machine(), &readings};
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

bool routing_is_suspended(void)
{
    return suspended;
}
