"""A HIP program that stays alive while a test changes things around it."""

import contextlib
import select
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from harness import CLIENTS
from rocm_programs import build

VRAM_BYTES = 256 << 20


def saxpy_program() -> Path:
    source = CLIENTS / "hip_saxpy"
    return build("saxpy", source, ["hipcc", "-std=c++20", str(source / "main.hip"), "--offload-arch=gfx942"])


def check_result(line: str) -> int:
    """Checks a line of the program's output, and returns its pid."""
    pid, vendor, total = line.split()
    assert (vendor, int(total)) == ("0x1002", sum(2 * i + 1 for i in range(1024)))
    return int(pid)


@dataclass
class Saxpy:
    process: "subprocess.Popen[str]"
    pid: int = 0

    def await_result(self) -> None:
        assert self.process.stdout and select.select([self.process.stdout], [], [], 120)[0]
        self.pid = check_result(self.process.stdout.readline())

    def compute_again(self) -> None:
        print(file=self.process.stdin, flush=True)
        self.await_result()


@contextlib.contextmanager
def running_saxpy(command: list[str]) -> Iterator[Saxpy]:
    """Starts the program, and waits for its first result."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        saxpy = Saxpy(process)
        try:
            saxpy.await_result()
            yield saxpy
        finally:
            process.kill()
