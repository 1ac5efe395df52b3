#include "kmd/base/ioctl.h"

#include "kmd/base/errno_name.h"
#include "kmd/base/log.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

static const char *result_name(int result)
{
    const char *name = result ? errno_name(-result) : "0";
    return name ? name : "error";
}

static void trace_call(const char *device, const struct ioctl_entry *entry, const char *arguments,
                       int result)
{
    char text[256] = "";
    size_t length = 0;
    for (size_t i = 0; i < MAX_TRACED_FIELDS && entry->fields[i].name; i++) {
        const struct traced_field *field = &entry->fields[i];
        uint64_t value = 0;
        memcpy(&value, arguments + field->offset, field->size);
        /* Counts and ids read best in decimal; addresses and flags are large. */
        length += snprintf(text + length, sizeof text - length,
                           value >> 16 ? " %s=%#lx" : " %s=%lu", field->name, value);
    }
    trace("%s %s%s -> %s", device, entry->name, text, result_name(result));
}

int ioctl_dispatch(const char *device, const struct ioctl_entry *entry, void *context,
                   struct faults *faults, unsigned request, uint64_t argument)
{
    /* At most 16 KiB. On the stack, as a raw child must not allocate. */
    size_t size = max_u64(_IOC_SIZE(request), _IOC_SIZE(entry->request));
    uint64_t arguments[div_round_up(max_u64(size, 1), sizeof(uint64_t))];
    memset(arguments, 0, sizeof arguments);
    struct ioctl_call call = {
        .arguments = arguments, .caller_size = _IOC_SIZE(request), .name = entry->name};

    int result = 0;
    if (request & IOC_IN)
        result = copy_from_user(call.arguments, argument, call.caller_size);
    if (!result)
        result = faults_count_ioctl(faults, entry->name);
    if (!result) {
        result = entry->handler(context, &call);
        /* Also after a failure: callers read n_success and wait_result then. */
        if (request & IOC_OUT && copy_to_user(argument, call.arguments, call.caller_size))
            result = -EFAULT;
    }
    if (trace_enabled())
        trace_call(device, entry, call.arguments, result);
    return result;
}

int ioctl_refuse(const char *device, unsigned request, int error)
{
    trace("%s ioctl %#x -> %s", device, _IOC_NR(request), result_name(error));
    return error;
}
