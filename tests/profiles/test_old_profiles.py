"""A profile that an earlier release wrote still opens, whole.

old/VERSION holds what that release's `kmd show` and `kmd capture` printed. Never edit or
regenerate those files.
"""

import json

import pytest

from harness import HOST, TESTS, built

PROFILES = sorted((TESTS / "profiles/old").glob("*/*.json"))


def assert_kept(old, new, place):
    """Later releases may add keys, but every old value must be there."""
    if isinstance(old, dict):
        for key in old.keys() - {"extends"}:
            assert key in new, f"{place}: {key} is lost"
            assert_kept(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), place
        for index, pair in enumerate(zip(old, new)):
            assert_kept(*pair, f"{place}[{index}]")
    else:
        assert old == new, place


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_value_is_read(path):
    old = json.loads(path.read_text())
    new = json.loads(HOST.run(built("bin/kmd"), "show", path, preload=False).stdout)
    # A profile also inherits the sources of the one that it extends.
    assert set(old.pop("sources")) <= set(new["sources"])
    assert_kept(old, new, path.name)


def test_a_capture_still_replays():
    path = TESTS / "profiles/old/0.1.0/capture.json"
    old = json.loads(path.read_text())
    node = f"/sys/class/kfd/kfd/topology/nodes/{len(old['cpu_nodes'])}"
    captured = old["gpus"][0]["nodes"][0]["properties"]
    assert HOST.run("cat", f"{node}/properties", profile=path).stdout == "".join(
        f"{key} {value}\n" for key, value in captured.items())
