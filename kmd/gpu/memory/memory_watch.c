#include "kmd/gpu/memory/memory_watch.h"

#include "kmd/base/cgroup.h"
#include "kmd/base/log.h"
#include "kmd/base/thread.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"

#include <sys/resource.h>

/* The runtime's own buffers come to less, and are never the cause. */
#define NEGLIGIBLE_BYTES (16 * MIB)
/* Several times what one core can fault in. */
#define FASTEST_BYTES_PER_MILLISECOND (16 * MIB)
#define SHORTEST_SLEEP (2 * MILLISECOND)
#define LONGEST_SLEEP (2 * SECOND)

/* The limit is near with less than this left. A small one needs a larger share to warn in time. */
static uint64_t margin(const struct memory_limit *limit)
{
    return max_u64(limit->size / 10, min_u64(limit->size / 4, 64 * MIB));
}

/* With less GPU memory than this, reaching the limit is the doing of something else. */
static uint64_t significant_bytes(const struct memory_limit *limit)
{
    return max_u64(NEGLIGIBLE_BYTES, min_u64(limit->size / 16, limit->left / 2));
}

static uint64_t sleep_time(const struct memory_limit *limit)
{
    uint64_t bytes = max_u64(limit->left, margin(limit)) - margin(limit) / 2;
    uint64_t milliseconds =
        min_u64(bytes / FASTEST_BYTES_PER_MILLISECOND, LONGEST_SLEEP / MILLISECOND);
    return max_u64(milliseconds * MILLISECOND, SHORTEST_SLEEP);
}

static long page_faults(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static bool warn_if_near(struct memory_watch *watch, const struct memory_limit *limit)
{
    if (limit->left >= margin(limit))
        return false;
    uint64_t touched = heap_files_touched_bytes(watch->files);
    if (touched < significant_bytes(limit))
        return false;
    log_error("near the memory limit, past which Linux kills the process: %lu of %lu MiB are "
              "left (%s), and touched VRAM and GTT take %lu MiB of real memory",
              limit->left / MIB, limit->size / MIB, limit->source, touched / MIB);
    return true;
}

static void *run_watch(void *argument)
{
    struct memory_watch *watch = argument;
    struct memory_limit limit = {0};
    long faults_seen = 0;
    uint64_t next_reading = 0;
    while (!watch->stop_requests && !watch->is_over) {
        /* A process that takes no page fault has not grown, though its neighbours may have. */
        long faults = page_faults();
        if (faults != faults_seen || monotonic_now() >= next_reading) {
            faults_seen = faults;
            next_reading = monotonic_now() + LONGEST_SLEEP;
            cgroup_memory_limit("", &limit);
            watch->is_over = warn_if_near(watch, &limit);
        }
        wait_for_change(&watch->stop_requests, 0, monotonic_now() + sleep_time(&limit));
    }
    return NULL;
}

static void stop(struct memory_watch *watch)
{
    announce_change(&watch->stop_requests);
    pthread_join(watch->thread, NULL);
    watch->stop_requests = 0;
    watch->has_thread = false;
}

/* A container's limit can be changed while it runs. */
static void refresh_threshold(struct memory_watch *watch)
{
    if (monotonic_now() < watch->next_refresh)
        return;
    struct memory_limit limit;
    cgroup_memory_limit("", &limit);
    watch->threshold = significant_bytes(&limit);
    watch->next_refresh = monotonic_now() + SECOND;
}

void memory_watch_update(struct memory_watch *watch, struct heap_files *files, uint64_t live_bytes)
{
    if (watch->has_thread) {
        if (watch->is_over || live_bytes < watch->threshold / 2)
            stop(watch);
        return;
    }
    if (watch->is_over || live_bytes < NEGLIGIBLE_BYTES)
        return;
    refresh_threshold(watch);
    if (live_bytes < watch->threshold)
        return;
    watch->files = files;
    watch->has_thread = start_thread(&watch->thread, "kmd-memory", run_watch, watch) == 0;
    if (!watch->has_thread)
        watch->is_over = true;
}
