"""The emulated files as ordinary tools see them. tests/preload covers each libc function."""

import os
import shutil
import sys
import tempfile

import pytest

from harness import HOST, ROCM7, built

TOPOLOGY = "/sys/devices/virtual/kfd/kfd/topology"
on_both_libcs = pytest.mark.parametrize("stack", [HOST, ROCM7], ids=str)


def shell(stack, script, **options):
    result = stack.run("bash", "-ec", script, **options)
    assert result.stderr == ""
    return result.stdout.splitlines()


@on_both_libcs
@pytest.mark.parametrize("name", ["routes", "listings", "refusals", "devices", "quiet", "early"])
def test_libc_routes_as_an_unprivileged_user(stack, name):
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
    program = built(f"tests/bin/preload_{name}_test")
    libraries = HOST.run("ldd", program, preload=False).stdout.split()
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        for file in (program, built("lib/libkmd.so"), built("tests/bin/libearly_library.so"),
                     libraries[libraries.index("libcmocka.so.0") + 2]):
            os.chmod(shutil.copy(str(file), directory), 0o755)
        stack.run(*nobody, "env", "LD_PRELOAD=libkmd.so", f"{directory}/{program.name}", cwd="/",
                  preload=False, env={"LD_LIBRARY_PATH": directory, "KMD_GPUS": 2})


@on_both_libcs
def test_ls(stack):
    lines = shell(stack, "ls -l /dev/kfd /dev/dri/renderD128; ls -lR /sys/class/kfd/kfd/ >/dev/null")
    assert [line.split()[0] for line in lines] == ["crw-rw-rw-"] * 2
    assert lines[0].split()[2:6] == ["root", "root", "226,", "128"]
    host = set(shell(stack, "ls /dev", preload=False))
    assert sorted(shell(stack, "ls /dev")) == sorted(host | {"kfd", "dri"})


@on_both_libcs
def test_find(stack):
    assert {"/dev/kfd", "/dev/dri/renderD128", "/dev/null"} <= set(
        shell(stack, "find /dev -maxdepth 2 -type c"))
    from_above = shell(stack, "find /sys/devices/virtual -path '*/kfd/topology*'")
    assert f"{TOPOLOGY}/nodes/0/properties" in from_above
    assert sorted(from_above) == sorted(shell(stack, f"find {TOPOLOGY}"))
    assert len(shell(stack, f"find /sys/devices -xdev -path '{TOPOLOGY}/generation_id'")) == 1
    assert shell(stack, "find /sys/module/amdgpu -writable -o -xtype l -o ! -user root") == []


@on_both_libcs
def test_a_shell_and_its_children_share_the_working_directory(stack):
    lines = shell(stack, "cd -P /sys/class/kfd/kfd/topology; env pwd -P; stat -fc %T .;"
                         "cat ../../../../../module/amdgpu/initstate; cd /dev; stat -c %F kfd")
    assert lines == [TOPOLOGY, "sysfs", "live", "character special file"]


@on_both_libcs
def test_copies_agree_by_both_paths(stack, tmp_path):
    shell(stack, f"cp -r /sys/class/kfd/kfd/topology '{tmp_path}'; diff -r {TOPOLOGY} '{tmp_path}/topology';"
                 f"cp /sys/class/drm/card0/device/mem_info_vram_used '{tmp_path}'")
    assert (tmp_path / "mem_info_vram_used").read_text().strip().isdigit()


def test_python():
    HOST.run(sys.executable, "-c", f"""if True:
        import glob, os, pathlib, subprocess
        assert pathlib.Path("/dev/kfd").is_char_device()
        assert str(pathlib.Path("/sys/class/kfd/kfd/topology").resolve(strict=True)) == "{TOPOLOGY}"
        assert glob.glob("/dev/dri/renderD*") == ["/dev/dri/renderD128"]
        by_path = [(top, sorted(files)) for top, _, files in os.walk("{TOPOLOGY}")]
        assert by_path == [(top, sorted(files)) for top, _, files, _ in os.fwalk("{TOPOLOGY}")]
        assert len(by_path) > 600
        assert open("/proc/modules").readline().startswith("amdgpu ")
        kfd = os.open("/dev/kfd", os.O_RDWR)
        assert subprocess.check_output(["cat", "initstate"], cwd="/sys/module/amdgpu") == b"live\\n"
        assert os.path.samestat(os.fstat(kfd), os.stat("/dev/kfd"))
    """)


def test_a_bad_profile_gives_one_line_and_no_device(tmp_path):
    path = tmp_path / "bad.json"
    path.write_text("{")
    result = HOST.run(sys.executable, "-c", """if True:
        import errno, os
        for node in ["/dev/kfd", "/dev/dri/renderD128", "/dev/kfd"]:
            try:
                os.open(node, os.O_RDWR)
            except OSError as error:
                print(errno.errorcode[error.errno])
        print(os.path.exists("/sys/class/kfd/kfd"), "null" in os.listdir("/dev"))
    """, profile=path)
    assert result.stdout.split() == ["ENODEV"] * 3 + ["False", "True"]
    assert result.stderr.count("\n") == 1 and str(path) in result.stderr
    assert shell(HOST, "cat /dev/null /proc/self/stat /sys/devices/system/cpu/online", profile=path)


def test_dev_dxg_is_hidden(tmp_path):
    HOST.require("bwrap")
    as_under_wsl = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev", "--dev-bind", "/dev/zero", "/dev/dxg"]
    script = "head -c0 /dev/dxg 2>&1; test -e /dev/dxg; echo $?; ls /dev | grep dxg; cd /dev; ls -d dxg dx*"

    def observe(*launcher):
        return HOST.run(*as_under_wsl, *launcher, "sh", "-c", script, preload=False, status=None).stdout

    assert observe().split() == ["0", "dxg", "dxg", "dxg"]
    assert observe(built("bin/kmd"), "run").endswith("No such file or directory\n1\n")
    started = HOST.run(*as_under_wsl, *ROCM7.command("rocminfo"), preload=False)
    assert "gfx942" in started.stdout


def test_the_hosts_own_gpus_are_hidden(tmp_path):
    HOST.require("bwrap")
    HOST.run(built("bin/kmd"), "export", "--profile", "rx6800xt", "--gpus", "3", tmp_path / "host",
             preload=False)
    on_that_host = ["bwrap", "--dev-bind", "/", "/", "--bind", tmp_path / "host/sys", "/sys",
                    "--bind", tmp_path / "host/dev", "/dev"]
    script = "cat /sys/bus/pci/devices/*/device /sys/class/drm/card?/device/device; ls /dev/dri/r*"

    def observe(*launcher):
        return HOST.run(*on_that_host, *launcher, "sh", "-c", script, preload=False).stdout.split()

    assert observe().count("0x73bf") == 6
    assert observe(built("bin/kmd"), "run") == ["0x74a1", "0x74a1", "/dev/dri/renderD128"]


def test_a_container_needs_no_sysfs():
    HOST.require("bwrap")
    result = HOST.run("bwrap", "--dev-bind", "/", "/", "--tmpfs", "/sys", built("bin/kmd"), "run",
                      "sh", "-c", "cat /sys/dev/char/226:128/device/vendor; ls /sys/class",
                      preload=False)
    assert result.stdout.split() == ["0x1002", "drm", "hwmon", "kfd"]


RANDOM_PATHS = """if True:
    import os, random, stat
    random.seed(1)
    def attempt(function, *arguments):
        try:
            return function(*arguments)
        except OSError as error:
            return error.strerror
    for _ in range(3000):
        path = "/sys"
        for _ in range(random.randrange(1, 9)):
            names = sorted(os.listdir(path)) if os.path.isdir(path) else []
            longer = path + "/" + random.choice(names * 8 + ["..", "..", ".", "", "missing"])
            path = longer if os.path.realpath(longer).startswith("/sys") else path
        head, tail = os.path.split(path)
        directory = attempt(os.open, head, os.O_DIRECTORY)
        print(path, attempt(os.readlink, path), attempt(lambda: stat.S_IFMT(os.lstat(path).st_mode)),
              attempt(lambda: os.close(os.open(path, os.O_NOFOLLOW))))
        if isinstance(directory, int):
            print(attempt(lambda: stat.S_IFMT(os.stat(tail, dir_fd=directory).st_mode)),
                  os.readlink(f"/proc/self/fd/{directory}"))
            os.close(directory)
"""


def test_random_paths_resolve_as_the_kernel_resolves_them(tmp_path):
    HOST.require("bwrap")
    HOST.run(built("bin/kmd"), "export", tmp_path / "tree", preload=False)
    # Other processes on the same machine would be listed in it.
    enter = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
    walk = [sys.executable, "-c", RANDOM_PATHS]
    kernel = HOST.run(*enter, "--bind", tmp_path / "tree/sys", "/sys", *walk, preload=False)
    ours = HOST.run(*enter, "--tmpfs", "/sys", built("bin/kmd"), "run", *walk, preload=False)
    assert "Not a directory" in kernel.stdout and "/topology/" in kernel.stdout
    assert ours.stdout.splitlines() == kernel.stdout.splitlines()
