"""What the library costs a process, and that it needs no privilege."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import CONDA, HOST, ROCM7, built, program, sample


def test_a_process_that_ignores_the_gpu_gets_nothing(tmp_path):
    def observe(preload):
        script = "ls /usr /etc >/dev/null; ls /proc/$$/fd; ls /proc/$$/task | wc -l"
        places = dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME"], tmp_path)
        return HOST.run("sh", "-c", script, env=places, preload=preload).stdout

    assert observe(preload=True) == observe(preload=False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("stack, profile, gigabytes",
                         [(HOST, "mi210", 50), (CONDA, "mi300x", 150), (ROCM7, "mi300x", 150)], ids=str)
def test_vram_costs_only_what_is_touched(stack, profile, gigabytes):
    added_kib = int(stack.run(program("hsa/vram_footprint"), gigabytes, profile=profile).stdout)
    assert added_kib < 50 * 1000


def test_a_copy_of_the_library_serves_an_unprivileged_user():
    nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        for file in (built("lib/libkmd.so"), built("bin/hsa_probe"), sample("mi210"),
                     program("hsa/vram_footprint")):
            Path(shutil.copy(file, directory)).chmod(0o755)

        def run(*command):
            environment = {"LD_PRELOAD": str(directory / "libkmd.so"), "KMD_PROFILE": "mi210"}
            return subprocess.check_output(command, cwd=directory, env=environment, text=True,
                                           timeout=120, **nobody)  # type: ignore[call-overload]

        assert "loaded and verified" in run("./hsa_probe", "gfx90a.hsaco")
        assert int(run("./hsa_vram_footprint", "50")) < 50 * 1000
