"""The library beside other things that take over a process."""

import json

import pytest

from harness import HOST, LIBRARY, built, compile_c, missing, sample

VERIFIED = "loaded and verified"


def probe_under(*tool, **options):
    """Has the real runtime load a code object, which runs a kernel."""
    return HOST.run(built("bin/kmd"), "run", "--profile", "mi210", "--", *tool,
                    built("bin/hsa_probe"), sample("mi210"), preload=False, **options)


def system_library(name):
    path = HOST.run("gcc", f"-print-file-name={name}", preload=False).stdout.strip()
    return path if path != name else missing(name)


def test_a_preloaded_asan():
    # The runtime has leaks of its own.
    result = probe_under(env={"LD_PRELOAD": system_library("libasan.so"),
                              "ASAN_OPTIONS": "detect_leaks=0"})
    assert VERIFIED in result.stdout and result.stderr == ""


def test_a_program_linked_with_asan_keeps_its_checks(tmp_path):
    program = compile_c("""
        #include <fcntl.h>
        #include <stdlib.h>
        #include <sys/ioctl.h>
        int main(int count, char **words) {
            int *version = calloc(2, sizeof *version);
            ioctl(open("/dev/kfd", O_RDWR), _IOR('K', 1, int[2]), version);
            int major = version[2 * (count - 1)];
            free(version);
            return major != 1;
        }""", tmp_path / "checked", "-fsanitize=address")
    assert HOST.run(built("bin/kmd"), "run", program, preload=False).stderr == ""
    overflow = HOST.run(built("bin/kmd"), "run", program, "overflow", preload=False, status=1)
    assert "heap-buffer-overflow" in overflow.stderr


@pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
def test_jemalloc(order):
    preload = ":".join([system_library("libjemalloc.so.2"), str(LIBRARY)][::order])
    result = HOST.run(built("bin/hsa_probe"), sample("mi210"), profile="mi210",
                      env={"LD_PRELOAD": preload, "MALLOC_CONF": "stats_print:true"})
    assert VERIFIED in result.stdout and "jemalloc statistics" in result.stderr


def test_valgrind(tmp_path):
    HOST.require("valgrind")
    suppressions = tmp_path / "suppressions"
    suppressions.write_text("{\nROCr 5.2 leaves part of a CPU set undefined\nMemcheck:Param\n"
                            "sched_setaffinity(mask)\n...\nobj:*/libhsa-runtime64.so*\n}\n")
    result = probe_under("valgrind", "-q", "--error-exitcode=99", f"--suppressions={suppressions}",
                         timeout=600)
    assert VERIFIED in result.stdout


def test_gdb():
    HOST.require("gdb")
    result = probe_under("gdb", "-batch", "-nx", "-ex", "set breakpoint pending on",
                         "-ex", "tbreak hsa_executable_freeze", "-ex", "run", "-ex", "info threads",
                         "-ex", "continue", "--args")
    assert "Temporary breakpoint 1," in result.stdout
    assert VERIFIED in result.stdout and "exited normally" in result.stdout


def test_a_host_with_its_own_cjson(tmp_path):
    """Each function that the real cJSON exports is defined by the host as one that traps."""
    symbols = HOST.run("nm", "-Dj", "--defined-only", system_library("libcjson.so.1"), preload=False)
    names = [name for name in symbols.stdout.split() if name.startswith("cJSON_")]
    assert "cJSON_Delete" in names
    program = compile_c("".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names) + """
        #include <fcntl.h>
        int main(void) { return open("/dev/kfd", O_RDWR) < 0; }""", tmp_path / "host", "-rdynamic")
    assert HOST.run(program).stderr == ""

    for text in ('{"version": [1, {"a": ', json.dumps({"version": 1, "surprise": ["\ud800"]})):
        (tmp_path / "bad.json").write_text(text)
        assert "bad.json" in HOST.run(program, profile=tmp_path / "bad.json", status=1).stderr
