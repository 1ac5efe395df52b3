"""Timings that are not the model's do not reach MIOpen's databases unannounced."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import HOST, ROCM7

DATABASE = "gfx942130.HIP.3_5_1_"
OPEN_GPU = "gpu = open('/dev/kfd')"


def notices(result):
    return re.findall("^libkmd: MIOpen .*", result.stderr, re.M)


def python(*lines, env={}, cwd):
    return HOST.run("/usr/bin/python3", "-c", "\n".join(lines), env=env, cwd=cwd)


def test_a_search_is_announced_and_a_lookup_is_not(tmp_path):
    def convolve(**env):
        return ROCM7.run("MIOpenDriver", *"conv -n 1 -c 2 -H 4 -W 4 -k 2 -y 3 -x 3 -F 1 -i 1 -V 0".split(), env={
            "HOME": tmp_path, "MIOPEN_DEBUG_FIND_ONLY_SOLVER": "ConvDirectNaiveConvFwd", "MIOPEN_FIND_MODE": "NORMAL",
            **env})

    def databases():
        return [*tmp_path.rglob("*.ufdb.txt")]

    # This fills the kernel cache, and nothing else.
    assert notices(convolve(MIOPEN_DEBUG_DISABLE_FIND_DB=1)) == []
    assert [*tmp_path.rglob("*.ukdb")] != [] and databases() == []

    [notice] = notices(convolve())
    [database] = databases()
    assert f" {database}," in notice and "KMD_CLOCK=model" in notice and "MIOPEN_USER_DB_PATH" in notice
    record = database.read_text()
    assert "ConvDirectNaiveConvFwd" in record

    assert notices(convolve(MIOPEN_FIND_MODE="HYBRID")) == []
    assert database.read_text() == record

    # A record that is there is replaced through another file.
    [notice] = notices(convolve(MIOPEN_FIND_ENFORCE="DB_UPDATE"))
    assert f" {database}," in notice
    assert database.read_text() != record


@pytest.mark.parametrize("env, count", [
    ({}, 1),
    ({"KMD_CLOCK": "host"}, 1),
    ({"KMD_KERNELS": "sample"}, 1),
    ({"KMD_CLOCK": "model"}, 0),
    ({"KMD_CLOCK": "model", "KMD_KERNELS": "sample"}, 0),
    ({"KMD_CLOCK": "model", "KMD_KERNELS": "skip"}, 1),
])
def test_once_unless_the_timings_are_the_models(env, count, tmp_path):
    result = python(OPEN_GPU, f"open('{DATABASE}.udb.txt', 'a').write('a=1')", f"open('{DATABASE}.ufdb.txt', 'a')",
                    env=env, cwd=tmp_path)
    assert [f" {DATABASE}.udb.txt," in notice for notice in notices(result)] == [True] * count
    assert (tmp_path / f"{DATABASE}.udb.txt").read_text() == "a=1"


def test_a_program_with_no_gpu_may_copy_a_database(tmp_path):
    assert python(f"open('{DATABASE}.ufdb.txt', 'w')", cwd=tmp_path).stderr == ""


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("extension, statement, count", [
    ("udb", "INSERT INTO records VALUES (1)", 1),
    ("udb", "SELECT * FROM records", 0),
    ("ukdb", "INSERT INTO records VALUES (1)", 0),
])
def test_the_sqlite_databases_of_older_releases(journal, extension, statement, count, tmp_path):
    path = tmp_path / f"gfx90a68_1.1.0.{extension}"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA journal_mode={journal}; CREATE TABLE records (time)")
    result = python(OPEN_GPU, "import sqlite3", f"sqlite3.connect('{path}').executescript('{statement}')",
                    cwd=tmp_path)
    assert [f" {path}," in notice for notice in notices(result)] == [True] * count
