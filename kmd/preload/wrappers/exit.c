/* The ways to end a process that run no handler, so that results are still written. */
#include "kmd/observe/report/findings.h"
#include "kmd/observe/report/process_end.h"
#include "kmd/preload/next.h"

#define WRAP_EXIT(name)                                                                            \
    EXPORT void name(int status)                                                                   \
    {                                                                                              \
        conclude_process();                                                                        \
        NEXT(name)(findings_conclude(status));                                                     \
        __builtin_unreachable();                                                                   \
    }

WRAP_EXIT(_exit)
WRAP_EXIT(_Exit)
WRAP_EXIT(quick_exit)
