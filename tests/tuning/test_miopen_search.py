"""MIOpen searches a solver's parameters for a layer of ResNet-50, at batch 32."""

import pytest

from modelled import tune

# Both are of the third stage, whose maps are 14 by 14.
REDUCE_1X1 = "-c 1024 -k 256 -y 1 -x 1"
MIDDLE_3X3 = "-c 256 -k 256 -y 3 -x 3 -p 1 -q 1"


def record_in(directory, pattern):
    """The values of each solver in a database of one problem."""
    [database] = directory.glob(pattern)
    [line] = database.read_text().splitlines()
    return dict(entry.split(":") for entry in line.partition("=")[2].split(";"))


# Compiling takes most of a search's time, so each has one tunable solver, of 36 candidates. Debian's
# MIOpen has no tunable solver for gfx942.
@pytest.mark.parametrize("profile, layer, tunable, rivals", [
    ("mi210", REDUCE_1X1, "ConvOclDirectFwd1x1", ["GemmFwd1x1_0_1", "ConvDirectNaiveConvFwd"]),
    ("rx6800xt", MIDDLE_3X3, "ConvHipImplicitGemmV4R4Fwd", ["GemmFwdRest", "ConvDirectNaiveConvFwd"]),
], ids=["mi210", "rx6800xt"])
def test_a_second_search_picks_the_same(tmp_path, profile, layer, tunable, rivals):
    # SEARCH takes the parameters from the system's database, if AMD has tuned the layer.
    no_databases = tmp_path / "system"
    no_databases.mkdir()

    def search(name):
        user = tmp_path / name
        tune(f"MIOpen's {name} search", "MIOpenDriver", "conv", *f"-n 32 -H 14 -W 14 {layer} -F 1 -i 1 -V 0".split(),
             profile=profile,
             env={"MIOPEN_FIND_ENFORCE": "SEARCH", "MIOPEN_DEBUG_FIND_ONLY_SOLVER": ";".join([tunable, *rivals]),
                  "MIOPEN_SYSTEM_DB_PATH": no_databases, "MIOPEN_USER_DB_PATH": user,
                  # The first search compiles every candidate, and the second none.
                  "MIOPEN_CUSTOM_CACHE_DIR": tmp_path / "kernels", "AMD_COMGR_CACHE": 0})
        parameters = record_in(user, "*.udb.txt")
        times = {solver: float(values.split(",")[0]) for solver, values in record_in(user, "*.ufdb.txt").items()}
        print(f"\n  parameters {parameters}\n  milliseconds {times}", end="")
        return parameters, times

    parameters, times = search("first")
    assert list(parameters) == [tunable]
    assert set(times) == {tunable, *rivals}
    # A clock that gave every kernel the same time would repeat itself too.
    assert times["ConvDirectNaiveConvFwd"] > 2 * times[tunable] > 0
    assert search("second") == (parameters, times)
