"""KMD_COVERAGE. The counts to expect are in the comments of the files in sources/."""

import functools
import math
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import HOST, ROCM7, TARGETS, TESTS, built, compile_kernels, program
from rocm_programs import NO_TRUE16, build

SOURCES = TESTS / "coverage/sources"
KERNELS, UNUSED, MODULE, OPENCL = (
    SOURCES / name for name in ("kernels.hpp", "unused.hip", "module.hip", "kernels.cl"))
ABORTED = 128 + signal.SIGABRT


@dataclass
class Source:
    lines: dict[int, int] = field(default_factory=dict)
    functions: dict[str, tuple[int, int]] = field(default_factory=dict)  # the line, and the count


def read(tracefile):
    sources = {}
    for record in tracefile.read_text().split("end_of_record\n")[:-1]:
        [path] = re.findall("^SF:(.*)", record, re.M)
        assert Path(path) not in sources
        counts = {name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.*)", record, re.M)}
        source = sources[Path(path)] = Source(
            {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)$", record, re.M)},
            {name: (int(line), counts[name]) for line, name in re.findall(r"^FN:(\d+),(.*)", record, re.M)})
        assert re.findall(r"^(?:FNF|FNH|LF|LH):(\d+)", record, re.M) == [str(total) for total in (
            len(counts), sum(map(bool, counts.values())), len(source.lines), sum(map(bool, source.lines.values())))]
    return sources


def line_of(path, text):
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return number


def expected(path, launches=1, declarations=True):
    return {number: int(match[1]) * launches for number, line in enumerate(path.read_text().splitlines(), 1)
            if (match := re.search(r"// runs: (\d+)", line)) and (declarations or " void " not in line)}


def assert_counts(source, wanted):
    assert {line: source.lines.get(line) for line in wanted} == wanted


def messages(result):
    return re.findall("^libkmd: (.*)", result.stderr, re.M)


def assert_genhtml_reads(tracefile):
    # lcov 2 also wants this, of each function and the lines up to the next.
    for source in read(tracefile).values():
        starts = sorted({line for line, _ in source.functions.values()})
        for start, end in zip(starts, [*starts[1:], math.inf]):
            assert any(count for line, count in source.functions.values() if line == start) == any(
                count for line, count in source.lines.items() if start <= line < end)
    HOST.require("genhtml")
    result = HOST.run("genhtml", tracefile, "-o", tracefile.parent / "html", preload=False)
    assert result.stderr == "" and "lines......:" in result.stdout


@functools.cache
def main_program():
    return build("coverage", SOURCES, ["hipcc", "-std=c++20", "-O2", "-g", "-Xarch_host", "-O0", "--offload-arch=gfx942",
                                       str(SOURCES / "main.hip"), str(UNUSED), "-lhiprtc"])


@functools.cache
def code_object(source, flags="-O2 -g", profile="mi300x"):
    target = TARGETS[profile]
    more = NO_TRUE16 if "-O0" in flags and target.startswith("gfx11") else []
    return build(f"coverage-{source.stem}-{profile}{flags.replace(' ', '')}", SOURCES,
                 ["clang++", "-xhip", "--cuda-device-only", "--no-gpu-bundle-output", f"--offload-arch={target}",
                  *flags.split(), *more, str(source)])


def opencl_program():
    return build("coverage-opencl", SOURCES, ["clang", str(SOURCES / "opencl.c"), "-lOpenCL"])


@pytest.fixture
def tracefile(tmp_path):
    return tmp_path / "device.info"


def run(tracefile, *words, env={}, **options):
    return ROCM7.run(main_program(), *words, env={"KMD_COVERAGE": tracefile, **env}, **options)


def test_a_program(tracefile):
    result = ROCM7.run(built("bin/kmd"), "run", "--coverage", tracefile.name, "--", main_program(), "launch",
                       preload=False, cwd=tracefile.parent)
    assert result.stderr == ""
    sources = read(tracefile)
    # Nothing of HIP's headers or of its own kernels, nor of the host's code.
    assert set(sources) == {KERNELS, UNUSED}
    assert_counts(sources[KERNELS], expected(KERNELS))
    assert_counts(sources[UNUSED], expected(UNUSED))
    assert line_of(KERNELS, "absent is -1") not in sources[KERNELS].lines
    assert sources[KERNELS].functions == {name: (line_of(KERNELS, f"void {plain}("), count) for name, plain, count in [
        ("_Z6calledPii", "called", 32),
        ("_Z12never_calledPi", "never_called", 0),
        ("_Z7inlinedPVii", "inlined", 74),
        ("_Z15inlined_in_vainPVi", "inlined_in_vain", 0),
        ("_Z12instantiatedILi1EEvPi", "instantiated", 128),
        ("_Z12instantiatedILi2EEvPi", "instantiated", 0),
        ("_Z8branchesPii", "branches", 128),
        ("_Z8exchangePii", "exchange", 0),
        ("_Z6faultsPViS0_", "faults", 0)]}
    assert_genhtml_reads(tracefile)


QUICK_BUILDS = [("mi300x", "-O0 -g"), ("rx7900xtx", "-O0 -gdwarf-4"), ("rx9070xt", "-O3 -gdwarf-4"),
                ("mi210", "-O2 -gline-tables-only")]
OTHER_BUILDS = [(profile, f"{level} {debugging}") for profile in TARGETS for level in ("-O0", "-O1", "-O3")
                for debugging in ("-g", "-gline-tables-only")]


@pytest.mark.parametrize("card, flags", [
    *QUICK_BUILDS,
    *(pytest.param(*build, marks=pytest.mark.full) for build in OTHER_BUILDS if build not in QUICK_BUILDS),
    pytest.param("rx6800xt", "-O0 -g -mwavefrontsize64", marks=pytest.mark.full),
    pytest.param("mi300x", "-O2 -g -gdwarf64", marks=pytest.mark.full)])
def test_each_kind_of_build(card, flags, tracefile):
    assert run(tracefile, "launch-from", code_object(KERNELS, flags, card), profile=card).stderr == ""
    source = read(tracefile)[KERNELS]
    assert_counts(source, expected(KERNELS, declarations="line-tables" not in flags))
    assert [source.functions[name][1] for name in ("_Z8branchesPii", "_Z6calledPii", "_Z12never_calledPi")] == [
        128, 32, 0]
    assert_genhtml_reads(tracefile)


def test_idle_lanes_do_not_count(stack, tracefile, tmp_path):
    source = SOURCES / "lanes.s"
    (tmp_path / "data").write_bytes(bytes(4))
    code = compile_kernels(source, TARGETS["mi210"], tmp_path / "lanes.hsaco", "-g")
    result = stack.run(program("hsa/run_kernel"), code, 48, tmp_path / "data", profile="mi210",
                       env={"KMD_COVERAGE": tracefile})
    if stack is HOST and result.stderr:
        assert "does not list its code objects" in result.stderr and read(tracefile) == {}
    else:
        assert_counts(read(tracefile)[source], expected(source))


@pytest.mark.parametrize("setting", ["KMD_THREADS=1", "KMD_THREADS=16", "KMD_SHUFFLE=1", "KMD_CHECK=all",
                                     "KMD_CLOCK=model", "HIP_ENABLE_DEFERRED_LOADING=0"])
def test_counts_do_not_depend_on_how_kernels_run(setting, tracefile):
    assert run(tracefile, *["launch"] * 3, env=dict([setting.split("=")])).stderr == ""
    assert_counts(read(tracefile)[KERNELS], expected(KERNELS, 3))


def test_counts_do_not_depend_on_preemption(tracefile):
    run(tracefile, "exchange", code_object(MODULE), env={"KMD_THREADS": 4})
    assert read(tracefile)[KERNELS].lines[line_of(KERNELS, "line: exchange")] == 8 * 256 * 20000


@pytest.mark.parametrize("mode", ["skip", "sample"])
def test_kernels_that_compute_nothing_have_not_run(mode, tracefile):
    run(tracefile, "launch", "module", code_object(MODULE), env={"KMD_KERNELS": mode})
    for path in KERNELS, MODULE:
        assert_counts(read(tracefile)[path], expected(path, 0))


def test_parallel_processes_add_up(tracefile):
    main_program()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: run(tracefile, "launch", "launch"), range(4)))
    assert_counts(read(tracefile)[KERNELS], expected(KERNELS, 8))


@pytest.mark.parametrize("words, launches", [
    ("fork launch launch", 4),
    ("launch launch fork-and-exit launch", 3),
    ("launch launch _exit", 2),
    ("launch launch-at-exit launch", 3),
])
def test_each_launch_is_counted_once(words, launches, tracefile):
    run(tracefile, *words.split())
    assert_counts(read(tracefile)[KERNELS], expected(KERNELS, launches))


def test_an_abort_keeps_the_lines_that_ran(tracefile):
    run(tracefile, "launch", "abort", status=ABORTED)
    assert_counts(read(tracefile)[KERNELS], expected(KERNELS))


def test_a_fault_keeps_every_count(tracefile):
    run(tracefile, "launch", "launch", "fault", status=None)
    lines = read(tracefile)[KERNELS].lines
    assert [lines[line_of(KERNELS, text)] for text in ("void branches", "before_fault", "after_fault")] == [256, 64, 0]


@pytest.mark.parametrize("way", ["module", "image"])
def test_modules_that_take_each_others_place(way, tracefile, tmp_path):
    # The two differ only in the name of their source.
    first, second = code_object(MODULE), tmp_path / "second"
    second.write_bytes(first.read_bytes().replace(b"module.hip", b"second.hip"))
    assert run(tracefile, *[way, first, way, second] * 2, way, first).stderr == ""
    assert_counts(read(tracefile)[MODULE], expected(MODULE, 3))
    assert_counts(read(tracefile)[SOURCES / "second.hip"], expected(MODULE, 2))


def test_a_module_that_is_never_launched(tracefile):
    run(tracefile, "load", code_object(MODULE))
    assert_counts(read(tracefile)[MODULE], expected(MODULE, 0))


def test_hiprtc(tracefile):
    result = run(tracefile, "compile", MODULE, MODULE.name, "compile", MODULE, MODULE, "compile", MODULE, "gone.hip",
                 cwd=SOURCES)
    [message] = messages(result)
    assert "gone.hip is left out" in message and "#line" in message
    assert set(read(tracefile)) == {KERNELS, UNUSED, MODULE}
    assert_counts(read(tracefile)[MODULE], expected(MODULE, 2))
    assert_genhtml_reads(tracefile)


@pytest.mark.parametrize("flags", ["-O3", "-O0"])
def test_opencl(flags, tracefile):
    result = ROCM7.run(opencl_program(), f'#line 1 "{OPENCL.name}"\n{OPENCL.read_text()}', flags,
                       env={"KMD_COVERAGE": tracefile, "AMD_OCL_BUILD_OPTIONS_APPEND": "-g"}, cwd=SOURCES)
    assert result.stderr == ""
    [(path, source)] = read(tracefile).items()
    assert path == OPENCL
    assert_counts(source, expected(OPENCL))
    assert source.lines[line_of(OPENCL, "end of first")] > 0
    assert source.functions == {"first": (line_of(OPENCL, "void first"), 48),
                                "second": (line_of(OPENCL, "void second"), 0)}
    assert_genhtml_reads(tracefile)


def test_two_checkouts_that_share_a_compile_cache(tmp_path):
    for checkout in tmp_path / "one", tmp_path / "other":
        checkout.mkdir()
        source, tracefile = checkout / OPENCL.name, checkout / "device.info"
        source.write_text(OPENCL.read_text())
        ROCM7.run(opencl_program(), f'#line 1 "{source.name}"\n{source.read_text()}', "-O3", cwd=checkout, env={
            "KMD_COVERAGE": tracefile, "AMD_OCL_BUILD_OPTIONS_APPEND": "-g", "AMD_COMGR_CACHE_DIR": tmp_path / "cache"})
        assert set(read(tracefile)) == {source}


def test_code_without_lines_is_announced(tracefile):
    result = ROCM7.run(opencl_program(), OPENCL.read_text(), "", env={"KMD_COVERAGE": tracefile})
    [message] = messages(result)
    assert "compile it with -g" in message
    assert read(tracefile) == {}
    assert ROCM7.run("rocminfo", env={"KMD_COVERAGE": tracefile}).stderr == ""


def test_damaged_debug_information_costs_only_its_own_lines(tracefile, tmp_path):
    image = code_object(MODULE).read_bytes()
    (tmp_path / "damaged").write_bytes(image.replace(b".debug_abbrev", b".debug_absent"))
    [message] = messages(run(tracefile, "module", tmp_path / "damaged", "launch"))
    assert "damaged" in message
    assert set(read(tracefile)) == {KERNELS, UNUSED}


def test_a_path_cannot_forge_a_record(tracefile, tmp_path):
    (tmp_path / "odd").write_bytes(code_object(MODULE).read_bytes().replace(b"module.hip", b"m\nDA:1,99\n"))
    run(tracefile, "module", tmp_path / "odd")
    assert_counts(read(tracefile)[SOURCES / "m?DA:1,99?"], expected(MODULE))


@pytest.mark.parametrize("text, named", [
    ("TN:\nSF:host.c\nDA:1,1\nend_of_record\n", "something other"),
    ("TN:libkmd\nSF:a.hip\nBRDA:1,0,0,1\nend_of_record\n", "device.info:3"),
    ("TN:libkmd\nDA:1,1\n", "device.info:2"),
    ("TN:libkmd\nSF:a.hip\nDA:1\n", "device.info:3"),
])
def test_a_file_of_something_else_is_refused_and_kept(text, named, tracefile):
    tracefile.write_text(text)
    [message] = messages(run(tracefile, "launch", status=1))
    assert message.startswith("KMD_COVERAGE: ") and named in message
    assert tracefile.read_text() == text
