"""The recipe of docs/guides/offline-compile.md, run as it is written."""

import re
import shlex
import sqlite3
from contextlib import closing

from harness import CHECKOUT, ROCM7, built

PAGE = (CHECKOUT / "docs/guides/offline-compile.md").read_text()
[PROFILE] = re.findall(r"```json\n(.*?)```", PAGE, re.S)
[RECIPE] = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
[CACHE] = re.findall(r"`(kernels/\S+)`", PAGE)


def kernels_in(cache):
    with closing(sqlite3.connect(cache)) as database:
        return database.execute("SELECT kernel_name, kernel_args, kernel_hash FROM kern_db").fetchall()


def test_the_recipe(tmp_path):
    def run(script):
        # As if kmd were installed. The log only shows what MIOpen does.
        script = f"PATH={shlex.quote(str(built('bin/kmd').parent))}:$PATH\n{script}"
        return ROCM7.run("sh", "-ec", script, preload=False, cwd=tmp_path, timeout=600,
                         env={"HOME": tmp_path, "MIOPEN_LOG_LEVEL": 6})

    def databases():
        return [*tmp_path.rglob("*.ufdb*"), *tmp_path.rglob("*.udb*")]

    (tmp_path / "gpu.json").write_text(PROFILE)
    first = run(RECIPE).stderr
    kernels = kernels_in(tmp_path / CACHE)
    assert 0 < len(kernels) <= first.count("[SaveBinary]")
    assert all("gfx942" in arguments for _, arguments, _ in kernels)
    [skipping, timings] = re.findall("^libkmd: .*", first, re.M)
    assert "not computed" in skipping
    assert "MIOpen writes" in timings and str(tmp_path) not in timings

    second = run(RECIPE).stderr
    assert "Successfully loaded binary" in second and "[SaveBinary]" not in second
    assert databases() == []

    # As on the real GPU: the cached kernels give right results, and the timings are recorded.
    for_real = RECIPE.replace("skip", "run").replace("-V 0", "-V 1")
    # The GPU's reference would be one of the kernels that are under test.
    result = run("export MIOPEN_DRIVER_USE_GPU_REFERENCE=0\n"
                 + for_real.replace("MIOPEN_USER_DB_PATH=$timings", ""))
    assert result.stdout.count("Verifies OK on CPU reference") == 3
    assert kernels_in(tmp_path / CACHE) == kernels
    assert databases() != []
