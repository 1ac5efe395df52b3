"""What hsa_probe reports, and how it fails."""

import hashlib
import json
import os
import random
import struct
from pathlib import Path

import pytest

from harness import CHECKOUT, HOST, ROCM7, built, compile_kernels, sample

PROFILE, TARGET = "mi210", "gfx90a"  # known to every runtime


def probe(*arguments, stack=HOST, profile=PROFILE, **options):
    result = stack.run(built("bin/hsa_probe"), "--json", *arguments, profile=profile, **options)
    return json.loads(result.stdout), result.stderr


def compiled(directory, text, *flags, target=TARGET):
    source = directory / "kernels.cl"
    source.write_text(text)
    return compile_kernels(source, target, directory / "kernels.hsaco", *flags)


def test_names_the_runtime():
    report, _ = probe()
    library = Path(HOST.runtime()).resolve()
    assert report["runtime"]["path"] == str(library)
    assert report["runtime"]["sha256"] == hashlib.sha256(library.read_bytes()).hexdigest()
    assert library.name == "libhsa-runtime64.so." + report["runtime"]["version"]
    assert f"Runtime Version:         {report['runtime']['api_version']}" in HOST.run(
        "rocminfo", profile=PROFILE).stdout


def test_checksums_do_not_depend_on_openssls_settings(tmp_path):
    settings = tmp_path / "openssl.cnf"
    settings.write_text("openssl_conf = start\n[start]\nproviders = only_null\n"
                        "[only_null]\nnull = on\n[on]\nactivate = 1\n")
    assert "sha256" in probe(env={"OPENSSL_CONF": settings})[0]["runtime"]


def test_loads_the_runtime_it_is_given(tmp_path):
    copy = tmp_path / "another runtime.so"
    copy.write_bytes(Path(HOST.runtime()).read_bytes())
    assert probe("--runtime", copy)[0]["runtime"]["path"] == str(copy.resolve())


def test_lists_kernels_with_their_sizes(stack):
    report, _ = probe(sample(PROFILE), stack=stack)
    kernels = {kernel["name"]: kernel for kernel in report["code_objects"][0]["kernels"]}
    assert set(kernels) == {"saxpy", "reverse_groups", "look_up"}
    assert kernels["saxpy"] == {"name": "saxpy", "kernarg_size": 8 + 8 + 4 + 4, "lds_size": 0,
                                "scratch_size": 0}
    assert kernels["reverse_groups"]["lds_size"] == 64 * 4
    assert 128 * 4 <= kernels["look_up"]["scratch_size"] < 256 * 4


# The runtime looks for kernels in the table that stripping removes.
@pytest.mark.parametrize("flag, kernels", [("-Wl,--strip-all", 0), ("-Wl,--emit-relocs", 3), ("-g", 3)])
def test_takes_objects_however_they_are_linked(tmp_path, flag, kernels):
    text = (CHECKOUT / "hsa_probe/sample.cl").read_text() + "global int zeroed[5000];"
    report, _ = probe(compiled(tmp_path, text, "-cl-std=CL2.0", flag), stack=ROCM7)
    assert len(report["code_objects"][0]["kernels"]) == kernels


@pytest.mark.parametrize("other", ["gfx1030", "gfx1201", "gfx90a:xnack+"])
def test_wrong_target_names_both(stack, tmp_path, other):
    file = compiled(tmp_path, "kernel void k() {}", target=other)
    report, errors = probe(file, stack=stack, status=6)
    assert report["code_objects"][0]["error"]["kind"] == "wrong_target"
    assert f"built for {other}, but this machine has gfx90a:sramecc+:xnack-" in errors


def test_undefined_symbol_is_named(stack, tmp_path):
    file = compiled(tmp_path, 'extern __attribute__((visibility("default"))) constant int absent;'
                    "kernel void k(global int *out) { *out = absent; }", "-Wl,-z,undefs")
    assert "undefined symbol: absent" in probe(file, stack=stack, status=7)[1]


def test_every_truncation_is_called_that(tmp_path):
    whole = sample(PROFILE).read_bytes()
    lengths = [*range(1, len(whole), 61), len(whole) - 1]
    for length in lengths:
        (tmp_path / str(length)).write_bytes(whole[:length])
    report, _ = probe(*lengths, cwd=tmp_path, status=5)
    causes = [entry["error"]["message"].split(":")[0] for entry in report["code_objects"]]
    assert causes == ["truncated"] * len(lengths)


def test_other_files_are_refused_and_the_rest_still_load(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("kernel void k() {}")
    (tmp_path / "bundle").write_text("__CLANG_OFFLOAD_BUNDLE__")
    os.mkfifo(tmp_path / "fifo")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(5 << 30)
    causes = {"empty": "empty", "text": "not an ELF file", "bundle": "offload bundle",
              "fifo": "not a regular file", ".": "not a regular file", "absent": "No such file",
              "huge": "limit of 4 GiB", "/bin/sh": "not for amdgcn",
              str(compiled(tmp_path, "kernel void k() {}", "-c")): "not linked"}
    report, errors = probe(*causes, sample(PROFILE), cwd=tmp_path, status=5)
    assert len(errors.splitlines()) == len(causes)
    for line, (name, cause) in zip(errors.splitlines(), causes.items()):
        assert line.startswith(f"hsa_probe: {name}: ") and cause in line
    assert report["code_objects"][-1]["verified"] and not report["ok"]


def test_damaged_files_never_crash_it(stack, tmp_path):
    whole = sample(PROFILE).read_bytes()
    [section_table] = struct.unpack_from("<Q", whole, 0x28)
    tables = [*range(0, 0x240, 4), *range(section_table, len(whole) - 3, 4)]
    generator = random.Random(1)
    for _ in range(30):
        damaged = bytearray(whole)
        for offset in generator.choice(tables), generator.randrange(len(whole) - 4):
            struct.pack_into("<I", damaged, offset, generator.choice([0, 1, 0x7FFF, 0xFFFFFFFF]))
        (tmp_path / "damaged").write_bytes(damaged)
        result = stack.run(built("bin/hsa_probe"), "--json", tmp_path / "damaged",
                           profile=PROFILE, status=None)
        assert result.returncode in (0, 1, 5, 6, 7, 8), result.stderr
        assert json.loads(result.stdout)["ok"] == (result.returncode == 0)


def test_a_copy_that_goes_wrong_is_noticed(tmp_path):
    source, shim = tmp_path / "shim.c", tmp_path / "shim.so"
    source.write_text("int hsa_memory_copy(void) { return 0; }")
    HOST.run("cc", "-shared", "-fPIC", source, "-Wl,--no-as-needed", HOST.runtime(), "-o", shim,
             preload=False)
    report, _ = probe("--runtime", shim, sample(PROFILE), status=8)
    assert report["code_objects"][0]["error"]["kind"] == "mismatch"


def test_any_name_stays_one_string(tmp_path):
    name = os.fsdecode(b'a"b\\c\nd\x1b\xff\xed\xa0\x80\xf4\x90\x80\x80\xc3\xa9')
    (tmp_path / name).write_bytes(sample(PROFILE).read_bytes())
    report, _ = probe(name, cwd=tmp_path)
    assert report["code_objects"][0]["path"] == 'a"b\\c\nd\x1b????????é'
    text = HOST.run(built("bin/hsa_probe"), name, profile=PROFILE, cwd=tmp_path).stdout
    assert 'Code object a"b\\c?d?????????é\n' in text


def test_no_gpu(stack):
    report, errors = probe(stack=stack, env={"ROCR_VISIBLE_DEVICES": "-1"}, status=4)
    assert report["error"]["kind"] == "no_gpu" and "no GPU" in errors


def test_no_driver():
    report, errors = probe(profile="no-such-card", status=4)
    assert "cannot open /dev/kfd: No such device" in errors
    assert "sha256" in report["runtime"]


@pytest.mark.parametrize("path, cause", [("/absent.so", "/absent.so"), ("libm.so.6", "no hsa_init")])
def test_no_runtime(path, cause):
    assert cause in probe("--runtime", path, status=3)[1]


def test_bad_usage():
    assert "--jsno" in HOST.run(built("bin/hsa_probe"), "--jsno", status=2).stderr
