"""What becomes of findings, faults and stuck kernels: the text, the status, the filters and SARIF."""

import functools
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from checks.findings import STATUS_WITH_FINDINGS, findings_in
from harness import ROCM7, STACKS, TARGETS, TESTS, built, compile_kernels, program
from rocm_programs import build

SOURCE = TESTS / "checks/reports/main.hip"
LINES = {name: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
         for name in re.findall(r"// line: (\w+)", line)}
FILL = r"fill\(unsigned int\*, unsigned int\)"
each_family = pytest.mark.parametrize("profile", ["mi300x", "rx7900xtx"])


@functools.cache
def reports_program(has_lines=True):
    flags = ["-g", "--offload-arch=gfx942,gfx1100"] if has_lines else ["--offload-arch=gfx942"]
    return build(f"reports-{has_lines}", SOURCE.parent,
                 ["hipcc", "-std=c++20", "-O1", *flags, str(SOURCE), "-lhsa-runtime64"])


def run(options, cases, status=STATUS_WITH_FINDINGS, has_lines=True, cwd=SOURCE.parent, **more):
    return ROCM7.run(built("bin/kmd"), "run", *options, "--", reports_program(has_lines), *cases.split(),
                     preload=False, status=status, cwd=cwd, **more)


def checks_in(result):
    return [finding.check for finding in findings_in(result.stderr)]


def at(name):
    return rf"at \S*main\.hip:{LINES[name]}:\d+"


@each_family
def test_a_finding_names_its_line_its_callers_and_its_thread(profile):
    # Thread 1000 is the 232nd of the fourth workgroup.
    assert re.fullmatch(
        r"libkmd: write of 4 bytes, 0 bytes after a 4000-byte allocation \[memory\]\n"
        rf"  in put\(.*\) {at('put')}, workgroup \(3,0,0\), thread \(232,0,0\)\n"
        rf"  inlined into {FILL} {at('fill')}\n"
        r"libkmd: 3 findings at 1 place\n"
        rf" +3  memory +put\(.*\) {at('put')}\n",
        run(["--check"], "overflow overflow overflow", profile=profile).stderr)


def test_with_no_lines_a_finding_names_its_instruction():
    errors = run(["--check"], "overflow", has_lines=False).stderr
    assert re.search(rf"^  in {FILL}\+0x[0-9a-f]+: global_store_dword .*thread \(232,0,0\)$", errors, re.M)


def test_a_race_names_both_sides():
    assert re.search(rf"  in count_up.* {at('count_up')}, workgroup .*\n  the other \w+\n"
                     rf"    in count_up.* {at('count_up')}, workgroup \(\d+,0,0\), wave 0\n",
                     run(["--check=race"], "lost_updates").stderr)


@pytest.mark.parametrize("options, cases, status", [
    (["--check"], "correct", 0),
    (["--check=race,init"], "overflow", 0),
    (["--check"], "overflow exit_with_3", 3),
    (["--check"], "overflow exit_at_once", STATUS_WITH_FINDINGS),
    (["--check"], "overflow clean_child", STATUS_WITH_FINDINGS),
    (["--check", "--check-status", "9"], "overflow", 9),
    (["--check", "--check-status", "0"], "overflow", 0),
    (["--check"], "null_pointer", STATUS_WITH_FINDINGS),
    ([], "null_pointer", 0),
])
def test_the_status(options, cases, status):
    run(options, cases, status=status)


@pytest.mark.parametrize("rule, left", [
    ("memory:fill(", ["race"]),
    ("all:^put(", ["race"]),
    (f"memory:main.hip:{LINES['fill']}$", ["race"]),
    ("race:count_*(unsigned", ["memory"]),
    ("race:fill", ["memory", "race"]),
    ("memory:^ill", ["memory", "race"]),
    ("*:main.hip", []),
])
def test_suppressions(rule, left, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "rules").write_text(f"# A comment.\n\n{rule}\n")
    result = run(["--check", "--suppressions", "rules", "--suppressions", "empty"], "overflow lost_updates",
                 status=STATUS_WITH_FINDINGS if left else 0, cwd=tmp_path)
    assert checks_in(result) == left


@pytest.mark.parametrize("patterns, left", [("^fill(", ["memory"]), ("_Z8count_up", ["race"]),
                                            ("other,fill,count", ["memory", "race"])])
def test_the_kernel_filter(patterns, left):
    assert checks_in(run(["--check", "--check-kernels", patterns], "overflow lost_updates")) == left


def results_in(path):
    [run] = json.loads(path.read_text())["runs"]
    assert {result["ruleId"] for result in run["results"]} <= {
        rule["id"] for rule in run["tool"]["driver"]["rules"]}
    return {result["ruleId"]: result for result in run["results"]}, len(run["results"])


def test_many_processes_add_to_one_report(tmp_path):
    report = tmp_path / "findings.sarif"
    reports_program()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda cases: run(["--check", "--report", report], cases, env={"GITHUB_WORKSPACE": TESTS}),
                      ["overflow overflow", "lost_updates overflow"] * 3))
    results, count = results_in(report)
    assert (count, results["memory"]["occurrenceCount"]) == (2, 9)
    [location] = results["memory"]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "checks/reports/main.hip"
    assert location["physicalLocation"]["region"]["startLine"] == LINES["put"]
    [other] = results["race"]["relatedLocations"]
    assert other["physicalLocation"]["region"]["startLine"] == LINES["count_up"]


@pytest.mark.parametrize("options, cases, status, rules", [
    (["--check"], "correct", 0, []),
    (["--check"], "overflow killed", 128 + 9, ["memory"]),
    ([], "trap", 0, ["fault"]),
    (["--watchdog", "0.1"], "deadlock", STATUS_WITH_FINDINGS, ["watchdog"]),
])
def test_the_report_is_whole_however_the_process_ends(options, cases, status, rules, tmp_path):
    run([*options, "--report", "out.sarif"], cases, status=status, cwd=tmp_path)
    assert list(results_in(tmp_path / "out.sarif")[0]) == rules


@each_family
def test_faults_and_traps_name_their_line_with_checking_off(profile):
    assert re.search(rf"stopped: memory fault writing 0 .*\n  in put.* {at('put')}, "
                     rf"workgroup \(0,0,0\), thread \(0,0,0\)\n  inlined into {FILL} {at('fill')}\n",
                     run([], "null_pointer", status=0, profile=profile).stderr)
    assert re.search(rf"stopped: trap 2 .*\n  in give_up\(unsigned int\) {at('trap')}, .*thread \(70,0,0\)\n",
                     run([], "trap", status=0, profile=profile).stderr)


def test_a_fault_names_an_allocation_that_was_too_large_to_hold_back():
    assert f"the address is 20 bytes inside a freed {400 << 20}-byte allocation" in run(["--check"], "long_freed").stderr


@pytest.mark.parametrize("profile, waiting", [("mi300x", 6), ("rx7900xtx", 14)])
def test_the_watchdog_says_where_the_waves_are(profile, waiting):
    errors = run(["--watchdog", "0.3"], "correct deadlock", profile=profile).stderr
    assert "has run past the watchdog's 0.300 s" in errors
    assert re.search(rf" running\n    in never_released.* {at('spin')}, workgroup \([01],0,0\), wave 0\n", errors)
    assert re.search(rf"  {waiting} waves are waiting at a barrier\n(    .*\n)*?    .* {at('barrier')}", errors)


def test_the_trace_names_a_kernel_before_it_ends():
    errors = run(["--trace", "--watchdog", "0.1"], "deadlock").stderr
    assert re.search(r"start _Z14never_released\w+\n(.*\n)*.*dispatch _Z14never_released", errors)


@each_family
def test_shuffling_shows_bugs_and_repeats(profile):
    def output(*options):
        return run(options, "lost_updates missing_barrier fresh_memory", status=0, profile=profile).stdout.splitlines()

    first, again, other = output("--shuffle", "1"), output("--shuffle", "1"), output("--shuffle", "2")
    assert first == again
    total, reversed_tile, device, managed = (line.split() for line in first)
    assert int(total[0]) < 100 and reversed_tile != [str(255 - i) for i in range(256)]
    assert "0" not in device + managed
    assert all(a != b for a, b in zip(first[1:], other[1:]))


def test_the_checks_do_not_show_in_the_allocator():
    assert "libkmd" not in run(["--check", "--fault", "vram:300M"], "runtime_allocator allocator", status=0).stderr


@pytest.mark.parametrize("stack", STACKS, ids=str)
@pytest.mark.parametrize("work_items, status", [(9, 0), (10, STATUS_WITH_FINDINGS)])
def test_every_runtime_gives_the_exact_size(stack, work_items, status, tmp_path):
    (tmp_path / "kernel.cl").write_text(
        'kernel void store(global int *out) __asm__("kernel");\n'
        "kernel void store(global int *out) { out[__builtin_amdgcn_workitem_id_x()] = 1; }\n")
    (tmp_path / "data").write_bytes(bytes(36))
    code = compile_kernels(tmp_path / "kernel.cl", TARGETS["mi210"], tmp_path / "kernel.hsaco")
    result = stack.run(built("bin/kmd"), "run", "--profile", "mi210", "--check", "--", program("hsa/run_kernel"),
                       code, work_items, tmp_path / "data", preload=False, status=status)
    assert ("0 bytes after a 36-byte host allocation" in result.stderr) == bool(status)


@pytest.mark.parametrize("stack", STACKS[1:], ids=str)
def test_memory_is_shared_between_checked_processes(stack, tmp_path):
    result = stack.run("bash", "-c", 'mkfifo back && "$0" exporter exporter <back | "$0" importer exporter >back',
                       program("hsa/ipc"), profile="mi300x", cwd=tmp_path, env={"KMD_CHECK": "all"})
    assert "libkmd" not in result.stderr


def test_a_plain_run_loads_nothing_for_checking():
    assert "kmd-hsa-tool" not in run([], "correct", status=0, env={"LD_DEBUG": "files"}).stderr
    assert "kmd-hsa-tool" in run(["--check"], "correct", status=0, env={"LD_DEBUG": "files"}).stderr


@pytest.mark.parametrize("setting, cause", [
    ({"KMD_CHECK": "races"}, 'KMD_CHECK is "races"'),
    ({"KMD_CHECK": "all", "KMD_SUPPRESSIONS": "/missing"}, "KMD_SUPPRESSIONS: cannot read /missing"),
    ({"KMD_REPORT": "/missing/report"}, "KMD_REPORT: cannot write /missing/report"),
])
def test_the_library_refuses_a_bad_setting(setting, cause):
    assert cause in ROCM7.run(reports_program(), "correct", env=setting, status=1).stderr
