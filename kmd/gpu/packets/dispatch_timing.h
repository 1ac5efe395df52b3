/* A dispatch's part in the modelled clock, the counters and the timeline. */
#pragma once

#include "kmd/gpu/queue/queue.h"
#include "kmd/observe/checker.h"

struct timed_dispatch {
    struct queue *queue;
    struct shader_launch *launch;

    /* begin_timing sets the rest. */
    const char *name;
    char made_up_name[32];
    bool is_runtimes;
    bool is_sampled_only; /* and so not to be run */
    bool is_modelled;
};

/* The clock alone needs neither a kernel's name nor its owner, which take a search. */
static inline bool tells_kernels_apart(const struct settings *settings)
{
    return settings->counters || settings->timeline || settings->kernels == KERNELS_SAMPLE;
}

static inline bool times_dispatches(const struct settings *settings)
{
    return settings->modelled_clock || tells_kernels_apart(settings);
}

/* Before it runs or is skipped. False if the queue has failed. */
bool begin_timing(struct timed_dispatch *dispatch, const char *name, enum kernel_owner owner,
                  bool has_work);

/* After it has ended well. False if the queue is being destroyed. */
bool end_timing(struct timed_dispatch *dispatch, const struct shader_result *result);
