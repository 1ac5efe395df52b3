#include "kmd/base/faults.h"

#include "kmd/base/errno_name.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_FIELDS 4
#define MAX_FAULT_LENGTH 96

static const char *const ioctl_names[] = {
#define KFD_IOCTL(name, ...) #name,
#define DRM_IOCTL(name, ...) #name,
#define KFD_ABSENT KFD_IOCTL
#define DRM_ABSENT DRM_IOCTL
#include "kmd/abi/drm_ioctls.def"
#include "kmd/abi/kfd_ioctls.def"
};

static const struct {
    const char *name;
    unsigned fields;
    const char *form;
} kinds[] = {
    [FAULT_IOCTL] = {"ioctl", 4, "expected ioctl:NAME:N:ERRNO"},
    [FAULT_VRAM] = {"vram", 2, "expected vram:BYTES, with K, M or G after the number if wanted"},
    [FAULT_DENY] = {"deny", 2, "expected deny:kfd, deny:renderD<minor> or deny:card<minor>"},
    [FAULT_MEMORY] = {"memory-fault", 2, "expected memory-fault:N, with N from 1"},
    [FAULT_HANG] = {"hang", 2, "expected hang:N, with N from 1"},
    [FAULT_RESET] = {"reset", 2, "expected reset:N, with N from 1"},
};

/* units lists the letters that may follow, each 1024 times the one before. */
static bool parse_number(const char *text, const char *units, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (errno || !*end)
        return !errno;
    const char *unit = strchr(units, toupper((unsigned char)*end));
    return unit && !end[1] && !__builtin_mul_overflow(*number, KIB << 10 * (unit - units), number);
}

static const char *parse_ioctl(char *const fields[], struct fault *fault)
{
    for (size_t i = 0; i < ARRAY_SIZE(ioctl_names); i++) {
        if (strcasecmp(fields[1], ioctl_names[i]) == 0)
            snprintf(fault->name, sizeof fault->name, "%s", ioctl_names[i]);
    }
    if (!fault->name[0])
        return "no ioctl has that name; use one as KMD_TRACE prints it, such as CREATE_QUEUE";
    if (!parse_number(fields[2], "", &fault->number) || fault->number == 0)
        return "the call to fail must be a number from 1";

    for (fault->error = 1; fault->error <= EHWPOISON; fault->error++) {
        const char *name = errno_name(fault->error);
        if (name && strcasecmp(fields[3], name) == 0)
            return NULL;
    }
    return "no errno has that name; use one such as ENOMEM";
}

static bool parse_node(const char *text, struct fault *fault)
{
    static const char *const numbered[] = {"renderD", "card"};
    uint64_t minor;
    for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
        size_t length = strlen(numbered[i]);
        if (strncmp(text, numbered[i], length) == 0 && parse_number(text + length, "", &minor))
            return snprintf(fault->name, sizeof fault->name, "%s%lu", numbered[i], minor) > 0;
    }
    strcpy(fault->name, "kfd");
    return strcmp(text, fault->name) == 0;
}

/* Returns what is wrong with text, or NULL. */
static const char *parse_fault(char *text, struct fault *fault)
{
    char *fields[MAX_FIELDS] = {0};
    unsigned count = 0;
    while (text && count < MAX_FIELDS)
        fields[count++] = strsep(&text, ":");

    for (size_t kind = FAULT_IOCTL; kind < ARRAY_SIZE(kinds); kind++) {
        if (strcmp(fields[0], kinds[kind].name) == 0)
            fault->kind = kind;
    }
    if (!fault->kind)
        return "expected ioctl, vram, deny, memory-fault, hang or reset before the first colon";
    if (text || count != kinds[fault->kind].fields)
        return kinds[fault->kind].form;

    bool valid;
    if (fault->kind == FAULT_IOCTL)
        return parse_ioctl(fields, fault);
    if (fault->kind == FAULT_DENY)
        valid = parse_node(fields[1], fault);
    else if (fault->kind == FAULT_VRAM)
        valid = parse_number(fields[1], "KMG", &fault->number);
    else
        valid = parse_number(fields[1], "", &fault->number) && fault->number > 0;
    return valid ? NULL : kinds[fault->kind].form;
}

bool faults_parse(const char *text, struct faults *faults, char *error, size_t error_size)
{
    memset(faults, 0, sizeof *faults);
    while (text && *(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ", ");
        int shown = (int)min_u64(length, MAX_FAULT_LENGTH);
        char copy[MAX_FAULT_LENGTH + 1];
        snprintf(copy, sizeof copy, "%.*s", shown, text);

        const char *problem = faults->count == MAX_FAULTS ? "at most 32 faults are allowed"
                              : length > MAX_FAULT_LENGTH
                                  ? "longer than 96 characters"
                                  : parse_fault(copy, &faults->list[faults->count++]);
        if (problem) {
            snprintf(error, error_size, "bad fault \"%.*s\": %s", shown, text, problem);
            return false;
        }
        text += length;
    }
    return true;
}

int faults_count_ioctl(struct faults *faults, const char *name)
{
    int error = 0;
    for (struct fault *fault = faults->list; fault < faults->list + faults->count; fault++) {
        if (fault->kind == FAULT_IOCTL && strcmp(fault->name, name) == 0 &&
            atomic_fetch_add(&fault->calls, 1) + 1 == fault->number) {
            log_error("KMD_FAULTS: call %lu of %s fails with %s", fault->number, name,
                      errno_name(fault->error));
            error = -fault->error;
        }
    }
    return error;
}

enum fault_kind faults_count_dispatch(struct faults *faults)
{
    uint64_t number = atomic_fetch_add(&faults->dispatches, 1) + 1;
    for (struct fault *fault = faults->list; fault < faults->list + faults->count; fault++) {
        if (fault->kind >= FAULT_MEMORY && fault->number == number) {
            log_error("KMD_FAULTS: %s at dispatch %lu", kinds[fault->kind].name, number);
            return fault->kind;
        }
    }
    return FAULT_NONE;
}

bool faults_deny(const struct faults *faults, const char *node)
{
    for (const struct fault *fault = faults->list; fault < faults->list + faults->count; fault++) {
        if (fault->kind == FAULT_DENY && strcmp(fault->name, node) == 0)
            return true;
    }
    return false;
}

uint64_t faults_vram_limit(const struct faults *faults)
{
    uint64_t limit = UINT64_MAX;
    for (const struct fault *fault = faults->list; fault < faults->list + faults->count; fault++) {
        if (fault->kind == FAULT_VRAM)
            limit = min_u64(limit, fault->number);
    }
    return limit;
}
