/* For cmocka tests of what qemu-user does not emulate. tools/arm64 --full runs them on real
 * kernels. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

/* tools/with-qemu sets the variable. */
static inline bool runs_on_qemu_user(void)
{
    return getenv("KMD_TEST_QEMU_USER");
}

/* tools/arm64 gathers these lines into its summary. */
#define SKIP_ON_QEMU_USER(reason)                                                                  \
    do {                                                                                           \
        if (runs_on_qemu_user()) {                                                                 \
            print_message("Skipped %s: qemu-user %s\n", __func__, reason);                         \
            skip();                                                                                \
        }                                                                                          \
    } while (0)
