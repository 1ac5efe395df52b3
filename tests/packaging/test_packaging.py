"""The ways into a project: install, packages, CMake and the GitHub Action."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, CHECKOUT, HOST, ROCM7, built, missing

JOBS = str(len(os.sched_getaffinity(0)))


def run(*command, **options):
    return HOST.run(*command, preload=False, timeout=900, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    built("bin/kmd")
    directory = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved here")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the checkout's files as they are now."""
    directory = tmp_path_factory.mktemp("repository")
    run("git", "init", "-q", "-b", "main", directory)
    run("git", "--git-dir", directory / ".git", "--work-tree", CHECKOUT, "add", "--",
        ".github", "CMakeLists.txt", "action.yml", "cmake", "configs", "kmd", "tools", cwd=CHECKOUT)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c",
        "commit.gpgsign=false", "commit", "-qm", "Test", cwd=directory)
    run("git", "reset", "-q", "--hard", cwd=directory)
    return directory


def package(generator, pattern, directory):
    built("bin/kmd")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", directory)
    [path] = directory.glob(pattern)
    return path


def test_an_installation_can_be_moved(prefix):
    assert f"{prefix}/lib/libkmd.so" in run(prefix / "bin/kmd", "run", "cat", "/proc/self/maps")
    assert (prefix / "lib/libkmd-hsa-tool.so").is_file()
    for file in ("man/man1/kmd.1", "bash-completion/completions/kmd", "kmd/configs/mi300x.json"):
        assert (prefix / "share" / file).is_file()


def test_the_debian_package(tmp_path):
    HOST.require("dpkg-shlibdeps")
    path = package("DEB", "kmd_*.deb", tmp_path)
    assert {"libc6", "libcjson1"} <= set(re.split("[ ,\n]", run("dpkg-deb", "-f", path, "Depends")))
    run("dpkg-deb", "-x", path, tmp_path / "root")
    assert not list(tmp_path.glob("root/**/libcjson*"))
    assert run(tmp_path / "root/usr/bin/kmd", "run", "ls", "/dev/kfd") == "/dev/kfd\n"


def test_the_tarball_serves_an_unprivileged_user_in_a_minimal_root(tmp_path):
    HOST.require("bwrap")
    HOST.require("rocminfo")
    root = tmp_path / "root"
    (root / "opt").mkdir(parents=True)
    run("tar", "-xf", package("TGZ", "*.tar.gz", tmp_path), "-C", root / "opt", "--strip-components=1")

    # The root has a ROCm program, what that needs, and no cJSON, compiler or /sys.
    for name in ("rocminfo", "sh", "lsmod", "grep", "setpriv"):
        path = shutil.which(name, path="/usr/bin:/usr/sbin")
        for file in [path, *re.findall(r"/\S+", run("ldd", path))]:
            run("install", "-D", file, f"{root}{file}")
    run("install", "-D", "/bin/sh", root / "bin/sh")
    run("chmod", "-R", "a+rX", root)

    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
    output = run("bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--perms", "1777",
                 "--tmpfs", "/tmp", "--ro-bind", "/sys/devices/system", "/sys/devices/system",
                 "--chmod", "755", "/sys", "--chmod", "755", "/sys/devices",
                 "--clearenv", "--setenv", "PATH", "/usr/bin:/usr/sbin", "--chdir", "/",
                 *as_nobody, "/opt/bin/kmd", "run", "--profile", "mi210", "--", "rocminfo")
    assert "amdgcn-amd-amdhsa--gfx90a" in output

    asan = run("gcc", "-print-file-name=libasan.so").strip()
    maps = run(root / "opt/bin/kmd", "run", "cat", "/proc/modules", "/proc/self/maps",
               env={"LD_PRELOAD": asan, "ASAN_OPTIONS": "detect_leaks=0"})
    assert f"{root}/opt/lib/kmd/libcjson.so.1" in maps


def build_and_test_example(directory, *options):
    if not Path("/usr/include/gtest").is_dir():
        missing("googletest")
    built("tests/bin/hsa_vram_footprint")  # shows that the HSA runtime is installed
    source = shutil.copytree(CHECKOUT / "examples/googletest", directory / "example")
    run("cmake", "-S", source, "-B", source / "build", *options)
    run("cmake", "--build", source / "build", "--parallel", JOBS, "--target", "gpu_test")
    output = run("ctest", "--test-dir", source / "build", "--output-on-failure")
    assert sorted(re.findall(r"Test +#\d+: (\S+) .* Passed", output)) == [
        "Each/Gpu.CreatesAQueue/gfx90a_0", "Each/Gpu.CreatesAQueue/gfx90a_1", "all_at_once", "rdna"]
    return source / "build/gpu_test"


def test_find_package(prefix, tmp_path):
    program = build_and_test_example(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    if not Path("/dev/kfd").exists():
        alone = HOST.run(program, "--gtest_list_tests", preload=False, status=None)
        assert alone.returncode != 0 and "no GPU" in alone.stderr


def test_the_launcher_takes_the_options(prefix, tmp_path):
    (tmp_path / "known").touch()
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user NONE)
        find_package(kmd REQUIRED)
        kmd_launcher(some CHECK race init CHECK_KERNELS a b CHECK_STATUS 0 SUPPRESSIONS known
                     REPORT out.sarif SHUFFLE 0 WATCHDOG 2.5)
        kmd_launcher(every CHECK GPUS 2 KERNELS sample CLOCK model COUNTERS counts.json TIMELINE trace.json
                     COVERAGE lines.info)
        execute_process(COMMAND ${some} env OUTPUT_FILE some)
        execute_process(COMMAND ${every} env OUTPUT_FILE every)""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    assert set((tmp_path / "some").read_text().splitlines()) >= {
        "KMD_CHECK=race,init", "KMD_CHECK_KERNELS=a,b", "KMD_CHECK_STATUS=0", "KMD_SHUFFLE=0", "KMD_WATCHDOG=2.5",
        f"KMD_SUPPRESSIONS={tmp_path}/known", f"KMD_REPORT={tmp_path}/build/out.sarif"}
    assert set((tmp_path / "every").read_text().splitlines()) >= {
        "KMD_CHECK=all", "KMD_KERNELS=sample", "KMD_CLOCK=model", f"KMD_COUNTERS={tmp_path}/build/counts.json",
        f"KMD_TIMELINE={tmp_path}/build/trace.json", f"KMD_COVERAGE={tmp_path}/build/lines.info"}


def test_fetch_content(repository, tmp_path):
    build_and_test_example(tmp_path, f"-DKMD_GIT_URL={repository.as_uri()}", "-DKMD_GIT_TAG=main",
                           "-DKMD_ONE_WIDTH=ON")


def test_the_actions_step(prefix, tmp_path):
    # With an installation in place the step does not build again.
    shutil.copytree(prefix, tmp_path / "kmd")
    action = (CHECKOUT / "action.yml").read_text()
    [script] = re.findall("run: '(.*)'", action)
    files = {f"GITHUB_{name}": tmp_path / name for name in ("ENV", "PATH", "OUTPUT")}

    def run_step(status=0, **inputs):
        assert all(f"{name}: " in action for name in inputs)
        return HOST.run("bash", "-c", script, preload=False, status=status, cwd=tmp_path, env={
            "GITHUB_ACTION_PATH": CHECKOUT, "RUNNER_TEMP": tmp_path, **files, **inputs})

    assert "mi210" in run_step(INPUT_PROFILE="mi21", status=1).stderr
    assert "one line" in run_step(INPUT_GPUS="2\nX=1", status=2).stderr
    assert "fast or exact" in run_step(INPUT_ARITHMETIC="precise", status=2).stderr
    assert "one line" in run_step(INPUT_CHECK_KERNELS="a\nX=1", status=2).stderr
    assert "KMD_CHECK" in run_step(INPUT_CHECK="races", status=125).stderr
    assert "KMD_CLOCK" in run_step(INPUT_CLOCK="card", status=125).stderr
    assert "KMD_COVERAGE" in run_step(INPUT_COVERAGE="missing/a", status=125).stderr
    assert not files["GITHUB_ENV"].exists()

    run_step(INPUT_PROFILE="mi210", INPUT_GPUS=2, INPUT_ARITHMETIC="exact", INPUT_PRELOAD="true",
             INPUT_CHECK="race,init", INPUT_REPORT=tmp_path / "a b.sarif", INPUT_SHUFFLE=0, INPUT_WATCHDOG=60,
             INPUT_KERNELS="sample", INPUT_CLOCK="model", INPUT_COUNTERS="counts.json", INPUT_TIMELINE="trace.json",
             INPUT_COVERAGE="lines.info")
    later = dict(line.split("=", 1) for line in files["GITHUB_ENV"].read_text().splitlines())
    assert run("ls", "/dev/dri", env=later).count("renderD") == 2
    assert later["KMD_ARITHMETIC"] == "exact"
    assert [later[f"KMD_{name}"] for name in ("CHECK", "REPORT", "SHUFFLE", "WATCHDOG")] == [
        "race,init", f"{tmp_path}/a b.sarif", "0", "60"]
    assert [later[f"KMD_{name}"] for name in ("KERNELS", "CLOCK", "COUNTERS", "TIMELINE", "COVERAGE")] == [
        "sample", "model", f"{tmp_path}/counts.json", f"{tmp_path}/trace.json", f"{tmp_path}/lines.info"]
    assert files["GITHUB_PATH"].read_text() == f"{tmp_path}/kmd/bin\n"
    assert f"library={tmp_path}/kmd/lib/libkmd.so\n" in files["GITHUB_OUTPUT"].read_text()


@pytest.mark.parametrize("has_cjson", [True, False], ids=["fedora", "almalinux"])
def test_the_actions_packages_on_an_rpm_system(has_cjson, tmp_path):
    """dnf and rpm are stand-ins, on a PATH that has no apt-get."""
    for name in ("bash", "dirname", "realpath"):
        (tmp_path / name).symlink_to(shutil.which(name) or missing(name))
    for name, script in {
        "rpm": "exit 1",
        "sudo": 'exec "$@"',
        "dnf": f"""case "$*" in *list*) exit {int(not has_cjson)};; *) echo "${{*#*install }}";; esac""",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    *repositories, packages = run(CHECKOUT / "tools/setup", "library", env={"PATH": tmp_path}).splitlines()
    assert len(repositories) == (not has_cjson) and all("epel-release" in line for line in repositories)
    assert {"gcc", "cmake", "libdrm-devel", "cjson-devel"} <= set(packages.split())
    assert "libzstd-devel" in run(CHECKOUT / "tools/setup", "probe", env={"PATH": tmp_path})


def test_actionlint_accepts_the_action_and_every_workflow(repository):
    stacks = run("bash", "-c", '. tools/common.sh; echo "$stacks"', cwd=CHECKOUT).strip()
    actionlint = shutil.which("actionlint", path=f"{stacks}/actionlint/bin:{os.environ['PATH']}")
    if not actionlint:
        missing("actionlint")
    workflows = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/guides/ci.md").read_text(), re.S)
    assert workflows
    path = repository / ".github/workflows/documented.yml"
    for workflow in workflows:
        # As a local action, its metadata and inputs are checked too.
        path.write_text(workflow.replace("OWNER/libkmd@main", "./"))
        run(actionlint, cwd=repository)
    path.write_text(path.read_text().replace("  profile: $", "  card: $"))
    assert '"card" is not defined' in run(actionlint, cwd=repository, status=1)


def test_offload_arch_native_finds_the_profiles_target(prefix, tmp_path):
    (tmp_path / "k.hip").write_text("#include <hip/hip_runtime.h>\n__global__ void k() {}\n")
    ROCM7.run(prefix / "bin/kmd", "run", "--profile", "rx7900xtx", "--", "hipcc", "--offload-arch=native",
            "-c", tmp_path / "k.hip", "-o", tmp_path / "k.o", preload=False)
    assert b"amdgcn-amd-amdhsa--gfx1100" in (tmp_path / "k.o").read_bytes()
