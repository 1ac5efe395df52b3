"""The rows that run opencl/kernels.cl: on ROCm's OpenCL over libkmd, and on PoCL."""

import functools
import hashlib
import re
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from session import HERE, KEPT, Session, compile_program
from table import Row, Target, at_most, duration, time_row

SOURCE = HERE / "opencl/kernels.cl"
KERNELS = ("triad", "stencil", "hash", "transcendental", "reduce", "scan", "gemm", "mandelbrot",
           "histogram", "transpose", "nbody", "sparse", "ode_f64", "blend_u8", "unit_vectors",
           "max_pool")
MATRIX_INSTRUCTIONS = {"mi300x": "MFMA", "rx7900xtx": "WMMA"}


def command(session: Session, kernels: str, device: str, action: str) -> list[object]:
    digest = hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:16]
    program = compile_program("opencl", "opencl/main.cpp", "clang++", "-march=native",
                              "-lOpenCL")
    return [program, SOURCE, KEPT / f"{Path(device).stem}-{digest}.hsaco", action, session.scratch,
            session.repetitions, session.size, *kernels.split()]


def on_pocl(session: Session, kernel: str) -> float:
    """Also leaves the result that later runs of the kernel must have."""
    settings = {"OCL_ICD_VENDORS": "libpocl.so.2", "POCL_CACHE_DIR": KEPT / "pocl",
                "POCL_CPU_MAX_CU_COUNT": session.threads}
    return session.run(*command(session, kernel, "pocl", "save"), profile=None, env=settings).best()


def on_gpu(session: Session, kernel: str, profile: str, **settings: object) -> float:
    return session.run(*command(session, kernel, profile, "check"), profile=profile,
                       env=settings).best()


def traced_row(session: Session, work: str, kernel: str, profile: str, baseline: float,
               target: Target | None) -> Row:
    trace = session.scratch / "trace"
    trace.write_text("")
    time = on_gpu(session, kernel, profile, KMD_TRACE=trace)
    counts = re.findall(rf"dispatch {kernel} .* instructions=(\d+)", trace.read_text())
    instructions = sum(map(int, counts)) / (session.repetitions + 1)
    core_time = time if session.cpu_time else time * session.threads
    return time_row(f"{work} on `{profile}`", time, baseline, target,
                    f"{duration(core_time / instructions)} per wave-instruction")


def one_kernel(kernel: str, session: Session) -> Iterator[Row]:
    baseline = on_pocl(session, kernel)
    for profile in session.profiles:
        yield traced_row(session, f"`{kernel}`", kernel, profile, baseline, at_most(2))


def check_kernels(session: Session) -> None:
    """With no time to tell apart, one process for each device runs them all."""
    names = " ".join(KERNELS)
    on_pocl(session, names)
    for profile in session.profiles:
        on_gpu(session, names, profile)


def all_kernels(session: Session) -> Iterator[Row]:
    if session.small:
        check_kernels(session)
        return
    ratios: dict[str, list[float]] = {profile: [] for profile in session.profiles}
    for kernel in KERNELS:
        for profile, row in zip(session.profiles, one_kernel(kernel, session)):
            ratios[profile].append(row.figure)
            yield row
    for profile, figures in ratios.items():
        yield Row(f"**Geometric mean on `{profile}`**", statistics.geometric_mean(figures), at_most(0.6))


def matrix(session: Session) -> Iterator[Row]:
    baseline = on_pocl(session, "matrix")
    for profile in session.profiles:
        if name := MATRIX_INSTRUCTIONS.get(profile):
            yield traced_row(session, f"{name} GEMM against a C loop,", "matrix", profile, baseline,
                             None)
            fast, exact = (on_gpu(session, "matrix", profile, KMD_ARITHMETIC=arithmetic)
                           for arithmetic in ("fast", "exact"))
            yield time_row(f"Exact {name} GEMM against the fast one, on `{profile}`", exact, fast,
                           at_most(10))


def launch(session: Session) -> Iterator[Row]:
    baseline = on_pocl(session, "empty")
    yield time_row("Empty launch and wait", on_gpu(session, "empty", session.profiles[0]), baseline,
                   at_most(2))


def threads(session: Session) -> Iterator[Row]:
    on_pocl(session, "gemm")
    one, two = (on_gpu(replace(session, threads=count, cpu_time=False), "gemm", session.profiles[0])
                for count in (1, 2))
    yield Row("Throughput of two threads against one", one / two, Target("at least", 1.7),
              duration(two), duration(one), "`gemm`")


GROUPS = {"kernels": all_kernels, "matrix": matrix, "launch": launch, "threads": threads}
SINGLE_KERNELS = {kernel: functools.partial(one_kernel, kernel) for kernel in KERNELS}
