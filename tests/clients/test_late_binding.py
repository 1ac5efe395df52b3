"""Programs whose calls pass over a preload: dlsym on a handle, RTLD_DEEPBIND and syscall()."""

import os

import pytest

from harness import CLIENTS, HOST, LIBRARY, ROCM7, built, compile_c
from rocm_programs import build

BY_HANDLE = CLIENTS / "python/kfd_by_handle.py"


@pytest.mark.parametrize("handle", ["libc.so.6", "libm.so.6"])
@pytest.mark.parametrize("stack", [HOST, ROCM7], ids=str)
def test_calls_taken_from_a_librarys_handle(stack, handle):
    result = stack.run("/usr/bin/python3", BY_HANDLE, handle)
    assert (result.stdout, result.stderr) == ("shared\n", "")


def test_under_kmd_run():
    result = HOST.run(built("bin/kmd"), "run", "/usr/bin/python3", BY_HANDLE, "libc.so.6", preload=False)
    assert result.stdout == "shared\n"


def test_libcs_handle_gives_every_wrapper():
    names = HOST.run("nm", "-Dj", "--defined-only", LIBRARY, preload=False).stdout.split()
    script = """if True:
        import ctypes, sys
        libc, ours = ctypes.CDLL("libc.so.6"), ctypes.CDLL(sys.argv[1])
        def address(function): return ctypes.cast(function, ctypes.c_void_p).value
        print(*(name for name in sys.argv[2:]
                if hasattr(libc, name) and address(libc[name]) != address(ours[name])))"""
    assert "mmap" in names
    assert HOST.run("/usr/bin/python3", "-c", script, LIBRARY, *names).stdout == "dlopen\n"


@pytest.mark.parametrize("binding", [os.RTLD_LAZY, os.RTLD_NOW], ids=["lazy", "now"])
def test_hip_loaded_with_deep_binding(binding, tmp_path):
    plugin = build("hip-plugin", CLIENTS / "hip_plugin", [
        "hipcc", "-shared", "-fPIC", "--offload-arch=gfx942", str(CLIENTS / "hip_plugin/squares.hip")])
    # Not from Python: its executable holds `environ`, and a deeply bound HIP crashes on libc's.
    host = compile_c("""
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **words) {
            int (*square)(int *, unsigned) = dlsym(dlopen(words[1], atoi(words[2])), "square_on_gpu");
            int values[100];
            for (int i = 0; i < 100; i++)
                values[i] = i;
            printf("%d", square(values, 100));
            for (int i = 0; i < 100; i++)
                printf(" %d", values[i]);
        }""", tmp_path / "host")
    result = ROCM7.run(host, plugin, binding | os.RTLD_DEEPBIND)
    assert result.stdout.split() == ["0", *(str(n * n) for n in range(100))]


def test_statx_called_by_its_number_as_libuv_does(tmp_path):
    program = compile_c("""
        #define _GNU_SOURCE
        #include <fcntl.h>
        #include <sys/stat.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(void) {
            struct statx status;
            return syscall(SYS_statx, AT_FDCWD, "/dev/kfd", 0, STATX_TYPE, &status) != 0 ||
                   !S_ISCHR(status.stx_mode);
        }""", tmp_path / "program")
    HOST.run(program)

    other = compile_c("""
        #include <sys/syscall.h>
        #include <unistd.h>
        int statx(int dirfd, const char *path, int flags, unsigned mask, void *status) {
            write(1, "called\\n", 7);
            return syscall(SYS_statx, dirfd, path, flags, mask, status);
        }""", tmp_path / "libother.so", "-shared", "-fPIC", "-Wl,--hash-style=sysv")
    assert "called" in HOST.run(program, env={"LD_PRELOAD": f"{LIBRARY}:{other}"}).stdout


def test_dlopen_still_searches_by_its_callers_runpath(tmp_path):
    (tmp_path / "plugins").mkdir()
    compile_c("int plugin;", tmp_path / "plugins/libplugin.so", "-shared")
    compile_c("int other;", tmp_path / "libother.so", "-shared")
    program = compile_c("""
        #include <dlfcn.h>
        int main(void) {
            return !dlopen("libplugin.so", RTLD_NOW) || !dlopen("$ORIGIN/libother.so", RTLD_NOW);
        }""", tmp_path / "host", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins")
    HOST.run(program)


def test_a_later_preload_that_looks_libc_up_late_gets_libcs_function(tmp_path):
    other = compile_c("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        int rmdir(const char *path) {
            return ((int (*)(const char *))dlsym(RTLD_NEXT, "rmdir"))(path);
        }""", tmp_path / "libother.so", "-shared", "-fPIC")
    (tmp_path / "empty").mkdir()
    preload = {"LD_PRELOAD": f"{LIBRARY}:{other}"}
    script = "import ctypes, os; ctypes.CDLL('libm.so.6'); os.rmdir('empty')"
    assert HOST.run("/usr/bin/python3", "-c", script, env=preload, cwd=tmp_path).stderr == ""
    assert not (tmp_path / "empty").exists()

    result = HOST.run("/usr/bin/python3", BY_HANDLE, "libc.so.6", env=preload)
    assert result.stdout == "shared\n"
    assert result.stderr.count("\n") == 1 and f"{other} also wraps rmdir" in result.stderr
