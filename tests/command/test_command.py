"""The kmd command."""

import json
import os
import re
import shutil
import signal

import pytest

from harness import CHECKOUT, CONDA, HOST, LIBRARY, ROCM7, built

RENDER_NODES = "ls /dev/dri | grep -c renderD"
TARGET = "sed -n 's/^gfx_target_version //p' /sys/class/kfd/kfd/topology/nodes/*/properties | tail -1"


def kmd(*arguments, stack=HOST, **options):
    return stack.run(built("bin/kmd"), *arguments, preload=False, **options)


def refusal(*arguments, status, **options):
    result = kmd(*arguments, status=status, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


def variable(name, *arguments, **options):
    return kmd("run", *arguments, "--", "printenv", name, **options).stdout.rstrip("\n")


def test_run_selects_the_machine():
    script = f"{RENDER_NODES}; {TARGET}"
    assert kmd("run", "sh", "-c", script).stdout.split() == ["1", "90402"]
    result = kmd("run", "--profile", "MI210", "--gpus=3", "--", "sh", "-c", script,
                 env={"KMD_PROFILE": "rx7900xtx", "KMD_GPUS": "none"})
    assert result.stdout.split() == ["3", "90010"]


def test_run_ends_as_the_command_does():
    kmd("run", "--", "sh", "-c", "exit 42", status=42)
    kmd("run", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "no-such-program" in refusal("run", "--", "no-such-program", status=127)
    refusal("run", "--", CHECKOUT / "LICENSE", status=126)


def test_run_leaves_the_commands_arguments_alone():
    words = ["--help", "a b", "", "$HOME", "--", "--gpus"]
    assert kmd("run", "printf", "%s\\n", *words).stdout.splitlines() == words


def test_paths_still_work_after_the_command_changes_directory(tmp_path):
    (tmp_path / "my card.json").write_text(kmd("show", "mi210").stdout)
    result = kmd("run", "--profile", "my card.json", "--trace=log", "--",
                 "sh", "-c", f"cd /; {TARGET}; true </dev/kfd", cwd=tmp_path)
    assert result.stdout == "90010\n"
    assert "/dev/kfd" in (tmp_path / "log").read_text()


def test_options_become_variables():
    assert variable("KMD_TRACE", "--trace") == "1"
    assert variable("KMD_KERNELS", "--kernels", "skip") == "skip"
    assert variable("KMD_KERNELS", "--kernels", "sample") == "sample"
    assert variable("KMD_CLOCK", "--clock", "model") == "model"
    assert variable("KMD_ARITHMETIC", "--arithmetic", "exact") == "exact"
    assert variable("KMD_FAULTS", "--fault", "vram:1G", "--fault=hang:3") == "vram:1G,hang:3"
    assert variable("KMD_CHECK", "--check") == "all"
    assert variable("KMD_CHECK", "--check=race", "--check=init") == "race,init"


@pytest.mark.parametrize("name", ["counters", "timeline", "coverage"])
def test_files_of_results_are_made_absolute(name, tmp_path):
    setting = f"KMD_{name.upper()}"
    assert variable(setting, f"--{name}", "a b", cwd=tmp_path, env={setting: "other"}) == f"{tmp_path}/a b"
    assert variable(setting, cwd=tmp_path, env={setting: "c"}) == f"{tmp_path}/c"


@pytest.mark.parametrize("name", ["counters", "timeline", "coverage"])
def test_run_refuses_a_file_that_cannot_take_results(name, tmp_path):
    assert f"--{name}: cannot write /missing/a" in refusal("run", f"--{name}=/missing/a", "true", status=125)
    (tmp_path / "notes").write_text("mine\n")
    setting = f"KMD_{name.upper()}"
    assert f"{setting}: {tmp_path}/notes" in refusal("run", "true", env={setting: tmp_path / "notes"}, status=125)
    assert (tmp_path / "notes").read_text() == "mine\n"


@pytest.mark.parametrize("arguments, named", [
    (["--profile", "strix-hallo"], "strix-halo"),
    (["--profile", "missing.json"], "missing.json"),
    (["--profile="], "--profile"),
    (["--gpus"], "--gpus"),
    (["--gpus", "65"], "--gpus"),
    (["--kernels", "fast"], '--kernels: expected run, skip or sample, found "fast"'),
    (["--clock", "card"], "--clock: expected host or model"),
    (["--arithmetic", "precise"], "--arithmetic: expected fast or exact"),
    (["--fault", "explode"], "explode"),
    (["--trace=/missing/log"], "/missing/log"),
    (["--check=memory,"], '--check is "memory,"'),
    (["--check-status", "256"], "--check-status"),
    (["--shuffle", "-1"], "--shuffle"),
    (["--watchdog", "1e3"], "--watchdog"),
    (["--suppressions", "/missing/rules"], "--suppressions: cannot read /missing/rules"),
    (["--suppressions", "/dev/zero"], "regular file"),
    (["--report", "/missing/report"], "--report: cannot write /missing/report"),
    (["--attach"], "--attach"),
    (["--daemon=1"], "--daemon=1"),
    (["-x"], "-x"),
])
def test_run_refuses_by_name_before_it_starts_the_command(arguments, named):
    assert named in refusal("run", *arguments, "--", "echo", "started", status=125)


def test_run_refuses_a_bad_rule_and_keeps_a_file_that_is_no_report(tmp_path):
    (tmp_path / "notes").write_text("race:kernel\nraces:kernel\n")
    assert "notes:2: expected memory" in refusal("run", "--suppressions", tmp_path / "notes", "true", status=125)
    assert "something other" in refusal("run", "--report", tmp_path / "notes", "true", status=125)
    assert (tmp_path / "notes").read_text() == "race:kernel\nraces:kernel\n"


def test_run_refuses_a_profile_that_its_children_could_not_read():
    result = HOST.run("bash", "-c", '"$0" run --profile <("$0" show) -- true', built("bin/kmd"),
                      preload=False, status=125)
    assert "save it to a file" in result.stderr


def test_preloads_are_kept_in_a_working_order():
    asan = HOST.run("gcc", "-print-file-name=libasan.so", preload=False).stdout.strip()
    before = {"LD_PRELOAD": f"{asan} libm.so.6:{LIBRARY}", "ASAN_OPTIONS": "detect_leaks=0"}
    assert variable("LD_PRELOAD", env=before) == f"{asan}:{LIBRARY}:libm.so.6"
    assert kmd("run", "sh", "-c", RENDER_NODES, env=before).stdout == "1\n"


def test_run_finds_the_library_beside_the_real_program(tmp_path):
    prefix = tmp_path / "a prefix"
    for file in ("bin/kmd", "lib/libkmd.so"):
        (prefix / file).parent.mkdir(parents=True)
        shutil.copy(built(file), prefix / file)
    (tmp_path / "kmd").symlink_to(prefix / "bin/kmd")
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    result = HOST.run("kmd", "run", "cat", "/proc/self/maps", preload=False, env=env)
    assert f"{prefix}/lib/libkmd.so" in result.stdout

    (prefix / "lib/libkmd.so").unlink()
    result = HOST.run("kmd", "run", "true", preload=False, env=env, status=125)
    assert "cannot find the library" in result.stderr


def test_rocjitsus_command_line(tmp_path):
    device = {"gfx_target_version": 110000, "simd_count": 192, "simd_per_cu": 2,
              "wave_front_size": 32, "local_mem_size": 1 << 34}
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"vm": {"gpu": {"device": device}}}))
    for arguments in (["--config", config], ["--daemon", "--config", config],
                      ["--profile", "rx7900xtx", "--daemon"]):
        assert kmd(*arguments, "--", "sh", "-c", TARGET).stdout == "110000\n"
    result = kmd("run", "sh", "-c", f"cd /; {TARGET}", env={"RJ_CONFIG": config.name}, cwd=tmp_path)
    assert result.stdout == "110000\n"
    assert "--daemon" in refusal("--daemon", "--config", config, status=125)


def test_list_has_every_file_of_configs():
    names = sorted(path.stem for path in CHECKOUT.glob("configs/*.json") if "schema" not in path.name)
    listed = {entry["name"]: entry for entry in json.loads(kmd("list", "--json").stdout)}
    assert sorted(listed) == names
    assert sorted(line.split()[0] for line in kmd("list").stdout.splitlines()[1:]) == names
    assert listed["mi300x"].items() >= {"target": "gfx942", "gpus": 1, "compute_units": 304,
                                        "vram": 206141652992}.items()


def test_check_reports_each_file(tmp_path):
    good, bad = tmp_path / "good.json", tmp_path / 'b"a\nd.json'
    good.write_text(kmd("show", "--gpus", "2", "mi210").stdout)
    bad.write_text("{")
    assert "ok, 2 GPUs" in kmd("check", good).stdout
    assert "d.json" in refusal("check", bad, status=1)
    first, second = map(json.loads, kmd("check", bad, good, "--json", status=1).stdout.splitlines())
    assert (first["file"], first["valid"]) == (str(bad), False)
    assert second == {"file": str(good), "valid": True, "gpus": 2}


def test_export_and_capture_lead_back_to_the_machine(tmp_path):
    kmd("export", "--profile", "mi210", "--gpus", "2", tmp_path / "tree")
    assert "not empty" in refusal("export", tmp_path / "tree", status=1)
    captured = kmd("capture", "--root", tmp_path / "tree").stdout
    (tmp_path / "copy.json").write_text(captured)
    result = kmd("run", "--profile", tmp_path / "copy.json", "sh", "-c", f"{RENDER_NODES}; {TARGET}")
    assert result.stdout.split() == ["2", "90010"]
    assert kmd("capture", "--serials", "--root", tmp_path / "tree").stdout != captured
    assert str(tmp_path) in refusal("capture", "--root", tmp_path, status=1)


def doctor(*arguments, **options):
    report = json.loads(kmd("doctor", "--json", *arguments, **options).stdout)
    assert report["ok"] == all(check["ok"] for check in report["checks"])
    return {check["check"]: check for check in report["checks"]}


def test_doctor_names_the_runtime_that_programs_load(stack):
    found = doctor("--profile", "mi210", stack=stack)["runtime"]["detail"]
    assert found == stack.run("realpath", stack.runtime(), preload=False).stdout.strip()


def test_doctor_advises_on_a_runtime_that_is_too_old():
    # gfx950 came after ROCm 6.3.
    target = doctor("--profile", "mi350x", stack=CONDA, status=1)["target"]
    assert "does not know gfx950" in target["detail"]
    assert "mi300x" in target["advice"] and "mi355x" not in target["advice"]


@pytest.mark.parametrize("machine", ["mi300x-cpx", "rx6800xt", "rx9070xt"])
def test_doctor_runs_a_kernel(machine):
    checks = doctor("--profile", machine, stack=ROCM7)
    assert checks["sysfs"]["ok"] and "ran a kernel" in checks["device"]["detail"]


@pytest.mark.parametrize("setting, cause", [
    ({"KMD_THREADS": "many"}, "KMD_THREADS"),
    ({"KMD_ARITHMETIC": "precise"}, 'KMD_ARITHMETIC is "precise": expected fast or exact'),
    ({"KMD_FAULTS": "ioctl:CREATE_QUEUE:1:ENOMEM"}, "CREATE_QUEUE"),
])
def test_doctor_names_what_stops_the_device(setting, cause):
    device = doctor("--profile", "mi210", env=setting, status=1)["device"]
    assert not device["ok"] and cause in device["detail"]


def test_doctor_reports_every_problem():
    checks = doctor("--profile", "nonsense", "--runtime", "libm.so.6", status=1)
    assert not checks["profile"]["ok"] and "not an HSA runtime" in checks["runtime"]["detail"]


def test_usage_errors():
    assert "did you mean doctor" in refusal("docter", status=2)
    assert "--serials" in refusal("list", "--serials", status=2)
    assert "FILE" in refusal("check", status=2)
    assert "extra" in refusal("show", "mi210", "extra", status=2)
    assert re.fullmatch(r"kmd \d+\.\d+\.\d+\n", kmd("--version").stdout)
    result = HOST.run("sh", "-c", '"$0" show >/dev/full', built("bin/kmd"), preload=False, status=1)
    assert "cannot write" in result.stderr


def test_the_manuals_have_every_subcommand_and_option():
    HOST.require("groff")
    page = HOST.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0",
                    CHECKOUT / "tools/kmd/kmd.1", preload=False)
    assert page.stderr == ""
    subcommands = re.findall(r"^  (\w+)", kmd("--help").stdout, re.M)
    assert len(subcommands) == 8
    for name in subcommands:
        for word in [f"kmd {name}", *re.findall(r"^  (--\w+)", kmd(name, "--help").stdout, re.M)]:
            assert word in page.stdout and word in (CHECKOUT / "docs/reference/command.md").read_text()


@pytest.mark.parametrize("line, expected", [
    ("do", ["doctor"]),
    ("run --ke", ["--kernels"]),
    ("run --kernels s", ["sample", "skip"]),
    ("run --clock m", ["model"]),
    ("run --cov", ["--coverage"]),
    ("run --arithmetic e", ["exact"]),
    ("run --profile mi21", ["mi210"]),
    ("run --profile = mi21", ["mi210"]),
    ("show strix", ["strix-halo"]),
    ("run -- printen", ["printenv"]),
    ("check so", []),
])
def test_bash_completion(line, expected):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _kmd "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    result = HOST.run("bash", "-c", script, CHECKOUT / "tools/kmd/completion.bash", built("bin/kmd"),
                      *line.split(), preload=False)
    assert sorted(set(result.stdout.split())) == expected
