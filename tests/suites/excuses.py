"""Cases that fail or are stopped for a known reason. docs/suites.md has the evidence for each."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Excuse:
    suite: str
    profile: str  # a shell pattern
    case: str  # a shell pattern
    message: str  # a regular expression that the case's output must hold
    reason: str


EXCUSES = [
    # Only a CPU's pools have this line.
    Excuse("rocrtst", "*", "*.Memory_Max_Mem", r"System Free Memory: .*\nstopped at",
           "it pins 90% of the machine's RAM"),
    Excuse("rocrtst", "*", "*.Queue_CAS_Write_Index_ConcurrentTest",
           r"Subtest: QueueCasWriteIndexAtomic .*\nstopped after", "it needs four idle CPUs"),
    *(Excuse("rocrtst", "*", case, r"hsa_(init|shut_down) failed in worker thread|ended with status 139",
             "ROCr's first hsa_init is not thread-safe")
      for case in ("*.Concurrent_Init_Test", "*.Concurrent_Init_Shutdown_Test")),
]


def excuse_for(suite: str, profile: str, case: str, output: str) -> str | None:
    for excuse in EXCUSES:
        if (suite == excuse.suite and fnmatchcase(profile, excuse.profile)
                and fnmatchcase(case, excuse.case) and re.search(excuse.message, output)):
            return excuse.reason
    return None
