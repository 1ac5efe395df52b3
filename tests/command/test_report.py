"""kmd report, on a file of counters that is changed by hand."""

import copy
import json

import pytest

from harness import CAPTURES, HOST, TESTS, built

# As version 1 of the format has it. Later releases must read this file as it is.
STORED = TESTS / "command/counters-v1.json"
COUNTERS = json.loads(STORED.read_text())


def report(*arguments, status=0):
    return HOST.run(built("bin/kmd"), "report", *arguments, preload=False, status=status)


def changed(tmp_path, change):
    counters = copy.deepcopy(COUNTERS)
    change(counters["kernels"])
    path = tmp_path / "new.json"
    path.write_text(json.dumps(counters))
    return path


def test_the_table_has_the_slowest_kernel_first():
    _, first, second = (" ".join(line.split()) for line in report(STORED).stdout.splitlines())
    assert first == "2 ms lds 4 1.5M 75% 3 MB 25% 90% 0 B 50% transpose(float*)"
    assert second == "5 us launch 1 800 100% 2.05 kB 100% - 512 B 100% scale(float*)"


def test_equal_files_pass_any_threshold():
    assert report("--threshold", "0", STORED, STORED).stdout == "No counter has changed.\n"


@pytest.mark.parametrize("options, status", [
    ([], 0), (["--threshold", "10"], 0), (["--threshold", "9.9%"], 1),
    (["--threshold", "0", "--metric", "instructions.total"], 0),
    (["--threshold", "500", "--metric", "instructions.total,bytes.scratch_read"], 1),
    (["--threshold", "49", "--metric", "occupancy.waves"], 1),
])
def test_the_gate_watches_what_it_is_told_to(options, status, tmp_path):
    def worsen(kernels):
        kernels[1]["model"]["time_ns"] = 2_200_000
        kernels[1]["bytes"]["scratch_read"] = 64
        kernels[1]["occupancy"]["waves"] = 8

    result = report(*options, STORED, changed(tmp_path, worsen), status=status)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "transpose(float*)"
    assert any(line.startswith("model.time_ns 2000000 -> 2200000 +10.00%") for line in lines)
    assert ("past the threshold" in result.stdout) == ("past the threshold" in result.stderr) == bool(status)


def test_a_faster_kernel_passes(tmp_path):
    report("--threshold", "0", STORED, changed(tmp_path, lambda kernels: kernels[1]["model"].update(time_ns=1)))


def test_a_renamed_kernel_counts_in_the_total(tmp_path):
    def rename(kernels):
        kernels[1].update(symbol="other", name="other\x1b[2J")
        kernels[1]["model"]["time_ns"] *= 2

    result = report("--threshold", "50", STORED, changed(tmp_path, rename), status=1)
    assert "New: other?[2J, 4000000 ns\nGone: transpose(float*), 2000000 ns\n" in result.stdout


def test_a_run_with_no_kernel_fails_the_gate(tmp_path):
    assert "no kernel ran" in report("--threshold", "5", STORED, changed(tmp_path, list.clear), status=1).stderr


@pytest.mark.parametrize("arguments, message", [
    (["/nonexistent"], "cannot read /nonexistent"),
    ([TESTS], "Is a directory"),
    (["/dev/zero"], "expected at most 64 MiB"),
    ([CAPTURES / "mi210.json"], "expected what `kmd run --counters` writes"),
    (["--threshold", "5", STORED], "needs two files"),
    (["--threshold", "-1", STORED, STORED], "expected a percentage"),
    (["--threshold", "nan", STORED, STORED], "expected a percentage"),
    (["--metric", "waves", STORED, STORED], "--metric needs --threshold"),
    (["--threshold", "1", "--metric", "model.time", STORED, STORED], "did you mean model.time_ns?"),
])
def test_bad_input_is_named(arguments, message):
    assert message in report(*arguments, status=2).stderr


def test_a_bad_counter_is_named(tmp_path):
    path = changed(tmp_path, lambda kernels: kernels[0]["lanes"].update(active=-1))
    assert "_Z5scalePf: expected a whole number in lanes.active" in report(path, status=2).stderr
