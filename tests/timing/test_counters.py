"""KMD_COUNTERS, against counts worked out from the source in hip/counted.hpp, and KMD_TIMELINE."""

import functools
import json
import tempfile
from pathlib import Path

import pytest

from harness import ROCM7
from timing_program import timing_cases

LANES = {"mi210": 64, "mi300x": 64, "rx6800xt": 32}
LINE_BYTES = {"mi210": 64, "mi300x": 128, "rx6800xt": 128}
each_card = pytest.mark.parametrize("card", LANES)


def written(variable, card, *cases, status=0, **settings):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "out.json")
        ROCM7.run(timing_cases(), *cases, profile=card, env={variable: path, **settings}, status=status)
        return path.read_text()


def by_name(text):
    return {kernel["name"].removeprefix("void ").partition("(")[0]: kernel
            for kernel in json.loads(text)["kernels"]}


@functools.cache
def counted(card):
    return by_name(written("KMD_COUNTERS", card, "counted"))


@each_card
def test_every_instruction_is_counted_by_its_kind(card):
    kernel, lanes = counted(card)["by_hand"], LANES[card]
    items = 2 * 3 * 128
    waves = items // lanes
    assert (kernel["launches"], kernel["workgroups"], kernel["waves"]) == (2, 6, waves)
    assert (kernel["barriers"], kernel["sampled_launches"]) == (waves, 0)
    each_wave = {"vector_alu": 1 + 10, "matrix": 0, "scalar_alu": 2 + 2 * 10, "scalar_memory": 1,
                 "vector_memory": 2, "lds": 1, "branch": 10, "other": 5, "total": 52}
    assert kernel["instructions"] == {kind: waves * count for kind, count in each_wave.items()}
    assert kernel["lanes"] == {"active": waves * (3 * lanes + 11 * 16), "total": waves * 14 * lanes}
    assert kernel["bytes"] == {"global_read": 4 * items, "global_written": waves * 16 * 4,
                               "lds_read": 0, "lds_written": 4 * items, "scratch_read": 0,
                               "scratch_written": 0, "scalar_read": 8 * waves}


@each_card
@pytest.mark.parametrize("stride", [1, 2, 64])
def test_coalescing_counts_the_lines_that_lanes_touch(card, stride):
    dense = 1024 * 4 // LINE_BYTES[card]
    assert counted(card)[f"gather<{stride}>"]["coalescing"] == {
        "lines": min(dense * stride, 1024) + dense, "ideal_lines": 2 * dense}


@each_card
@pytest.mark.parametrize("stride, ways", [(0, 1), (1, 1), (2, 2), (32, 32), (33, 1)])
def test_lanes_conflict_in_one_of_32_banks(card, stride, ways):
    # The 64 lanes are served in two halves.
    assert counted(card)[f"read_lds<{stride}>"]["lds"] == {"cycles": 2 * ways, "conflict_cycles": 2 * (ways - 1)}


@each_card
def test_atomics_count_by_the_lane(card):
    kernel = counted(card)["count_up"]
    assert kernel["atomics"] == {"global": 5 * 64, "lds": 5 * 64}
    # In each half of 64 lanes, 16 update one word.
    assert kernel["lds"]["cycles"] == 5 * 2 * 16


@each_card
def test_scratch_is_told_from_global_memory(card):
    kernel = counted(card)["spill"]
    sizes = kernel["bytes"]
    assert (sizes["scratch_written"], sizes["scratch_read"]) == (128 * 8, 128 * 4)
    assert sizes["global_read"] == sizes["global_written"] == 0
    assert 256 <= kernel["resources"]["scratch_bytes_per_lane"] < 256 + 32


def test_matrix_instructions_are_a_kind():
    assert counted("mi300x")["multiply_matrices"]["instructions"]["matrix"] == 2 * 5 * 4


@pytest.mark.parametrize("card, waves, slots", [("mi210", 64 // 32, 32), ("rx6800xt", 128 // 32 * 2, 64)])
def test_lds_limits_occupancy(card, waves, slots):
    assert counted(card)["read_lds<32>"]["resources"]["lds_bytes"] == 32768
    assert counted(card)["read_lds<32>"]["occupancy"] == {"waves": waves, "wave_slots": slots, "limited_by": "lds"}
    assert counted(card)["gather<1>"]["occupancy"]["waves"] == slots


def test_the_runtimes_kernels_are_left_out():
    assert not any("rocclr" in name or "unnamed" in name for name in counted("mi300x"))


def test_the_file_is_the_same_however_the_host_runs_it():
    def file_with(**settings):
        return written("KMD_COUNTERS", "mi210", "counted", "many_workgroups", **settings)

    assert (file_with() == file_with(KMD_THREADS=1, KMD_VECTOR_WIDTH="baseline")
            == file_with(KMD_THREADS=4, KMD_CLOCK="model") == file_with(KMD_CHECK="wait,barrier"))


def test_a_sample_is_scaled_up_and_marked():
    whole, sample = (by_name(written("KMD_COUNTERS", "mi210", "many_workgroups", KMD_KERNELS=kernels))
                     for kernels in ("run", "sample"))
    assert sample["gather<2>"] == whole["gather<2>"] | {"sampled_launches": 1}
    # Its waves are too long to be watched to their end.
    assert sample["multiply_add"]["instructions"] == pytest.approx(whole["multiply_add"]["instructions"], abs=1000)
    assert whole["multiply_add"]["model"]["bound"] == "vector_alu"


def test_processes_add_to_one_file_and_forks_add_nothing(tmp_path):
    files = {"KMD_COUNTERS": tmp_path / "counters.json", "KMD_TIMELINE": tmp_path / "timeline.json"}
    ROCM7.run("sh", "-c", '"$0" one_launch & "$0" one_launch fork_and_exit; wait', timing_cases(), env=files)
    assert by_name(files["KMD_COUNTERS"].read_text())["empty"]["launches"] == 2
    events = json.loads(files["KMD_TIMELINE"].read_text())["traceEvents"]
    assert len({event["pid"] for event in events if event["name"] == "empty()"}) == 2
    assert sum(event["name"] == "empty()" for event in events) == 2


def test_what_ran_before_a_fault_is_kept():
    assert list(by_name(written("KMD_COUNTERS", "mi210", "one_launch", "fault", status=None))) == ["empty"]


@pytest.mark.parametrize("variable", ["KMD_COUNTERS", "KMD_TIMELINE"])
def test_another_file_is_refused_and_kept(variable, tmp_path):
    path = tmp_path / "notes"
    path.write_text("mine\n")
    result = ROCM7.run(timing_cases(), "one_launch", env={variable: path}, status=None)
    assert result.returncode and f"{variable}: {path} holds something other than libkmd's" in result.stderr
    assert path.read_text() == "mine\n"


@pytest.mark.parametrize("clock", ["host", "model"])
def test_the_timeline_has_a_track_for_each_queue(clock):
    events = json.loads(written("KMD_TIMELINE", "mi210", "events", "copies", KMD_CLOCK=clock))["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    slices = [event for event in events if event["ph"] == "X"]
    launches = [event for event in slices if event["name"] == "multiply_add(float*, int)"]
    assert len(launches) == 7 and len({event["tid"] for event in launches}) == 3
    assert all(event["args"]["grid"] == [2048, 1, 1] and "AQL" in tracks[event["tid"]] for event in launches)
    copies = [event for event in slices if event["name"] == "copy host to device"]
    assert sum(event["args"]["bytes"] for event in copies) == 2 * 32 << 20
    assert all("SDMA" in tracks[event["tid"]] for event in copies)
    for track in tracks:
        own = [event for event in slices if event["tid"] == track]
        assert all(round(first["ts"] + first["dur"], 3) <= second["ts"] for first, second in zip(own, own[1:]))


def test_the_timeline_and_the_counters_agree(tmp_path):
    path = tmp_path / "timeline.json"
    kernel = by_name(written("KMD_COUNTERS", "mi300x", "many_workgroups", KMD_CLOCK="model", KMD_TIMELINE=path))
    [event] = [event for event in json.loads(path.read_text())["traceEvents"] if "multiply_add" in event["name"]]
    # A timestamp counts tens of nanoseconds.
    assert event["dur"] * 1000 == pytest.approx(kernel["multiply_add"]["model"]["time_ns"], abs=10)
