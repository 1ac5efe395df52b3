"""The rows of ROCm's own libraries, each against plain C++ on as many threads."""

from typing import Iterator

from harness import TARGETS
from session import KEPT, Session, compile_program, install
from table import Row, time_row


def rocprim(session: Session) -> Iterator[Row]:
    install("headers")
    for profile in session.profiles:
        program = compile_program(f"rocprim-{profile}", "rocprim/main.hip", "hipcc", "-march=native",
                                  f"--offload-arch={TARGETS[profile]}")
        samples = session.run(program, session.threads, session.repetitions, session.size,
                              profile=profile)
        for name, work in (("sort", "radix sort of 4M integers"), ("scan", "scan of 16M integers")):
            yield time_row(f"rocPRIM's {work} on `{profile}`", samples.best(f"{name}-gpu"),
                           samples.best(f"{name}-cpu"), None)


def miopen(session: Session) -> Iterator[Row]:
    install("headers")
    program = compile_program("miopen", "miopen/main.cpp", "clang++", "-march=native",
                              "-lMIOpen", "-lamdhip64")
    # Debian's MIOpen lacks the assembly kernels. It searches anew, as the fastest solver changes
    # with the library, but keeps what it compiles.
    settings = {"MIOPEN_DEBUG_GCN_ASM_KERNELS": 0, "MIOPEN_FIND_MODE": "NORMAL",
                "MIOPEN_USER_DB_PATH": session.scratch, "MIOPEN_CUSTOM_CACHE_DIR": KEPT / "miopen"}
    for profile in session.profiles:
        samples = session.run(program, session.threads, session.repetitions, session.size,
                              profile=profile, env=settings)
        solver = samples.output.partition("solver ")[2].split()[0]
        yield time_row(f"MIOpen's 3x3 convolution on `{profile}`", samples.best("convolution-gpu"),
                       samples.best("convolution-cpu"), None, solver)


GROUPS = {"rocprim": rocprim, "miopen": miopen}
