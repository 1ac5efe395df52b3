"""What tools/package makes, on the oldest glibc that it promises and on the newest."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import (CHECKOUT, CLIENTS, CONDA, HARNESS, HOST, IS_EMULATED, MACHINE, ROCM7, STACKS_DIRECTORY,
                     missing, sample)

IS_ARM64 = MACHINE == "aarch64"
TOOLCHAIN = STACKS_DIRECTORY / ("arm64-toolchain" if IS_ARM64 else "toolchain")
needs_conda = pytest.mark.skipif(IS_ARM64, reason="it needs libraries that conda-forge has only for x86-64")


def run(*command, timeout=1000, **options):
    return HOST.run(*command, preload=False, timeout=timeout, **options).stdout


@pytest.fixture(scope="module")
def packages():
    if not shutil.which("micromamba"):
        missing("micromamba")
    tarball, deb = run(CHECKOUT / "tools/package", *["--arm64"] * IS_EMULATED).splitlines()
    return {"tarball": tarball, "deb": deb}


@pytest.fixture(scope="module")
def prefix(packages, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tarball")
    run("tar", "-xf", packages["tarball"], "-C", directory, "--strip-components=1")
    return directory


@pytest.fixture(scope="module")
def old_system(prefix, tmp_path_factory):
    """Runs a command in a root that holds glibc 2.28, the tarball and nothing else.

    With rocm=True, conda-forge's ROCm is there too. /work holds test programs and a code object.
    """
    HOST.require("bwrap")
    [sysroot] = TOOLCHAIN.glob("*/sysroot")
    [compiler] = TOOLCHAIN.glob("bin/*-linux-gnu-gcc")
    work = tmp_path_factory.mktemp("work")
    shutil.copy(sample("mi300x"), work)
    for name in ("old_libc", "hip_module"):
        run(compiler, "-std=gnu11", "-O2", "-D_GNU_SOURCE", f"-I{CHECKOUT}", HARNESS / f"libc/{name}.c", "-ldl",
            "-o", work / name)

    def run_there(*command, rocm=True, **options):
        runtime = ["--ro-bind", STACKS_DIRECTORY / "conda/lib", "/rocm", "--setenv", "LD_LIBRARY_PATH", "/rocm"]
        return run(*[CHECKOUT / "tools/with-qemu"] * IS_EMULATED, "bwrap",
                   "--ro-bind", sysroot / "lib64", "/lib64", "--symlink", "lib64", "/lib",
                   "--ro-bind", prefix, "/opt/kmd",
                   "--ro-bind", work, "/work", "--chdir", "/work", "--proc", "/proc", "--dev", "/dev",
                   "--tmpfs", "/tmp", "--ro-bind", "/sys", "/sys", "--clearenv",
                   "--setenv", "PATH", "/opt/kmd/bin:/work", *runtime * rocm, *command, **options)
    return run_there


@needs_conda
def test_a_real_runtime_reads_a_code_object_back_on_glibc_2_28(old_system):
    report = json.loads(old_system("kmd", "run", "hsa_probe", "--json", "gfx942.hsaco"))
    [code_object] = report["code_objects"]
    assert code_object["verified"] and code_object["verified_bytes"] > 0


@needs_conda
def test_hip_computes_on_glibc_2_28(old_system):
    old_system("kmd", "run", "hip_module", "gfx942.hsaco")


@needs_conda
def test_the_doctor_is_content_on_glibc_2_28(old_system):
    assert "ran a kernel" in old_system("kmd", "doctor")


def test_a_kernel_runs_on_glibc_2_28_with_no_runtime(old_system):
    assert "ran a kernel" in old_system("kmd", "doctor", rocm=False, status=1)


def test_the_wrappers_on_glibc_2_28(old_system):
    assert old_system("kmd", "run", "old_libc", rocm=False) == "2.28\n"


@needs_conda
def test_jemalloc_which_calls_a_wrapper_as_it_starts_on_glibc_2_28(old_system):
    preload = ["--ro-bind", TOOLCHAIN / "lib", "/toolchain",
               "--setenv", "LD_PRELOAD", "/toolchain/libjemalloc.so.2"]
    assert old_system(*preload, "kmd", "run", "old_libc", timeout=60) == "2.28\n"


def test_the_tarball_needs_nothing_but_glibc(old_system):
    assert "mi300x" in old_system("kmd", "list", rocm=False)
    assert "gfx942" in old_system("hsa_probe", "--list", "gfx942.hsaco", rocm=False)


def test_the_tarball_on_the_newest_glibc_and_rocm(prefix):
    def kmd_run(*command):
        return ROCM7.run(prefix / "bin/kmd", "run", "--", *command, preload=False).stdout

    assert "loaded and verified" in kmd_run(prefix / "bin/hsa_probe", sample("mi300x"))
    assert kmd_run("python3", CLIENTS / "python/kfd_by_handle.py", "libc.so.6") == "shared\n"
    assert kmd_run("stat", "-c", "%F", "/dev/kfd") == "character special file\n"


def test_no_program_searches_the_machine_that_built_it(prefix):
    files = [*prefix.glob("bin/*"), *prefix.glob("lib/**/*.so*")]
    paths = re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "-d", *files))
    assert paths and all(entry.startswith("$ORIGIN") for path in paths for entry in path.split(":"))


@pytest.mark.skipif(not IS_ARM64, reason="x86-64 has one page size")
def test_every_file_loads_with_pages_of_64_kib(prefix):
    files = [*prefix.glob("bin/*"), *prefix.glob("lib/**/*.so*")]
    alignments = re.findall(r"^ +LOAD .* (0x\w+)$", run("readelf", "--wide", "--segments", *files), re.M)
    assert len(alignments) >= len(files) and set(alignments) == {"0x10000"}


def test_each_bundled_library_has_its_licence(prefix):
    licences = [prefix / "share/doc/kmd/LICENSE.cJSON", *prefix.glob("share/doc/kmd/licenses/*")]
    assert all(map(os.path.exists, licences))
    assert len(licences) == len(list(prefix.glob("lib/kmd/*")))


def test_the_released_debian_package_uses_the_systems_libraries(packages, tmp_path):
    depends = run("dpkg-deb", "-f", packages["deb"], "Depends")
    assert "libcjson1" in depends and "libelf1" in depends
    assert run("dpkg-deb", "-f", packages["deb"], "Architecture") == ("arm64\n" if IS_ARM64 else "amd64\n")
    run("dpkg-deb", "-x", packages["deb"], tmp_path)
    assert not (tmp_path / "usr/lib/kmd").exists()
    programs = tmp_path / "usr/bin"
    stack = ROCM7 if IS_ARM64 else CONDA
    result = stack.run(programs / "kmd", "run", programs / "hsa_probe", sample("mi300x"), preload=False)
    assert "loaded and verified" in result.stdout
