#include "kmd/preload/compiler_directory.h"

#include "kmd/base/log.h"
#include "kmd/base/temporary_directory.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

static int compiles_as_it_starts(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    const char *name = basename(library->dlpi_name);
    return strstr(name, "libamdhip64") || strstr(name, "libamdocl64");
}

void provide_compiler_directory(void)
{
    const char *chosen = compiler_temporary_directory();
    const char *writable = writable_temporary_directory();
    if ((writable && strcmp(writable, chosen) == 0) ||
        !dl_iterate_phdr(compiles_as_it_starts, NULL))
        return;
    if (!writable) {
        log_error_once("ROCm's compiler cannot write to %s, so HIP and OpenCL cannot start: set "
                       "TMPDIR to a writable directory",
                       chosen);
    } else {
        log_error("ROCm's compiler cannot write to %s: setting TMPDIR to %s", chosen, writable);
        setenv("TMPDIR", writable, 1);
    }
}
