#include "kmd/observe/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/base/environment.h"
#include "kmd/base/wait.h"

#define LONGEST_WATCHDOG 1000000 /* seconds */

bool refuse_with(struct refusal *refusal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->text, sizeof refusal->text, format, arguments);
    va_end(arguments);
    return false;
}

const char *check_name(enum check check)
{
    static const char names[][9] = {"memory",  "init",  "race",    "wait",
                                    "barrier", "fault", "watchdog"};
    return names[check];
}

static bool spells(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

enum check check_named(const char *name, size_t length, enum check limit)
{
    enum check check = 0;
    while (check < limit && !spells(name, length, check_name(check)))
        check++;
    return check;
}

static bool read_checks(unsigned *checks, struct refusal *refusal)
{
    const char *list = secure_setting("KMD_CHECK");
    if (!list || strcmp(list, "0") == 0 || strcmp(list, "none") == 0)
        return true;
    for (const char *name = list;; name++) {
        size_t length = strcspn(name, ",");
        enum check check = check_named(name, length, CHECK_COUNT);
        if (check < CHECK_COUNT)
            *checks |= 1U << check;
        else if (spells(name, length, "all") || spells(name, length, "1"))
            *checks = ALL_CHECKS;
        else
            return refuse_with(refusal,
                               "KMD_CHECK is \"%.64s\": expected all, none, or some of memory, "
                               "init, race, wait and barrier, joined by commas",
                               list);
        name += length;
        if (!*name)
            return true;
    }
}

/* Leaves *value alone if the variable is not set. */
static bool read_number(const char *name, uint64_t limit, uint64_t *value, struct refusal *refusal)
{
    const char *text = secure_setting(name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno && *value <= limit) ||
           refuse_with(refusal, "%s is \"%.64s\": expected a number from 0 to %lu", name, text,
                       limit);
}

/* Not strtod, whose decimal point is that of the program's locale. */
static bool read_watchdog(uint64_t *nanoseconds, struct refusal *refusal)
{
    const char *text = secure_setting("KMD_WATCHDOG"), *next = text;
    if (!text)
        return true;
    for (; isdigit((unsigned char)*next) && *nanoseconds <= LONGEST_WATCHDOG * SECOND; next++)
        *nanoseconds = 10 * *nanoseconds + (uint64_t)(*next - '0') * SECOND;
    if (*next == '.' && isdigit((unsigned char)next[1]))
        for (uint64_t unit = SECOND / 10; isdigit((unsigned char)*++next); unit /= 10)
            *nanoseconds += (uint64_t)(*next - '0') * unit;
    return (!*next && *nanoseconds <= LONGEST_WATCHDOG * SECOND) ||
           refuse_with(refusal, "KMD_WATCHDOG is \"%.64s\": expected seconds, from 0 (off) to %d",
                       text, LONGEST_WATCHDOG);
}

bool check_options_read(struct check_options *options, struct refusal *refusal)
{
    *options = (struct check_options){
        .kernels = secure_setting("KMD_CHECK_KERNELS"),
        .report = secure_setting("KMD_REPORT"),
        .suppressions = secure_setting("KMD_SUPPRESSIONS"),
        .shuffles = secure_setting("KMD_SHUFFLE") != NULL,
    };
    uint64_t status = DEFAULT_FINDINGS_STATUS;
    bool is_valid = read_checks(&options->checks, refusal) &&
                    read_number("KMD_CHECK_STATUS", UINT8_MAX, &status, refusal) &&
                    read_number("KMD_SHUFFLE", UINT64_MAX, &options->seed, refusal) &&
                    read_watchdog(&options->watchdog, refusal);
    options->findings_status = (int)status;
    return is_valid;
}
