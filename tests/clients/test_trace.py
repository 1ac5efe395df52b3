"""KMD_TRACE logs each ioctl and packet."""

import json
import re

import pytest

from harness import HOST, built, sample


def probe(setting, **options):
    result = HOST.run(built("bin/hsa_probe"), "--json", sample("mi210"), profile="mi210",
                      env={"KMD_TRACE": setting}, **options)
    assert json.loads(result.stdout)["ok"]
    return result.stderr


def check_trace(text):
    assert all(re.match(r"kmd\[\d+\] ", line) for line in text.splitlines())
    for name in "GET_VERSION", "ACQUIRE_VM", "CREATE_QUEUE", "drm AMDGPU_INFO", "KERNEL_DISPATCH", "VENDOR_PM4":
        assert name in text
    assert re.search(r"ALLOC_MEMORY_OF_GPU.*size.* 0$", text, re.M)


def test_one_means_stderr():
    check_trace(probe("1"))


def test_a_path_is_appended_to(tmp_path):
    log = tmp_path / "my trace"
    log.write_text("kmd[1] earlier\n")
    assert probe(log.name, cwd=tmp_path) == ""
    assert log.read_text().startswith("kmd[1] earlier\n")
    check_trace(log.read_text())


@pytest.mark.parametrize("setting", ["", "0"])
def test_off(setting, tmp_path):
    assert probe(setting, cwd=tmp_path) == ""
    assert list(tmp_path.iterdir()) == []


def test_a_bad_path_is_said_once_and_the_program_goes_on(tmp_path):
    [line] = probe(tmp_path / "absent/trace").splitlines()
    assert "absent/trace: No such file" in line
