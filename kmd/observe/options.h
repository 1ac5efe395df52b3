/* The environment variables that turn checks on, and say what becomes of their findings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum check {
    CHECK_MEMORY,
    CHECK_INIT,
    CHECK_RACE,
    CHECK_WAIT,
    CHECK_BARRIER,
    CHECK_COUNT,
    /* These two are reported with checking off too. */
    CHECK_FAULT = CHECK_COUNT,
    CHECK_WATCHDOG,
};

#define ALL_CHECKS ((1U << CHECK_COUNT) - 1)
#define DEFAULT_FINDINGS_STATUS 66

struct check_options {
    unsigned checks;          /* KMD_CHECK: a bit for each enum check */
    const char *kernels;      /* KMD_CHECK_KERNELS, or NULL like the next two */
    const char *report;       /* KMD_REPORT */
    const char *suppressions; /* KMD_SUPPRESSIONS */
    int findings_status;      /* KMD_CHECK_STATUS */
    bool shuffles;            /* KMD_SHUFFLE */
    uint64_t seed;
    uint64_t watchdog; /* KMD_WATCHDOG, in nanoseconds; or zero */
};

static inline bool needs_hsa_tool(const struct check_options *options)
{
    return options->checks & (1U << CHECK_MEMORY | 1U << CHECK_INIT) || options->shuffles;
}

/* Why something was refused. */
struct refusal {
    char text[512];
};

/* Sets the text, and returns false. */
bool refuse_with(struct refusal *refusal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *check_name(enum check check);

/* The check below limit that the first length bytes of name spell, or limit. */
enum check check_named(const char *name, size_t length, enum check limit);

/* Allocates nothing: the texts are the environment's. A refusal starts with the variable's name. */
bool check_options_read(struct check_options *options, struct refusal *refusal);
