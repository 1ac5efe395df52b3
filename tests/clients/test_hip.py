"""HIP programs give the right results on every generation."""

import json
import re
import signal

import pytest

from case_programs import hip_cases
from harness import CONDA, ROCM7, TARGETS, capture, program, sample
from topology import export, kmd

CDNA = ["mi300x", "mi210"]
RDNA = [profile for profile in TARGETS if profile not in CDNA]

# For each way to compile: the profiles that it applies to, and those that the quick run takes.
MATRIX: dict[str, tuple[list[str], list[str]]] = {
    "O3": (CDNA + RDNA, CDNA + RDNA),
    "O0": (CDNA + RDNA, ["mi300x", "rx9070xt"]),
    "preload": (CDNA, ["mi300x"]),
    "cumode": (RDNA, []),
    "wave64": (RDNA, ["rx7900xtx"]),
    "wave64-O0": (RDNA, []),
}


def builds(*variants):
    return [pytest.param(profile, variant, marks=[] if profile in quick else [pytest.mark.full])
            for variant, (profiles, quick) in MATRIX.items() if variant in variants or not variants
            for profile in profiles]


def run(profile, *arguments, variant="O3", **options):
    return ROCM7.run(hip_cases(profile, variant), *arguments, profile=profile, **options)


@pytest.mark.parametrize("profile, variant", builds())
def test_cases(profile, variant):
    result = run(profile, variant=variant, timeout=600)
    assert result.stdout == run(profile, "--list", variant=variant).stdout
    assert result.stderr == ""
    wave_size = 64 if profile in CDNA or "wave64" in variant else 32
    assert int(run(profile, "print_wave_size", variant=variant).stdout) == wave_size


@pytest.mark.full
@pytest.mark.parametrize("card", ["mi50", "mi100", "rx5700xt", "rx7800xt", "rx7600", "780m", "890m"])
def test_cases_on_the_other_targets(card):
    assert run(card, timeout=600).stderr == ""


def test_cases_on_one_thread():
    run("mi300x", env={"KMD_THREADS": 1}, timeout=600)


def test_cases_without_sdma():
    run("rx7900xtx", env={"HSA_ENABLE_SDMA": 0}, timeout=600)


def run_on(machine, profile, tmp_path, *arguments, **options):
    """Runs the program that was built for a profile on another machine of the same target."""
    (tmp_path / "machine.json").write_text(json.dumps(machine))
    result = ROCM7.run(hip_cases(profile), *arguments, profile=tmp_path / "machine.json", timeout=600,
                     **options)
    assert result.stderr == ""


@pytest.mark.parametrize("profile, changes", [
    ("mi300x", {"extends": "mi300x-cpx"}),
    ("mi300x", {"extends": "mi300a"}),
    ("mi300x", {"compute_units": 301}),
    ("mi210", {"compute_units": 3}),
    ("rx7900xtx", {"compute_units": 70}),
    ("rx7900xtx", {"large_bar": False}),
], ids=lambda value: value if isinstance(value, str) else "{}={}".format(*next(iter(value.items()))))
def test_cases_on_unusual_cards(profile, changes, tmp_path):
    run_on({"version": 1, "extends": profile, **changes}, profile, tmp_path)


def test_cases_on_a_captured_machine(tmp_path):
    export("mi308x-cpx", tmp_path / "tree")
    captured = json.loads(kmd("capture", "--root", tmp_path / "tree"))
    run_on(captured, "mi300x", tmp_path, env={"HIP_VISIBLE_DEVICES": 3})
    run_on(captured, "mi300x", tmp_path, "peer_access")


def test_peer_copies_with_no_peer_access(tmp_path):
    run_on({"version": 1, "extends": "rx7900xtx", "large_bar": False}, "rx7900xtx", tmp_path,
           "peer_copies", env={"KMD_GPUS": 2})


@pytest.mark.parametrize("case", ["hiprtc_modules_replace_one_another", "partial_workgroups"])
def test_hiprtc(profile, case):
    run(profile, case)


def test_module_from_a_file(profile):
    run(profile, "module_from_a_file", sample(profile))


def test_the_older_hip_of_conda(profile):
    CONDA.run(program("libc/hip_module"), sample(profile), profile=profile)


@pytest.mark.parametrize("profile, variant", builds("O3", "O0"))
def test_printf(profile, variant):
    expected = [f"{i} {['even', 'odd'][i % 2]} {i / 4:.2f} {1 << i % 64:x}" for i in range(0, 140, 3)]
    printed = run(profile, "device_printf", variant=variant).stdout.splitlines()
    assert sorted(printed) == sorted(expected)


# The error that HIP returns, and what the runtimes print.
FAULTS: dict[str, tuple[str, list[str]]] = {
    "failed_assert": ("hipErrorLaunchFailure",
                      ["assertion `thread_index() < limit' failed", "HSA_STATUS_ERROR_EXCEPTION"]),
    "trap": ("hipErrorLaunchFailure", ["HSA_STATUS_ERROR_EXCEPTION"]),
    "store_to_unmapped_address": ("hipErrorIllegalAddress", []),
    "store_to_host_heap": ("hipErrorIllegalAddress", []),
    "illegal_instruction": ("hipErrorLaunchFailure", ["HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION"]),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_reaches_the_program(profile, case):
    error, messages = FAULTS[case]
    result = run(profile, case)
    assert result.stdout.split()[-1] == error
    for message in messages:
        assert message in result.stdout + result.stderr


def test_the_runtime_learns_the_address_of_a_fault(profile):
    # It prints the address only where it ends the process, as it did by default before ROCm 7.
    result = run(profile, "store_to_unmapped_address", env={"HIP_SKIP_ABORT_ON_GPU_ERROR": 0},
                 status=128 + signal.SIGABRT)
    assert re.search("Memory access fault by GPU .* address 0x12345000", result.stderr)


@pytest.mark.parametrize("case, kernel, instruction", [
    ("store_to_unmapped_address", "storing_kernel", "global_store"),
    ("illegal_instruction", "undecodable_kernel", "ffffffff"),
])
def test_a_fault_names_its_place(profile, case, kernel, instruction):
    errors = run(profile, case).stderr
    [line] = re.findall("^libkmd: .*", errors, re.M)
    assert re.search(rf"{kernel} ?\+ ?(0x)?[0-9a-f]", line) and instruction in line


def test_the_trace_names_kernels():
    trace = run("mi300x", "barriers", env={"KMD_TRACE": 1}).stderr
    assert len(re.findall(r"prefix_sums.*instructions", trace)) == 4


def test_properties_agree_with_the_capture(profile):
    real = capture(profile)["rocminfo"]
    gpu = json.loads(run(profile, "print_devices").stdout)
    assert f"amdgcn-amd-amdhsa--{gpu['target']}" == real["ISA Info"][0]
    assert gpu["multiprocessors"] == int(real["Compute Unit"]) // (1 if profile in CDNA else 2)
    assert gpu["memory"] == int(real["Pool Info"][0]["Size"].split("(")[0]) * 1024
    assert gpu["cooperative"] or profile in RDNA


@pytest.mark.parametrize("case", ["peer_copies", "peer_access", "many_threads_on_every_gpu"])
def test_two_gpus(profile, case):
    if profile == "strix-halo":
        pytest.skip("a machine has one APU")
    run(profile, case, env={"KMD_GPUS": 2})


@pytest.mark.parametrize("variables, visible", [
    ({"ROCR_VISIBLE_DEVICES": "2,0"}, [2, 0]),
    ({"HIP_VISIBLE_DEVICES": "3,1"}, [3, 1]),
    ({"ROCR_VISIBLE_DEVICES": "1,3", "HIP_VISIBLE_DEVICES": "1"}, [3]),
    ({"HIP_VISIBLE_DEVICES": "-1"}, []),
])
def test_visible_devices(variables, visible):
    def addresses(**env):
        lines = run("mi300x", "print_devices", env={"KMD_GPUS": 4, **env}).stdout.splitlines()
        return [json.loads(line)["pci"] for line in lines]

    everything = addresses()
    assert len(set(everything)) == 4
    assert addresses(**variables) == [everything[index] for index in visible]
    if visible:
        run("mi300x", "fills", env={"KMD_GPUS": 4, **variables})


def test_skipping_kernels_keeps_fills_and_copies(profile):
    assert run(profile, "print_fill_copy_and_kernel").stdout == "5 5 9\n"
    skipped = run(profile, "print_fill_copy_and_kernel", env={"KMD_KERNELS": "skip"})
    assert skipped.stdout == "5 5 1\n"
    [notice] = skipped.stderr.splitlines()
    assert "not computed" in notice
