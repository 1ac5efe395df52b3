/* Each event has a line to itself, so a process adds its own by replacing the file's last line. */
#include "kmd/observe/timeline.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/observe/report/json_text.h"
#include "kmd/observe/report/llvm.h"
#include "kmd/observe/report/process_end.h"
#include "kmd/observe/report/shared_file.h"

/* The events come first, as some readers stop at a key that they do not know. */
#define FILE_START                                                                                 \
    "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"writer\",\"pid\":0,\"args\":{\"name\":"          \
    "\"libkmd\"}}"
#define FILE_END "\n],\"displayTimeUnit\":\"ns\"}\n"
#define MAX_PROCESS_SIZE (256 * MIB)

enum {
    TRACKS_PER_GPU = 10000, /* more than there can be queues */
    MAX_NAMED_TRACKS = 1024,
};

static struct {
    pthread_mutex_t lock;
    char *path;
    FILE *events; /* each starts with a comma and a new line */
    char *text;
    size_t size;
    unsigned named_tracks[MAX_NAMED_TRACKS], named_count;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool merge(FILE *out, char *old, void *events)
{
    size_t size = strlen(old), end_size = strlen(FILE_END);
    if (size &&
        (size < strlen(FILE_START) + end_size || strcmp(old + size - end_size, FILE_END) != 0)) {
        errno = EBADMSG;
        return false;
    }
    if (size)
        fwrite(old, 1, size - end_size, out);
    else
        fputs(FILE_START, out);
    if (events)
        fputs(events, out);
    fputs(FILE_END, out);
    return true;
}

static const struct shared_format format = {"timeline", FILE_START, GIB, merge};

bool timeline_file_prepare(const char *path, struct refusal *refusal)
{
    return shared_file_update(path, &format, NULL, refusal);
}

static void forget_parent(void)
{
    state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

bool timeline_start(const char *path)
{
    fork_add_reset(forget_parent);
    return (state.path = claim_shared_file("KMD_TIMELINE", path, timeline_file_prepare)) != NULL;
}

static void write_events(void)
{
    struct refusal refusal;
    if (!lock_at_process_end(&state.lock))
        return;
    if (state.events && fclose(state.events) == 0 && state.size &&
        !shared_file_update(state.path, &format, state.text, &refusal))
        log_error("KMD_TIMELINE: %s", refusal.text);
    free(state.text);
    state.events = NULL;
    state.text = NULL;
    pthread_mutex_unlock(&state.lock);
}

static unsigned track_of(const struct timeline_event *event)
{
    return (event->gpu + 1) * TRACKS_PER_GPU + event->queue;
}

static void name_track(FILE *out, const struct timeline_event *event)
{
    for (unsigned i = 0; i < state.named_count; i++)
        if (state.named_tracks[i] == track_of(event))
            return;
    if (state.named_count == 0) {
        fprintf(out, ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":",
                getpid());
        print_json_text(out, program_invocation_short_name);
        fputs("}}", out);
    }
    if (state.named_count < MAX_NAMED_TRACKS)
        state.named_tracks[state.named_count++] = track_of(event);
    fprintf(out,
            ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%u,"
            "\"args\":{\"name\":\"GPU %u queue %u (%s)\"}}",
            getpid(), track_of(event), event->gpu, event->queue, event->queue_kind);
}

/* Not with %f, whose decimal point is that of the program's locale. */
static void print_microseconds(FILE *out, const char *key, uint64_t nanoseconds)
{
    fprintf(out, ",\"%s\":%lu.%03lu", key, nanoseconds / MICROSECOND, nanoseconds % MICROSECOND);
}

static void print_event(FILE *out, const struct timeline_event *event, const char *name)
{
    const struct shader_launch *launch = event->launch;
    fprintf(out, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":", launch ? "kernel" : "copy");
    print_json_text(out, name);
    fprintf(out, ",\"pid\":%d,\"tid\":%u", getpid(), track_of(event));
    print_microseconds(out, "ts", event->start);
    print_microseconds(out, "dur", event->end - event->start);
    if (launch)
        fprintf(out, ",\"args\":{\"grid\":[%lu,%lu,%lu],\"workgroup\":[%u,%u,%u]",
                launch->grid_size[0], launch->grid_size[1], launch->grid_size[2],
                launch->workgroup_size[0], launch->workgroup_size[1], launch->workgroup_size[2]);
    else
        fprintf(out, ",\"args\":{\"bytes\":%lu", event->bytes);
    if (event->bound)
        fprintf(out, ",\"bound\":\"%s\"", event->bound);
    fputs("}}", out);
}

void timeline_add(const struct timeline_event *event)
{
    char *name = demangle(event->name);
    pthread_mutex_lock(&state.lock);
    if (!state.events)
        state.events = open_memstream(&state.text, &state.size);
    if (name && state.events && (uint64_t)ftell(state.events) < MAX_PROCESS_SIZE) {
        name_track(state.events, event);
        print_event(state.events, event, name);
    } else {
        log_error_once(
            "KMD_TIMELINE: there is no room for more events, so the timeline ends early");
    }
    pthread_mutex_unlock(&state.lock);
    free(name);
    at_process_end(write_events);
}
