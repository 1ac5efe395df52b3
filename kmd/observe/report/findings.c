#include "kmd/observe/report/findings.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kmd/base/files.h"
#include "kmd/base/fork.h"
#include "kmd/base/hash.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/observe/report/llvm.h"
#include "kmd/observe/report/sarif.h"
#include "kmd/observe/report/suppressions.h"
#include "kmd/observe/report/text.h"

enum {
    BUCKETS = 1024,
    MAX_PLACES = 1000,
    SUMMARY_LOCK_SECONDS = 20,
};

/* One kind of finding at one place in the source. */
struct entry {
    struct entry *next;
    enum check check;
    uint64_t fingerprint;
    uint64_t occurrences, filed_occurrences;
    char *summary, *sarif;
};

/* The same at one instruction. A loop that is unrolled has many. */
struct sighting {
    struct sighting *next;
    uint64_t key;
    struct entry *entry;
};

static struct {
    pthread_mutex_t lock; /* for all below */
    struct check_options options;
    struct suppression *suppressions;
    struct sighting **buckets;
    struct entry *entries; /* in the order that they were found */
    unsigned entry_count;
    struct entry suppressed, past_limit;
    _Atomic pid_t finder; /* set with the first finding; a child does not inherit the findings */
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

/* The name is part of it, as another kernel may be loaded at the same address later. */
static uint64_t sighting_key(const struct finding *finding, const char *kind)
{
    const struct call_stack *stack = finding->place.stack;
    uint64_t parts[] = {(uintptr_t)kind, finding->place.pc, finding->other.pc};
    uint64_t key = hash_bytes(1, parts, sizeof parts);
    if (stack)
        key = hash_bytes(key, stack->calls, min_u64(stack->depth, MAX_CALLERS) * sizeof(uint64_t));
    return finding->kernel ? hash_text(key, finding->kernel->name) : key;
}

/* With its callers, as a function may be right for one of them and wrong for another. */
static uint64_t hash_place(const struct backtrace *backtrace)
{
    uint64_t hash = 1;
    for (const struct frame *frame = backtrace->frames;
         frame < backtrace->frames + backtrace->count; frame++) {
        uint64_t position = frame->line ? join_u64(frame->line, frame->column) : frame->offset;
        hash = hash_bytes(hash_text(hash, frame->function), &position, sizeof position);
        hash = frame->file ? hash_text(hash, basename(frame->file)) : hash;
    }
    return hash;
}

static void write_to_stderr(const char *text)
{
    int saved_errno = errno;
    if (text)
        write_within_limit(STDERR_FILENO, text, strlen(text));
    errno = saved_errno;
}

static void update_report_file(void)
{
    struct sarif_addition *additions = calloc(state.entry_count + 1, sizeof *additions);
    size_t count = 0;
    for (struct entry *entry = state.entries; additions && entry; entry = entry->next) {
        if (entry->sarif && entry->occurrences > entry->filed_occurrences)
            additions[count++] = (struct sarif_addition){
                entry->fingerprint, entry->sarif, entry->occurrences - entry->filed_occurrences};
        entry->filed_occurrences = entry->occurrences;
    }
    struct refusal refusal;
    if (count && !sarif_add(state.options.report, additions, count, &refusal))
        log_error_once("KMD_REPORT: %s", refusal.text);
    free(additions);
}

/* A finding with its places looked up. */
struct located {
    const struct finding *finding;
    const char *kind, *message;
    struct backtrace place, other;
};

/* To free, or NULL. */
static char *format_places(const struct located *located, bool has_heading)
{
    const struct finding *finding = located->finding;
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        return NULL;
    if (has_heading)
        fprintf(out, "libkmd: %s [%s]\n", located->message, check_name(finding->check));
    print_place(out, 2, finding->kernel, &finding->place, &located->place);
    if (finding->other_role)
        fprintf(out, "  %s\n", finding->other_role);
    print_place(out, 4, finding->kernel, &finding->other, &located->other);
    fclose(out);
    return text;
}

/* To free, or NULL. */
static char *format_summary(const struct located *located)
{
    const struct frame *frame = users_frame(&located->place);
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        return NULL;
    if (frame)
        print_frame(out, frame);
    else
        fputs(located->message, out);
    fclose(out);
    return text;
}

static char *format_for_sarif(const struct located *located, uint64_t fingerprint)
{
    char *places = format_places(located, false), *message = NULL;
    if (!places || asprintf(&message, "%s\n%s", located->message, places) < 0)
        message = NULL;
    char *members = sarif_format(&(struct sarif_result){
        located->finding->check, fingerprint, message ? message : located->message,
        users_frame(&located->place), users_frame(&located->other), located->finding->other_role});
    free(message);
    free(places);
    return members;
}

static bool is_suppressed(const struct located *located)
{
    const struct finding *finding = located->finding;
    char *kernel = state.suppressions && finding->kernel ? demangle(finding->kernel->name) : NULL;
    bool matches =
        suppresses_name(state.suppressions, finding->check, kernel ? kernel : "(copy)") ||
        suppresses_backtrace(state.suppressions, finding->check, &located->place) ||
        suppresses_backtrace(state.suppressions, finding->check, &located->other);
    free(kernel);
    return matches;
}

/* Finds or makes the entry, and counts the finding in it. */
static struct entry *enter(const struct located *located)
{
    enum check check = located->finding->check;
    /* Either side of a race may come first. */
    uint64_t fingerprint = hash_text(hash_place(&located->place) + hash_place(&located->other),
                                     check == CHECK_RACE ? "" : located->kind);
    struct entry **link = &state.entries;
    while (*link && (*link)->fingerprint != fingerprint)
        link = &(*link)->next;
    if (*link)
        return *link;
    struct entry *entry = state.entry_count < MAX_PLACES ? calloc(1, sizeof *entry) : NULL;
    if (!entry)
        return &state.past_limit;
    *entry = (struct entry){
        .check = check, .fingerprint = fingerprint, .summary = format_summary(located)};
    if (state.options.report)
        entry->sarif = format_for_sarif(located, fingerprint);
    state.entry_count++;
    return *link = entry;
}

static struct entry *report_new(const struct finding *finding, const char *kind,
                                const char *message, bool prints)
{
    bool is_stop = finding->check >= CHECK_COUNT;
    struct located located = {.finding = finding, .kind = kind, .message = message};
    trace_place(finding->kernel, &finding->place, &located.place);
    trace_place(finding->kernel, &finding->other, &located.other);
    struct entry *entry = is_suppressed(&located) ? &state.suppressed : enter(&located);
    bool is_new =
        entry->occurrences++ == 0 && entry != &state.suppressed && entry != &state.past_limit;
    if (is_new || is_stop) {
        char *text = prints ? format_places(&located, !is_stop) : NULL;
        write_to_stderr(text);
        free(text);
        /* Now, as the process may not live to exit. */
        update_report_file();
    }
    backtrace_clear(&located.place);
    backtrace_clear(&located.other);
    forget_code_object();
    state.finder = getpid();
    return entry;
}

void report_finding(const struct finding *finding, const char *format, ...)
{
    uint64_t key = sighting_key(finding, format);
    pthread_mutex_lock(&state.lock);
    struct sighting **bucket = &state.buckets[(key >> 32) % BUCKETS], *sighting = *bucket;
    while (sighting && sighting->key != key)
        sighting = sighting->next;
    if (sighting) {
        sighting->entry->occurrences++;
    } else if (state.entry_count >= MAX_PLACES) {
        state.past_limit.occurrences++;
    } else if ((sighting = malloc(sizeof *sighting))) {
        char message[256];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        *sighting = (struct sighting){*bucket, key, report_new(finding, format, message, true)};
        *bucket = sighting;
    }
    pthread_mutex_unlock(&state.lock);
}

void report_stop(const struct finding *finding, const char *message, bool prints_place)
{
    pthread_mutex_lock(&state.lock);
    report_new(finding, check_name(finding->check), message, prints_place);
    pthread_mutex_unlock(&state.lock);
}

void report_place(const struct kernel_identity *kernel, const char *text, const struct place *place)
{
    struct finding finding = {.kernel = kernel, .other_role = text, .other = *place};
    struct located located = {.finding = &finding};
    pthread_mutex_lock(&state.lock);
    trace_place(kernel, place, &located.other);
    char *lines = format_places(&located, false);
    write_to_stderr(lines);
    free(lines);
    backtrace_clear(&located.other);
    forget_code_object();
    pthread_mutex_unlock(&state.lock);
}

static void print_summary(FILE *out)
{
    uint64_t total = state.past_limit.occurrences;
    for (const struct entry *entry = state.entries; entry; entry = entry->next)
        total += entry->occurrences;
    fprintf(out, "libkmd: %lu finding%s at %u place%s", total, plural(total), state.entry_count,
            plural(state.entry_count));
    if (state.past_limit.occurrences)
        fputs(" and at more, which are not shown", out);
    if (state.suppressed.occurrences)
        fprintf(out, "; %lu more suppressed", state.suppressed.occurrences);
    fputc('\n', out);
    for (const struct entry *entry = state.entries; entry; entry = entry->next)
        fprintf(out, "  %8lu  %-8s  %s\n", entry->occurrences, check_name(entry->check),
                entry->summary ? entry->summary : "");
}

int findings_conclude(int status)
{
    if (!state.finder || state.finder != getpid())
        return status;
    /* With checking off, a fault leaves the status to the program. */
    bool fails = state.entry_count && (state.options.checks || state.options.watchdog);
    /* A signal handler may exit on a thread that has the lock. */
    struct timespec deadline = {.tv_sec = time(NULL) + SUMMARY_LOCK_SECONDS};
    if (pthread_mutex_timedlock(&state.lock, &deadline) == 0) {
        char *text = NULL;
        FILE *out =
            state.entry_count && state.options.checks ? open_memstream(&text, &(size_t){0}) : NULL;
        if (out) {
            print_summary(out);
            fclose(out);
        }
        write_to_stderr(text);
        free(text);
        update_report_file();
        state.finder = 0;
        pthread_mutex_unlock(&state.lock);
    }
    return fails && (status & UINT8_MAX) == 0 ? state.options.findings_status : status;
}

/* glibc lets a handler call exit: the other handlers still run, and the new status counts. */
static void conclude_at_exit(int status, void *unused)
{
    (void)unused;
    int new_status = findings_conclude(status);
    if (new_status != status)
        exit(new_status);
}

static void forget_parent(void)
{
    state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

bool findings_start(const struct check_options *options)
{
    fork_add_reset(forget_parent);
    state.options = *options;
    if (!options->checks && !options->report && !options->watchdog)
        return true;

    struct refusal refusal;
    if (!suppressions_read(options->suppressions, &state.suppressions, &refusal)) {
        log_error("KMD_SUPPRESSIONS: %s", refusal.text);
        return false;
    }
    if (options->report && !sarif_add(options->report, NULL, 0, &refusal)) {
        log_error("KMD_REPORT: %s", refusal.text);
        return false;
    }
    /* The program may change directory later. */
    state.options.report = options->report ? realpath(options->report, NULL) : NULL;
    state.buckets = calloc(BUCKETS, sizeof(struct sighting *));
    return state.buckets && on_exit(conclude_at_exit, NULL) == 0;
}
