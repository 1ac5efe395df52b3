#include "kmd/gpu/settings.h"

#include "kmd/base/cgroup.h"
#include "kmd/base/environment.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024

/* Leaves *count alone if the variable is not set. */
static bool read_count(const char *variable, long limit, uint32_t *count)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return true;
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > limit) {
        log_error("%s is \"%.64s\": expected a number from 1 to %ld", variable, text, limit);
        return false;
    }
    *count = (uint32_t)value;
    return true;
}

static bool read_threads(struct settings *settings)
{
    cpu_set_t allowed;
    unsigned cpus =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_THREADS;
    /* More threads than the quota would use it up early in each period, and then all stall. */
    settings->threads = (unsigned)min_u64(cpus, cgroup_cpu_quota(""));
    return read_count("KMD_THREADS", MAX_THREADS, &settings->threads);
}

static bool read_choice(const char *variable, const char *usual, const char *other, bool *is_other)
{
    const char *text = getenv(variable);
    *is_other = text && strcmp(text, other) == 0;
    if (!text || !*text || *is_other || strcmp(text, usual) == 0)
        return true;
    log_error("%s is \"%.64s\": expected %s or %s", variable, text, usual, other);
    return false;
}

static bool read_kernel_mode(struct settings *settings)
{
    static const char names[][7] = {"run", "skip", "sample"};
    const char *text = getenv("KMD_KERNELS");
    for (settings->kernels = KERNELS_RUN; settings->kernels <= KERNELS_SAMPLE; settings->kernels++)
        if (!text || !*text || strcmp(text, names[settings->kernels]) == 0)
            return true;
    log_error("KMD_KERNELS is \"%.64s\": expected run, skip or sample", text);
    return false;
}

static bool read_vector_width(struct settings *settings)
{
    static const char names[][9] = {"", "baseline", "neon", "avx2", "avx512"};
    const char *text = getenv("KMD_VECTOR_WIDTH");
    for (settings->max_width = WIDTH_BEST; settings->max_width <= WIDTH_AVX512;
         settings->max_width++)
        if (!text || strcmp(text, names[settings->max_width]) == 0)
            return true;
    log_error("KMD_VECTOR_WIDTH is \"%.64s\": expected baseline, neon, avx2 or avx512", text);
    return false;
}

static bool read_faults(struct settings *settings)
{
    char error[256];
    if (faults_parse(getenv("KMD_FAULTS"), &settings->faults, error, sizeof error))
        return true;
    log_error("KMD_FAULTS: %s", error);
    return false;
}

static bool read_checking(struct settings *settings)
{
    struct refusal refusal;
    if (!check_options_read(&settings->checking, &refusal)) {
        log_error("%s", refusal.text);
        return false;
    }
    /* With a second thread, a seed would not give the same order again. */
    if (settings->checking.shuffles)
        settings->threads = 1;
    return true;
}

bool settings_read(struct settings *settings)
{
    settings->counters = secure_setting("KMD_COUNTERS");
    settings->timeline = secure_setting("KMD_TIMELINE");
    return read_threads(settings) && read_kernel_mode(settings) &&
           read_choice("KMD_CLOCK", "host", "model", &settings->modelled_clock) &&
           read_choice("KMD_ARITHMETIC", "fast", "exact", &settings->exact_arithmetic) &&
           read_vector_width(settings) && read_faults(settings) &&
           read_count("KMD_FUSE_AFTER", UINT32_MAX, &settings->compile_after) &&
           read_checking(settings);
}
