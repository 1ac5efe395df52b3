#include "kmd/base/temporary_directory.h"

#include "kmd/base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *compiler_temporary_directory(void)
{
    /* In the order of LLVM's system_temp_directory. */
    static const char *const variables[] = {"TMPDIR", "TMP", "TEMP", "TEMPDIR"};
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        const char *directory = getenv(variables[i]);
        if (directory)
            return *directory ? directory : ".";
    }
    return P_tmpdir;
}

const char *writable_temporary_directory(void)
{
    const char *const directories[] = {compiler_temporary_directory(), P_tmpdir, "/dev/shm"};
    for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
        if (access(directories[i], W_OK | X_OK) == 0)
            return directories[i];
    }
    return NULL;
}
