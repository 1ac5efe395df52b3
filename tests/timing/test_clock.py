"""KMD_CLOCK=model and KMD_KERNELS=sample. tools/accuracy holds the model to measured times.

The rates here are those of AMD's data sheets, and the latencies mt4g's measurements.
"""

import functools
import json

import pytest

from harness import ROCM7, TESTS, built
from rocm_programs import build
from timing_program import timing_cases

# The data sheet's rates are for a clock that has risen.
PROFILES = {"rx6800xt": TESTS / "timing/steady-rx6800xt.json", "ramping": "rx6800xt"}
each_card = pytest.mark.parametrize("card", ["mi210", "mi300x", "rx6800xt"])

RUN_CASES = ("events", "copies", "shader_counters", "imbalance", "results", "waiting", "own_writes", "repeats")
SAMPLED_CASES = ("events", "speeds", "waiting", "own_writes", "repeats")
SAMPLE_LINE = ("libkmd: KMD_KERNELS=sample: the program's kernels are only timed, so their results "
               "are not computed\n")

# Compute units, the peak clock in GHz, and the GB/s of memory and of PCIe.
SHEETS = {"mi210": (104, 1.7, 1638, 32), "mi300x": (304, 2.1, 5325, 64), "rx6800xt": (72, 2.575, 512, 32)}


def times_in(output):
    return {name: int(value) for name, value in map(str.split, output.splitlines())}


@functools.cache
def run(card, *cases, **settings):
    result = ROCM7.run(timing_cases(), *cases, profile=PROFILES.get(card, card),
                       env={"KMD_CLOCK": "model", **settings})
    assert result.stderr == (SAMPLE_LINE if settings.get("KMD_KERNELS") == "sample" else "")
    return times_in(result.stdout)


def ran(card):
    return run(card, *RUN_CASES)


def sampled(card):
    return run(card, *SAMPLED_CASES, KMD_KERNELS="sample")


@pytest.mark.parametrize("card, settings", [
    ("mi210", {"KMD_THREADS": 1}),
    ("mi210", {"KMD_THREADS": 5, "KMD_FUSE_AFTER": 1}),
    ("mi300x", {"KMD_VECTOR_WIDTH": "baseline"}),
    ("ramping", {"KMD_THREADS": 3, "KMD_VECTOR_WIDTH": "avx2"}),
], ids=str)
def test_times_are_the_same_however_the_host_runs_them(card, settings):
    assert run(card, *RUN_CASES, **settings) == ran(card)


def test_the_checks_change_no_time():
    cases = ("events", "shader_counters")
    assert run("mi300x", *cases, KMD_CHECK="memory,wait").items() <= ran("mi300x").items()


@each_card
def test_only_the_gpus_work_takes_time(card):
    times = ran(card)
    assert times["nothing"] == 0 < times["one"]
    assert times["two_with_a_pause"] == times["two_streams"] == 2 * times["one"]
    assert times["stream_awaited"] == times["dispatch"] == times["one"]


@each_card
def test_a_copy_takes_what_its_link_needs(card):
    times, link = ran(card), SHEETS[card][3]
    for direction in ("to_device", "to_host"):
        assert 0.7 * link < (32 << 20) / times[direction] < link
    assert times["on_device"] < times["to_device"] / 10


@pytest.mark.parametrize("card, l1, l2, memory", [("mi210", 124, 302, 741), ("mi300x", 116, 288, 900)])
def test_the_shaders_counter_shows_each_loads_latency(card, l1, l2, memory):
    # A step is the load, and a few instructions for its address.
    assert l1 <= ran(card)["warm_step"] < l1 + 40
    assert l2 <= ran(card)["cold_step"] < memory + 40


@each_card
def test_a_kernel_that_waits_for_the_clock_takes_that_long(card):
    times = ran(card)
    assert times["delay_1ms"] == pytest.approx(1e6, rel=0.02)
    assert times["sleep_10ms"] == pytest.approx(1e7, rel=0.02)
    assert 0.5e5 < times["unforeseen_delay"] < 2e5


@each_card
def test_one_long_workgroup_sets_the_time(card):
    assert ran(card)["among_others"] == pytest.approx(ran(card)["alone"], rel=0.02)


@each_card
@pytest.mark.parametrize("mode", [ran, sampled])
def test_a_repeated_launch_follows_its_data_and_its_arguments(card, mode):
    # Each is unpacked from a set, as all four launches must take one time.
    [scattered], [gathered], [wide], [narrow] = (
        {mode(card)[f"{name}{launch}"] for launch in range(4)} for name in ("scattered", "gathered", "wide", "narrow"))
    assert scattered > gathered and wide > narrow


@each_card
def test_memory_bounds_a_copy_kernel(card):
    bandwidth = SHEETS[card][2]
    assert 0.6 * bandwidth < (4 << 30) / sampled(card)["copy_2GiB"] < bandwidth


@each_card
def test_the_alus_bound_multiply_adds(card):
    units, ghz, _, _ = SHEETS[card]
    workgroups = 64 * (units // 2 if card == "rx6800xt" else units)
    # A compute unit does 64 in a cycle.
    least = workgroups * 256 * 1000 * 64 / (64 * units * ghz)
    assert 0.95 * least < sampled(card)["multiply_add"] < 1.4 * least


@pytest.mark.parametrize("card, teraflops", [("mi210", 181), ("mi300x", 1307)])
def test_the_matrix_rate_bounds_products(card, teraflops):
    flops = SHEETS[card][0] * 32 * 4 * 4096 * 4 * 2 * 16**3
    assert 0.7 * teraflops < flops / sampled(card)["matrices"] / 1000 < teraflops


@each_card
@pytest.mark.parametrize("slow, fast, least, most", [
    ("one_workgroup_more", "one_round", 1.8, 2),  # one unit gets two
    ("strided", "dense", 4, 40),  # a line for each lane
    ("lds_one_bank", "lds_spread", 16, 32),
    ("low_occupancy", "full_occupancy", 4, 32),  # one wave against 32, and all wait for memory
    ("atomics_together", "atomics_spread", 16, 1000),
])
def test_a_flaw_slows_a_kernel(card, slow, fast, least, most):
    assert least < sampled(card)[slow] / sampled(card)[fast] < most


@each_card
def test_a_sample_of_even_work_takes_the_time_of_the_whole(card):
    for name in ("one", "dispatch", "read_back"):
        assert sampled(card)[name] == ran(card)[name]


@each_card
def test_a_sample_reads_its_own_stores_and_leaves_none(card):
    assert (sampled(card)["result"], ran(card)["result"]) == (0, 5000)
    # A round has at least three instructions.
    assert sampled(card)["read_back"] > 5000 * 3 / SHEETS[card][1]


@each_card
def test_waiting_for_other_workgroups_neither_hangs_nor_counts(card):
    for times in (sampled(card), ran(card)):
        assert all(times[name] < 50_000 for name in ("chain", "barrier", "lock", "cooperative"))
        assert 20_000 / SHEETS[card][1] < times["late_barrier"] < 1e6


def test_rdna_2_starts_each_kernel_at_its_idle_clock():
    steady, ramping = sampled("rx6800xt"), sampled("ramping")
    assert ramping["one"] / steady["one"] == pytest.approx(0.95 * 2575 / 500, rel=0.01)
    assert ramping["copy_2GiB"] - steady["copy_2GiB"] == pytest.approx(3.5e6 * (1 - 500 / 2446), rel=0.01)
    # The wall clock and the link have rates of their own.
    assert ran("ramping")["delay_1ms"] == pytest.approx(1e6, rel=0.05)
    assert ran("ramping")["to_host"] == pytest.approx(ran("rx6800xt")["to_host"], rel=0.1)


def test_a_sampled_printf_does_not_wait_for_the_host():
    assert run("mi300x", "greeting", KMD_KERNELS="sample") == {}


def test_a_sampled_fault_is_said_and_survived():
    result = ROCM7.run(timing_cases(), "fault", profile="mi210", env={"KMD_KERNELS": "sample"})
    assert "faults or traps" in result.stderr.removeprefix(SAMPLE_LINE)


def test_a_real_fault_is_reported_once():
    result = ROCM7.run(timing_cases(), "fault", profile="mi210", env={"KMD_CLOCK": "model"}, status=None)
    assert result.returncode and result.stderr.count("memory fault reading") == 1


def test_the_profile_sets_the_rates(tmp_path):
    profile = tmp_path / "slow.json"
    profile.write_text(json.dumps({"version": 1, "extends": "mi210", "memory_bandwidth_gbs": 100,
                                   "launch_ns": 40_000, "launch_gap_ns": 2000}))
    times = run(profile, "speeds", KMD_KERNELS="sample")
    assert times["launch"] == pytest.approx(42_000, rel=0.01)
    assert times["copy_2GiB"] == pytest.approx((4 << 30) / 100, rel=0.01)


def test_opencl_profiling_follows_the_model():
    program = build("opencl-profiling", TESTS / "timing/opencl",
                    ["clang++", "-std=c++20", str(TESTS / "timing/opencl/main.cpp"), "-lOpenCL"])
    outputs = (ROCM7.run(program, TESTS / "timing/opencl/kernel.cl", profile="mi210",
                         env={"KMD_CLOCK": "model", "KMD_THREADS": threads}).stdout for threads in (1, 2))
    # The first line names the device.
    first, second = (times_in(output.partition("\n")[2]) for output in outputs)
    assert first == second
    # One wave issues an instruction every four cycles.
    assert 10_000 * 4 / 1.7 < first["kernel"] < 10_000 * 60 / 1.7
    assert 0 <= first["between"] < 20_000


@pytest.mark.parametrize("variable, expected", [("KMD_CLOCK", "host or model"),
                                                ("KMD_KERNELS", "run, skip or sample")])
def test_a_bad_setting_is_named(variable, expected):
    result = ROCM7.run(built("bin/hsa_probe"), env={variable: "fast"}, status=None)
    assert result.returncode and f'libkmd: {variable} is "fast": expected {expected}\n' in result.stderr
