"""Runs real ROCm programs on emulated GPUs. See docs/internals/testing.md."""

import functools
import json
import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, NoReturn

import pytest

HARNESS = Path(__file__).resolve().parent
TESTS = HARNESS.parent
CLIENTS = TESTS / "clients"
CHECKOUT = TESTS.parent
BUILD = Path(os.environ.get("KMD_BUILD_DIR", CHECKOUT / "build")).resolve()
LIBRARY = BUILD / "lib/libkmd.so"
CAPTURES = TESTS / "profiles/hardware"

STACKS_DIRECTORY = Path(subprocess.check_output(
    ["bash", "-c", '. "$0" && printf %s "$stacks"', CHECKOUT / "tools/common.sh"], text=True))

# tools/arm64 sets this, with a BUILD that is cross-compiled. The arm64 stack that it names stands in for ROCM7.
EMULATED_STACK = os.environ.get("KMD_TEST_STACK")
IS_EMULATED = bool(EMULATED_STACK)
MACHINE = "aarch64" if IS_EMULATED else platform.machine()

TARGETS = {
    "mi300x": "gfx942",
    "mi210": "gfx90a",
    "rx6800xt": "gfx1030",
    "rx7900xtx": "gfx1100",
    "strix-halo": "gfx1151",
    "rx9070xt": "gfx1201",
}

Result = subprocess.CompletedProcess[str]

# ROCr 7.2 does not free the signals of its own queues when it shuts down. Debian builds it with
# assertions, so it says so at the end of every program that made a queue.
RUNTIME_LEAK_WARNING = re.compile(r"Warning: Resource leak detected by SharedSignalPool, .*\n")


def missing(what: str) -> NoReturn:
    """Skips the test, except in CI, which must have everything."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"missing in CI: {what}")
    pytest.skip(f"missing: {what}")


def built(path: str) -> Path:
    """A file of the build directory that is made only where its dependencies are installed."""
    if not (BUILD / path).exists():
        missing(f"{BUILD / path} was not built")
    return BUILD / path


def program(name: str) -> Path:
    """The program made from a C file here: "hsa/foo" for hsa/foo.c."""
    return built("tests/bin/" + name.replace("/", "_"))


def sample(profile: str) -> Path:
    """The sample code object for a profile."""
    return built(f"samples/{TARGETS[profile]}.hsaco")


def capture(card: str) -> Any:
    """Values read from a real card."""
    return json.loads((CAPTURES / f"{card}.json").read_text())


def compile_kernels(source: Path, target: str, output: Path, *flags: str) -> Path:
    """Makes a code object from OpenCL C or assembly, with no ROCm."""
    clang = shutil.which(os.environ.get("KMD_GPU_CLANG", "clang-19"))
    if not clang:
        missing("clang")
    result = HOST.run(clang, "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-O2",
                      "-mcode-object-version=4", *flags, source, "-o", output,
                      preload=False, status=None)
    if "invalid target ID" in result.stderr:
        missing(f"a clang that knows {target}")
    assert result.returncode == 0, result.stderr
    return output


def compile_c(source: str, output: Path, *flags: str) -> Path:
    """Makes a program or a library for this machine from a few lines of C."""
    output.with_suffix(".c").write_text(source)
    HOST.run("gcc", output.with_suffix(".c"), "-o", output, *flags, preload=False)
    return output


def execute(arguments: list[str], timeout: float, **options: Any) -> Result:
    """Runs a command, and ends it with all its children if it takes too long."""
    # The developer's own settings must not change what a test sees.
    ignored = ("KMD_", "RJ_", "ROCJITSU_", "HSA_", "HIP_", "ROCR_", "MIOPEN_", "LD_PRELOAD")
    kept = ("KMD_STACKS_DIR", "KMD_BUILD_DIR", "KMD_ARM64_KERNEL")
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(ignored) or name in kept}
    with subprocess.Popen(arguments, env=environment, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                          errors="backslashreplace", start_new_session=True, **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as error:
            os.killpg(process.pid, signal.SIGKILL)
            stdout, stderr = process.communicate()
            if isinstance(error, KeyboardInterrupt):
                raise
            raise subprocess.TimeoutExpired(arguments, timeout, stdout, stderr) from None
    return Result(arguments, process.returncode, stdout, RUNTIME_LEAK_WARNING.sub("", stderr))


@dataclass(frozen=True)
class Stack:
    """One installation of ROCm, as tools/stack names it."""

    name: str

    def __str__(self) -> str:
        return self.name

    def command(self, *arguments: object, profile: object = None, preload: bool = True,
                env: Mapping[str, object] = {}) -> list[str]:
        """The command line that runs a program on this stack."""
        if self is CONDA and MACHINE != "x86_64":
            pytest.skip("conda-forge has no ROCm for arm64")
        if arguments[0] == "amd-smi" and MACHINE != "x86_64":
            pytest.skip("Debian has no amd-smi for arm64")
        if problem := self._problem():
            missing(problem)
        settings: dict[str, object] = {"LD_PRELOAD": built("lib/libkmd.so")} if preload else {}
        if profile is not None:
            settings["KMD_PROFILE"] = profile
        assignments = [f"{name}={value}" for name, value in {**settings, **env}.items()]
        return [str(CHECKOUT / "tools/stack"), self.name, *assignments, *map(str, arguments)]

    def run(self, *arguments: object, profile: object = None, preload: bool = True,
            env: Mapping[str, object] = {}, status: int | None = 0, timeout: float = 120,
            **options: Any) -> Result:
        """Runs a program and checks its exit status, unless that is None.

        The options go to subprocess.Popen. In a Debian root, death by signal N is the status 128 + N.
        """
        command = self.command(*arguments, profile=profile, preload=preload, env=env)
        try:
            result = execute(command, timeout, **options)
        except subprocess.TimeoutExpired as error:
            pytest.fail(f"no end after {timeout} s: {shlex.join(command)}\n"
                        f"{error.output[-4000:]}{str(error.stderr)[-4000:]}", pytrace=False)
        if status is not None and result.returncode != status:
            pytest.fail(f"status {result.returncode}, not {status}: {shlex.join(command)}\n"
                        f"{result.stdout[-4000:]}{result.stderr[-4000:]}", pytrace=False)
        return result

    def require(self, name: str) -> None:
        """Skips the test unless this stack has the program."""
        if self.run("sh", "-c", 'command -v "$0"', name, preload=False, status=None).returncode:
            missing(f"{name} in the {self.name} stack")

    @functools.cache
    def runtime(self) -> str:
        """The path, inside the stack, of the HSA runtime that programs load."""
        libraries = self.run("ldd", program("hsa/vram_footprint"), preload=False).stdout.split()
        return libraries[libraries.index("libhsa-runtime64.so.1") + 2]

    @functools.cache
    def knows(self, target: str) -> bool:
        """Whether the runtime supports a target; it holds the name of each that it does."""
        found = self.run("grep", "-q", target, self.runtime(), preload=False, status=None)
        return found.returncode == 0

    def require_profile(self, profile: str) -> None:
        """Skips the test, in CI too, if the runtime is older than the GPU."""
        if not self.knows(TARGETS[profile]):
            assert self is HOST, f"{self.name} should know {profile}"
            pytest.skip(f"this machine's runtime predates {TARGETS[profile]}")

    @functools.cache
    def _problem(self) -> str:
        result = execute([str(CHECKOUT / "tools/stack"), self.name, "true"], 60)
        return "" if result.returncode == 0 else result.stderr.strip() or f"the {self.name} stack"


HOST = Stack("host")
CONDA = Stack("conda")
SID = Stack("sid")
COMPILERS = Stack("rocm7")
ROCM7 = Stack(EMULATED_STACK) if EMULATED_STACK else COMPILERS
STACKS = (ROCM7,) if IS_EMULATED else (HOST, CONDA, ROCM7)
