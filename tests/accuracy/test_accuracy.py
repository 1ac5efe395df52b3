"""The parts of tools/accuracy that need no GPU, against values worked out by hand."""

import io
import sys

import pytest

import report
from convolution import Convolution, parse_key
from database import Problem, Timing, comparable_problems, draw
from measurement import Case, Failure, run_until_crash
from scores import Row, Scores, residuals, score
from supervisor import Caps


@pytest.mark.parametrize("key, expected", [
    ("3-224-200-7x5-64-112-100-32-3x2-2x2-1x1-0-NCHW-FP32-F",
     Convolution("F", "FP32", "NCHW", 1, (32, 3, 224, 200), (64, 3, 7, 5), (32, 64, 112, 100),
                 (3, 2), (2, 2), (1, 1))),
    ("512-28-28-1x1-256-56-56-8-0x0-2x2-1x1-0-NHWC-NHWC-NHWC-BF16-B",
     Convolution("B", "BF16", "NHWC", 1, (8, 256, 56, 56), (512, 256, 1, 1), (8, 512, 28, 28),
                 (0, 0), (2, 2), (1, 1))),
    ("960-2-7-7-1x3x3-240-2-9-11-4-0x0x0-1x1x1-1x1x2-0-NCDHW-FP16-W_g3",
     Convolution("W", "FP16", "NCDHW", 3, (4, 240, 2, 9, 11), (960, 80, 1, 3, 3), (4, 960, 2, 7, 7),
                 (0, 0, 0), (1, 1, 1), (1, 1, 2))),
])
def test_keys(key, expected):
    assert parse_key(key) == expected


@pytest.mark.parametrize("ending", ["NHWC-NCHW-NCHW-FP32-F", "NCHW-INT8INT8FP32-F", "NCHW-FP16-F_ciFP8"])
def test_keys_that_the_runner_cannot_express_are_refused(ending):
    with pytest.raises(ValueError):
        parse_key("8-4-4-1x1-8-4-4-1-0x0-1x1-1x1-0-" + ending)


def test_keys_are_split_by_their_crc():
    # The CRCs end in the hexadecimal digits 3, 9, f, c and a.
    lines = [f"{key}=GemmFwdRest:1,0,gemm;ConvOclDirectFwd:2,0,direct\n" for key in "abcde"]
    found = {name: "".join(problem.key for problem in comparable_problems(lines, name))
             for name in ("fit", "validation", "odd")}
    assert found == {"fit": "d", "validation": "e", "odd": "abc"}


def test_both_forms_of_database_give_their_runnable_solvers():
    lines = ["d=fft:0.1,0,fft;GemmFwdRest:0.5,64,miopenConvolutionA;ConvOclBwdWrW2<4>:2,0,miopenConvolutionB",
             "d=miopenConvolutionA:GemmFwdRest,0.5,64,x,y;miopenConvolutionB:ConvOclBwdWrW2<4>,2,0,x,y",
             "d=fft:0.1,0,fft;GemmFwdRest:0.5,64,a;ConvOclDirectFwdFused:1,0,b;ConvDirectNaiveConvFwd:0,0,b"]
    timings = Timing("GemmFwdRest", "miopenConvolutionA", 0.5), Timing("ConvOclBwdWrW2<4>", "miopenConvolutionB", 2)
    assert comparable_problems(lines, "fit") == [Problem("d", timings)] * 2


def test_a_larger_sample_extends_a_smaller():
    problems = [Problem(str(time), (Timing("a", "", 1), Timing("b", "", time))) for time in range(1, 51)]
    small, large = draw(problems, "1", 5, longest=40), draw(problems, "1", 100, longest=40)
    assert small.problems == large.problems[:5] != draw(problems, "2", 5, longest=40).problems
    assert set(large.problems) == set(problems[:40])
    assert (small.comparable, small.too_slow) == (50, 10)


ROWS = [
    # a and b are too close to be a pair. a and c are in order, b and c are not. The pick is a.
    Row("first", "a", real=10, model=10), Row("first", "b", real=11, model=44), Row("first", "c", real=20, model=40),
    # They differ by exactly a fifth, and the tie is wrong.
    Row("second", "a", real=5, model=1), Row("second", "b", real=6, model=1),
    Row("alone", "a", real=1, model=3),
]


def test_scores():
    # The errors are 1, 2, 3, 4, 5 and 6, and the ratios 1/6, 1/5, 1, 2, 3 and 4.
    assert score(ROWS) == Scores(problems=2, pairs=3, ordered_pairs=1, median_error=3.5, median_ratio=1.5,
                                 pick_costs=[1, 1.2])


def test_residuals():
    a, _, c = residuals(ROWS)
    assert (a.solver, a.count, a.quartiles) == ("a", 3, pytest.approx([0.6, 1, 2]))
    assert (c.solver, c.count, c.quartiles) == ("c", 1, [2, 2, 2])


@pytest.mark.parametrize("pairs, ordered, error, costs, met", [
    (100, 85, 1.5, [1, 1.205], True),  # the arithmetic mean is over 1.1, and the geometric is not
    (100, 84, 1.5, [1], False),
    (100, 85, 1.51, [1], False),
    (100, 85, 1.5, [1, 1.22], False),
    (0, 0, 1, [1], False),
])
def test_targets(pairs, ordered, error, costs, met):
    assert report.print_scores(Scores(len(costs), pairs, ordered, error, 1, costs)) == met


@pytest.mark.parametrize("failures, met", [(1, True), (2, False)])
def test_perfect_scores_do_not_excuse_many_failures(failures, met):
    rows = [Row("key", str(time), time, time) for time in range(1, 20)]
    assert report.judge(rows + [Failure("key", "other", 1, "crashed")] * failures) == met


@pytest.mark.parametrize("ending, reason", [("exit('lost')", "status 1 after: lost"),
                                            ("import time; time.sleep(60)", "stopped after 2 s")])
def test_the_case_that_ends_the_runner_is_blamed(ending, reason):
    cases = [Case("key", Timing(solver, "", 1), 1) for solver in "abcde"]
    output = "accuracy: took 2.5 ms\naccuracy: failed: no\naccuracy: took 0 ms"
    command = [sys.executable, "-uc", f"print({output!r}); {ending}"]
    assert list(run_until_crash(command, cases, Caps(2, 1), io.StringIO())) == [
        Row("key", "a", 1, 2.5), cases[1].failure("no"), cases[2].failure("MIOpen measured zero or less"),
        cases[3].failure(reason)]
