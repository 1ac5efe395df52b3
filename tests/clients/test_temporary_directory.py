"""Whatever state the temporary directory is in, the GPU works and nobody else can change sysfs."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from case_programs import opencl_cases
from driver_programs import our_lines
from harness import CLIENTS, HOST, ROCM7, built, sample
from saxpy import check_result, running_saxpy, saxpy_program

ENTER_SYSFS = "cd /sys/module/amdgpu && cat initstate ../amdgpu/initstate && env pwd -P"
ENTERED = "live\nlive\n/sys/module/amdgpu\n"


@pytest.fixture
def empty_dir():
    """As Kubernetes makes one: anybody may rename or remove anybody's files."""
    with tempfile.TemporaryDirectory() as parent:
        os.chmod(parent, 0o755)
        directory = Path(parent, "shared")
        directory.mkdir()
        directory.chmod(0o777)
        yield directory


def compute(*launcher, **env):
    result = HOST.run(*launcher, *ROCM7.command(saxpy_program(), env=env), preload=False)
    assert "libkmd" not in result.stderr
    check_result(result.stdout)


def read_only_root(*writable):
    """A pod in which /tmp and /dev/shm are read-only too, unless they are named."""
    HOST.require("bwrap")
    mounts = [word for directory in writable for word in ("--tmpfs", directory)]
    return ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", "/proc", "/proc", *mounts,
            "--remount-ro", "/dev", "--unsetenv", "TMPDIR"]


def as_other_user(script, directory, **options):
    if os.geteuid() != 0:
        pytest.skip("only root can act as a second user")
    return subprocess.Popen(["sh", "-c", script], cwd=directory, user=65534, group=65534, extra_groups=[],
                            **options)


def test_an_empty_dir_without_the_sticky_bit(empty_dir):
    compute(TMPDIR=empty_dir)
    assert HOST.run("sh", "-c", ENTER_SYSFS, env={"TMPDIR": empty_dir}).stdout == ENTERED
    assert list(empty_dir.iterdir()) == []


@pytest.mark.parametrize("env, refused", [
    ({}, "/tmp"), ({"TMPDIR": "/absent"}, "/absent"), ({"TMP": "/usr"}, "/usr"),
])
def test_hip_is_given_a_directory_to_compile_in(env, refused):
    result = HOST.run(*read_only_root("/dev/shm"), *ROCM7.command(saxpy_program(), env=env), preload=False)
    check_result(result.stdout)
    assert our_lines(result) == [f"ROCm's compiler cannot write to {refused}: setting TMPDIR to /dev/shm"]


def test_opencl_is_given_a_directory_to_compile_in():
    result = ROCM7.run(opencl_cases(), CLIENTS / "opencl/kernels.cl", env={"TMPDIR": "/usr"})
    assert "hello from 70" in result.stdout


def test_a_read_only_temporary_directory(empty_dir):
    compute(*read_only_root(empty_dir), TMP=empty_dir)
    enter = HOST.command("sh", "-c", ENTER_SYSFS, env={"TMPDIR": empty_dir})
    assert HOST.run(*read_only_root("/dev/shm"), *enter, preload=False).stdout == ENTERED


def test_a_pod_with_nothing_to_write_to():
    def run(*command, **options):
        return HOST.run(*read_only_root(), *ROCM7.command(*command), preload=False, **options)

    run("sh", "-c", "! touch /tmp/file && ! touch /dev/shm/file")
    loader = run(built("bin/hsa_probe"), sample("mi300x"))
    assert "loaded and verified" in loader.stdout and our_lines(loader) == []
    assert "set TMPDIR to a writable directory" in run(saxpy_program(), status=None).stderr
    assert "PROBLEM temporary" in run(built("bin/kmd"), "doctor", status=1).stdout
    refused = run("sh", "-c", ENTER_SYSFS, status=2)
    assert "libkmd: cannot make /sys/module/amdgpu the working directory" in refused.stderr


def test_a_cleaner_before_and_during_a_run(empty_dir):
    compute(TMPDIR=empty_dir)
    shutil.rmtree(empty_dir)
    assert "gfx942" in ROCM7.run("rocminfo", env={"TMPDIR": empty_dir}).stdout

    empty_dir.mkdir()
    with running_saxpy(ROCM7.command(saxpy_program(), env={"TMPDIR": empty_dir})) as saxpy:
        shutil.rmtree(empty_dir)
        saxpy.compute_again()


def test_a_cleaner_does_not_take_the_working_directory(empty_dir):
    script = 'cd /sys/module/amdgpu && rm -r "$TMPDIR" && cat initstate && ' + ENTER_SYSFS
    assert HOST.run("sh", "-c", script, env={"TMPDIR": empty_dir}).stdout == "live\n" + ENTERED


def test_names_that_another_user_has_taken(empty_dir):
    forged = "libkmd-0/tree/sys/class/drm/renderD128/device"
    assert as_other_user(f"""mkdir -p {forged} amdgpu && echo 0x10de >{forged}/vendor &&
                             echo forged >initstate && mkfifo amdgpu/initstate""", empty_dir).wait() == 0
    with running_saxpy(ROCM7.command(saxpy_program(), env={"TMPDIR": empty_dir})) as saxpy:
        assert as_other_user("for name in *; do mv $name $name.old; ln -s $name.old $name; done",
                             empty_dir).wait() == 0
        saxpy.compute_again()

    # On the host, ".." leads from an emulated working directory to the other user's files.
    script = ENTER_SYSFS + " && cd holders && cat ../initstate && ! readlink ../amdgpu"
    assert HOST.run("sh", "-c", script, env={"TMPDIR": empty_dir}, timeout=30).stdout == ENTERED + "live\n"


def test_another_user_who_swaps_every_new_directory(empty_dir):
    swap = """until [ -e stop ]; do for name in libkmd*; do
                  mv "$name" "taken$((n += 1))" && mkdir "$name" && echo forged >"$name/initstate"
              done; done"""
    with as_other_user(swap, empty_dir, stderr=subprocess.DEVNULL):
        try:
            HOST.run(sys.executable, "-c", """if True:
                import os
                for _ in range(2000):
                    os.chdir("/sys/module/amdgpu")
                    assert (os.getcwd(), open("initstate").read()) == ("/sys/module/amdgpu", "live\\n")
            """, env={"TMPDIR": empty_dir})
        finally:
            (empty_dir / "stop").touch()


def test_a_forged_working_directory_does_not_lead_to_the_hosts_files(empty_dir):
    # Any user could give the working directory such a name, and remove it.
    script = 'mkdir "$0" && cd "$0" && rmdir "$PWD" && ! cat passwd && ! cat null'
    for name in ("libkmd-d|etc|", "libkmd-d|dev|", "libkmd-d|dev|dri|..|"):
        HOST.run("sh", "-c", script, empty_dir / name)


def test_a_program_that_closes_every_descriptor():
    HOST.run(sys.executable, "-c", """if True:
        import os, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
        os.chdir("/sys/class/kfd/kfd/topology")
        for _ in range(2):
            os.closerange(3, 16)
            files = [os.path.join(top, name) for top, _, names in os.walk(".") for name in names]
            assert len(files) > 600 and all(open(file).read() for file in files)
            assert os.dup(0) == 3
    """)
