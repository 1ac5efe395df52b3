"""The rows that are not about kernels: what the library costs the processes that it is in."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from harness import CHECKOUT, LIBRARY, TARGETS, built
from session import Failure, Samples, Session, compile_program
from table import Row, Target, at_most, time_row

PRELOAD = f"LD_PRELOAD={LIBRARY}"
EIGHT_GPUS = "mi300x-8gpu"


def hip(session: Session, work: str) -> Samples:
    profile = session.profiles[0]
    program = compile_program(f"hip-{profile}", "hip/main.hip", "hipcc",
                              f"--offload-arch={TARGETS[profile]}")
    return session.run(program, work, session.repetitions, session.size, profile=profile)


def copies(session: Session) -> Iterator[Row]:
    samples = hip(session, "copy")
    for name, direction in (("upload", "to"), ("download", "from")):
        yield time_row(f"256 MiB `hipMemcpy` {direction} the GPU", samples.best(name),
                       samples.best("memcpy"), at_most(3))


def idle(session: Session) -> Iterator[Row]:
    samples = hip(session, "idle")
    share = sum(samples.all("idle", 2)) / sum(samples.all("idle", 1))
    yield Row("Share of a core for a HIP process asleep with four streams", 100 * share,
              Target("under", 1, "%"))


def allocations(session: Session) -> Iterator[Row]:
    samples = hip(session, "crowd")
    for name in ("allocation", "map", "event", "launch"):
        yield time_row(f"One {name} with 100,000 allocations live", samples.best(f"{name}-many"),
                       samples.best(f"{name}-few"), at_most(2))


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_bytes: float
    status: float
    output: bytes


def run_once(session: Session, *command: object) -> Process:
    output = session.scratch / "output"
    samples = session.run(built("tests/bin/stopwatch"), output, *command, profile=None)
    return Process(samples.best(), samples.all("time", 3)[0] * 1024, samples.all("time", 4)[0],
                   output.read_bytes())


def rounds(session: Session) -> range:
    """Whole processes vary more than loops do, so they get more samples."""
    return range(1 if session.small else 3 * session.repetitions)


def fastest(processes: list[Process]) -> float:
    return min(process.seconds for process in processes)


def bystander(session: Session, work: str, *command: object) -> Row:
    plain, preloaded = [], []
    for _ in rounds(session):
        plain.append(run_once(session, *command))
        preloaded.append(run_once(session, PRELOAD, *command))
    if not plain[0].output or len({(run.status, run.output) for run in plain + preloaded}) != 1:
        raise Failure(f"{work} has no output, or another with the library")
    return time_row(f"{work}, preloaded", fastest(preloaded), fastest(plain), at_most(1.05))


def find(session: Session) -> Iterator[Row]:
    yield bystander(session, "`find /usr`", "find", "/usr/include" if session.small else "/usr")


def compile_(session: Session) -> Iterator[Row]:
    yield bystander(session, "A compile", "clang", "-O2", "-D_GNU_SOURCE", "-I", CHECKOUT, "-S",
                    "-o", "-", CHECKOUT / "kmd/gpu/packets/pm4.c")


def run_rocminfo(session: Session, profile: str, temporary: str) -> Process:
    process = run_once(session, PRELOAD, f"KMD_PROFILE={profile}", f"TMPDIR={temporary}", "rocminfo")
    listed = len(re.findall(rb"Device Type: +GPU", process.output))
    if process.status or listed != (8 if profile == EIGHT_GPUS else 1):
        raise Failure(f"rocminfo lists {listed} GPUs on {profile}, with status {process.status:g}")
    return process


def rocminfo_on(session: Session, profile: str) -> Iterator[Row]:
    plain, cold, warm = [], [], []
    for _ in rounds(session)[:3]:
        with tempfile.TemporaryDirectory(dir=session.scratch) as temporary:
            cold.append(run_rocminfo(session, profile, temporary))
            written = sum(path.lstat().st_blocks * 512 for path in Path(temporary).rglob("*"))
            for _ in range(session.repetitions):
                plain.append(run_once(session, "rocminfo"))
                warm.append(run_rocminfo(session, profile, temporary))
    yield time_row(f"`rocminfo` on `{profile}`, warm", fastest(warm), fastest(plain),
                   None if profile == EIGHT_GPUS else at_most(2))
    # The same number of samples on both sides, or the one with more would find a lower minimum.
    first_warm = warm[::session.repetitions]
    yield time_row(f"`rocminfo` on `{profile}`, cold over warm", fastest(cold), fastest(first_warm),
                   at_most(1.5), "cold is the first run in an empty `TMPDIR`")
    yield Row(f"Left on disk by `rocminfo` on `{profile}`", written / 1e6, Target("under", 5, " MB"))
    if profile == EIGHT_GPUS:
        ours, theirs = (max(run.peak_bytes for run in runs) / 1e6 for runs in (cold + warm, plain))
        yield Row("Peak memory added to `rocminfo` by 8 GPUs", ours - theirs,
                  Target("under", 20, " MB"), f"{ours:.1f} MB", f"{theirs:.1f} MB",
                  "the runtime's own included")


def rocminfo(session: Session) -> Iterator[Row]:
    for profile in (*session.profiles, EIGHT_GPUS):
        yield from rocminfo_on(session, profile)


GROUPS = {"memcpy": copies, "rocminfo": rocminfo, "find": find, "compile": compile_, "idle": idle,
          "allocations": allocations}
