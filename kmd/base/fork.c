/* There is no lock or pthread_once here: a raw child could inherit either half done. */
#include "kmd/base/fork.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define MAX_RESETS 16

static void (*_Atomic resets[MAX_RESETS])(void);
static atomic_bool *_Atomic caught_up; /* a new child finds false there */
static atomic_bool raw_child;

static void run_resets(bool is_raw)
{
    raw_child = is_raw;
    *caught_up = true;
    for (int i = 0; i < MAX_RESETS && resets[i]; i++)
        resets[i]();
}

static void after_fork(void)
{
    run_resets(false);
}

void fork_watch(void)
{
    if (caught_up)
        return;
    static atomic_bool never_wiped;
    atomic_bool *page = raw_child_allocate(sizeof *page);
    if (page)
        madvise(page, sizeof *page, MADV_WIPEONFORK);

    atomic_bool *flag = page ? page : &never_wiped;
    atomic_bool *absent = NULL;
    *flag = true;
    if (atomic_compare_exchange_strong(&caught_up, &absent, flag))
        pthread_atfork(NULL, NULL, after_fork);
    else if (page)
        munmap(page, sizeof *page);
}

void fork_add_reset(void (*reset)(void))
{
    fork_watch();
    fork_catch_up();
    for (int i = 0; i < MAX_RESETS; i++) {
        void (*present)(void) = resets[i];
        if ((!present && atomic_compare_exchange_strong(&resets[i], &present, reset)) ||
            present == reset)
            return;
    }
    abort();
}

void fork_catch_up(void)
{
    atomic_bool *flag = caught_up;
    if (flag && !*flag)
        run_resets(true);
}

bool is_raw_child(void)
{
    fork_catch_up();
    return raw_child;
}

void *raw_child_allocate(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}
