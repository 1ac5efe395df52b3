"""The runner of the outside suites, on stand-ins for their programs."""

import io
import os
import sys
import tempfile

import pytest

import gtest
import llama_cpp
from excuses import excuse_for
from findings import HIDDEN, MAX_PLACES, Finding, findings_in
from job import Job
from known_findings import verdict_on
from outcome import FAILED, PASSED, SKIPPED, STOPPED, CannotRun, Outcome, with_silent_skips
from sampling import Sample
from supervisor import Caps

ROOMY = Caps(seconds=60, gibibytes=1)

# Runs the cases that the last flag does not exclude. Each is a Python statement.
PROGRAM = """
import os, sys, time
excluded = open(sys.argv[-1].partition("=")[2]).read() if "flagfile" in sys.argv[-1] else ""
for case in [argument for argument in sys.argv[1:] if not argument.startswith("--")]:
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


@pytest.mark.parametrize("end", ["os._exit(3)", "time.sleep(60)"])
def test_what_a_case_had_captured_is_part_of_its_output(end):
    with tempfile.NamedTemporaryFile(prefix="gtest_captured_stream.", dir="/tmp") as neighbours:
        own = neighbours.name + "-own"
        case = (f"A.bad time.sleep(0.1); open('{neighbours.name}', 'wb', 0).write(b'not mine'); "
                f"stream = open('{own}', 'wb', 0); stream.write(b'why'); {end}")
        lines = gtest.run(program(case), "*", Caps(3, 1), io.StringIO())["A.bad"].output.splitlines()
    assert "why" in lines and "not mine" not in lines
    assert not os.path.exists(own)


@pytest.mark.parametrize("status", [0, 3])
def test_llama_cpp_fails_for_the_fused_cases_that_it_loses(status, monkeypatch, tmp_path):
    script = f"print('  ADD(n=1): OK'); exit({status})"
    monkeypatch.setattr(llama_cpp, "command", lambda *_: [sys.executable, "-c", script])
    monkeypatch.setattr(llama_cpp, "list_cases", lambda _: {"ADD(n=1)": True})
    outcomes = llama_cpp.run(Job("mi210", False, None, Sample("1", 1), ROOMY, tmp_path, io.StringIO()))
    assert (llama_cpp.LOST_FUSIONS in outcomes) == bool(status)


def test_a_case_is_not_stopped_for_memory_that_earlier_ones_hold():
    cases = [f"A.{name} {name} = b'x' * (160 << 20); time.sleep(0.5)" for name in ("first", "second")]
    outcomes = gtest.run(program(*cases), "*", Caps(60, 0.25), io.StringIO())
    assert [outcome.verdict for outcome in outcomes.values()] == [PASSED, PASSED]


def test_a_case_alone_fails_if_its_process_ends_badly():
    command = program("A.only import atexit; atexit.register(os._exit, 3)")
    assert gtest.run_alone(command, "A.only", ROOMY, io.StringIO()).verdict == FAILED


def test_a_program_that_ignores_its_filter_is_not_run_for_ever():
    command = [sys.executable, "-c", "print('[ RUN      ] A.bad', flush=True); exit(3)"]
    with pytest.raises(CannotRun):
        gtest.run(command, "*", ROOMY, io.StringIO())


def test_a_named_case_that_does_not_run_has_failed():
    outcomes = gtest.run_named([sys.executable, "-c", "print('[ RUN ] A.one\\n[ OK ] A.one')"],
                               ["A.one", "A.two"], ROOMY, io.StringIO())
    assert (outcomes["A.one"].verdict, outcomes["A.two"].verdict) == (PASSED, FAILED)


def test_a_listing_gives_parameters_and_no_disabled_case():
    listing = ("A stray line.\nA.\n  one\n  DISABLED_two\nB/C.  # TypeParam = int8\n"
               "  three/0  # GetParam() = ({ -1, 20 }, 1.5)\n")
    assert [(case.name, case.numbers) for case in gtest.cases_in(listing)] == [
        ("A.one", []), ("B/C.three/0", [-1, 20])]


def test_a_case_that_says_it_did_nothing_is_skipped():
    outcomes = {"ran": Outcome(PASSED, "fine"), "idle": Outcome(PASSED, "no GPU"),
                "broken": Outcome(FAILED, "no GPU")}
    verdicts = [outcome.verdict for outcome in with_silent_skips(outcomes, "no GPU").values()]
    assert verdicts == [PASSED, SKIPPED, FAILED]


def hundreds(number):
    return number // 100


def test_a_sample_reaches_every_group_and_grows_around_a_smaller_one():
    small, large, other = (Sample(seed, size).draw(range(1000), hundreds)
                           for seed, size in [("1", 2), ("1", 5), ("2", 2)])
    assert sorted(map(hundreds, small)) == sorted([*range(10)] * 2)
    assert len(large) == 50 and set(small) < set(large)
    assert set(small) != set(other)


def test_a_sample_takes_cheap_cases_or_else_the_cheapest():
    drawn = Sample("1", 100).draw(range(300), hundreds, cost=float, cheap=4)
    assert sorted(drawn) == [0, 1, 2, 3, 4, 100, 200]


def test_an_excuse_needs_its_message():
    case = "rocrtst", "mi300x", "rocrtstFunc.Memory_Max_Mem"
    assert excuse_for(*case, "System Free Memory: 1 KB\nstopped at 6 GiB of memory")
    assert not excuse_for(*case, "Agent: gfx942 (GPU)\nstopped at 6 GiB of memory")
    assert not excuse_for(*case, "System Free Memory: 1 KB\nended with status 139")


UNWRITTEN = ("libkmd: use of uninitialised global memory to decide a branch [init]\n"
             "  in scale at scale.hip:3:9\n  the value was loaded\n    in scale at scale.hip:2:5")


def summary(places, ending=""):
    return f"libkmd: 9999 findings at {places} places{ending}\n" + "         1  init      scale\n" * places


def test_a_finding_has_its_whole_report_and_its_case():
    log = f"[ RUN      ] A.one\nno newline{UNWRITTEN}\n[       OK ] A.one\n{UNWRITTEN}\n{summary(2)}"
    assert findings_in(log) == [Finding("init", "A.one", UNWRITTEN), Finding("init", "", UNWRITTEN)]


def test_a_known_finding_needs_its_suite_check_case_and_marks():
    case = "_/gemm.blas3/quick_gemm_bad_arg_f32_r"
    assert verdict_on("rocBLAS", Finding("init", case, UNWRITTEN))
    assert not verdict_on("rocSOLVER", Finding("init", case, UNWRITTEN))
    assert not verdict_on("rocBLAS", Finding("memory", case, UNWRITTEN))
    assert not verdict_on("rocBLAS", Finding("init", "_/gemm.blas3/quick_gemm_f32_r", UNWRITTEN))
    assert not verdict_on("rocBLAS", Finding("init", case, UNWRITTEN.replace("global memory", "LDS")))
    assert not verdict_on("rocBLAS", Finding(HIDDEN, case, UNWRITTEN))


@pytest.mark.parametrize("processes, hidden", [
    ([(MAX_PLACES, summary(MAX_PLACES, " and at more, which are not shown"))], 1),
    ([(MAX_PLACES, "ended with status 139\n")], 1),
    ([(1, summary(2))], 1),
    ([(MAX_PLACES - 1, "ended with status 139\n"), (1, summary(1))], 0),
    ([(0, "libkmd: 1 finding at 1 place\n         1  fault     scale\n")], 0),
], ids=["limit", "limit and crash", "captured", "two processes", "fault"])
def test_findings_that_the_log_lacks_are_noticed(processes, hidden):
    log = "".join("[==========] Running 1 test\n" + f"{UNWRITTEN}\n" * shown + end for shown, end in processes)
    assert [finding.check for finding in findings_in(log)].count(HIDDEN) == hidden


def test_a_process_is_replaced_before_it_reaches_the_limit_on_places():
    statement = f"print('[=] Running' * ('old' not in dir())); old = print({UNWRITTEN + chr(10)!r} * 400)"
    log = io.StringIO()
    outcomes = gtest.run(program(*(f"A.case{n} {statement}" for n in range(4))), "*", ROOMY, log)
    assert [outcome.verdict for outcome in outcomes.values()] == [PASSED] * 4
    assert [finding.check for finding in findings_in(log.getvalue())] == ["init"] * 1600
