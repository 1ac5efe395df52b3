#include "kmd/profile/profile.h"

#include <stdarg.h>

void profile_error_set(struct profile_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    for (char *c = error->message; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    }
}

void profile_error_prefix(struct profile_error *error, const char *format, ...)
{
    struct profile_error cause = *error;
    char place[sizeof cause.message / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    profile_error_set(error, "%s: %s", place, cause.message);
}
