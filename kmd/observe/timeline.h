/* Dispatches and copies by queue, in the JSON trace format that Perfetto opens. */
#pragma once

#include "kmd/observe/options.h"
#include "kmd/shader/shader.h"

struct timeline_event {
    const char *name;
    unsigned gpu, queue;
    const char *queue_kind;
    uint64_t start, end;                /* nanoseconds */
    const struct shader_launch *launch; /* NULL for a copy */
    const char *bound;                  /* or NULL */
    uint64_t bytes;
};

/* Makes the file if there is none, and refuses one that holds something else. */
bool timeline_file_prepare(const char *path, struct refusal *refusal);

/* Before any queue runs. False, after one line on stderr, if the file is refused. */
bool timeline_start(const char *path);

/* Any thread may call it. The file gets the events when the process ends. */
void timeline_add(const struct timeline_event *event);
