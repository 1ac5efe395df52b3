"""The runner of the outside suites, on stand-ins for a googletest program."""

import io
import sys

import pytest

import gtest
from excuses import excuse_for
from outcome import FAILED, PASSED, STOPPED
from supervisor import Caps

ROOMY = Caps(seconds=60, gibibytes=1)

# Runs the cases that the last flag does not exclude. Each is a Python statement.
PROGRAM = """
import os, sys, time
excluded = open(sys.argv[-1].partition("=")[2]).read() if "flagfile" in sys.argv[-1] else ""
for case in sys.argv[1:-1]:
    name, _, statement = case.partition(" ")
    if name not in excluded:
        print("[ RUN      ]", name, flush=True)
        exec(statement)
        print("[       OK ]", name, flush=True)
"""


def program(*cases):
    return [sys.executable, "-c", PROGRAM, *cases]


@pytest.mark.parametrize("statement, caps, verdict, message", [
    ("os.kill(os.getpid(), 9)", ROOMY, FAILED, "ended with status -9"),
    ("while True: print('busy', flush=True); time.sleep(0.1)", Caps(3, 1), STOPPED, "stopped after 3 s"),
    ("os.fork() and os.wait(); held = b'x' * (300 << 20); time.sleep(60)", Caps(60, 0.25), STOPPED,
     "stopped at 0.25 GiB of memory"),
], ids=["crash", "time", "memory of a child"])
def test_a_run_goes_on_past_a_bad_case(statement, caps, verdict, message):
    outcomes = gtest.run(program("A.first pass", f"A.bad {statement}", "A.last pass"), "*", caps,
                         io.StringIO())
    assert {case: outcome.verdict for case, outcome in outcomes.items()} == {
        "A.first": PASSED, "A.bad": verdict, "A.last": PASSED}
    assert outcomes["A.bad"].output.endswith(message)


def test_a_case_alone_fails_if_its_process_ends_badly():
    command = program("A.only import atexit; atexit.register(os._exit, 3)")
    assert gtest.run_alone(command, "A.only", ROOMY, io.StringIO()).verdict == FAILED


def test_disabled_cases_are_not_listed():
    listing = "A stray line.\nA.\n  one\n  DISABLED_two\nB/C.  # TypeParam = int\n  three/0  # 1\n"
    assert gtest.cases_in(listing) == ["A.one", "B/C.three/0"]


def test_an_excuse_needs_its_message():
    case = "rocrtst", "mi300x", "rocrtstFunc.Memory_Max_Mem"
    assert excuse_for(*case, "System Free Memory: 1 KB\nstopped at 6 GiB of memory")
    assert not excuse_for(*case, "Agent: gfx942 (GPU)\nstopped at 6 GiB of memory")
    assert not excuse_for(*case, "System Free Memory: 1 KB\nended with status 139")
