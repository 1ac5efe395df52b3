/* Assertions for client programs, which report a failure by their exit status. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s (errno: %m)\n", __FILE__, __LINE__, #condition);    \
            _Exit(1);                                                                              \
        }                                                                                          \
    } while (0)
