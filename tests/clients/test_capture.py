"""Topology trees of real machines survive capture and replay."""

import tarfile

import pytest

from harness import CAPTURES, HOST, SID, built, capture
from test_rocminfo import field, gpu_agents
from topology import TOPOLOGY, gpu_nodes, kmd, properties


def capture_tree(name, tmp_path):
    """Returns the real tree's GPU nodes, and a profile captured from it."""
    capture(name)
    with tarfile.open(CAPTURES / f"sysfs/{name}.tar.gz") as archive:
        archive.extractall(tmp_path)
    root = tmp_path / "real"
    (root / TOPOLOGY).parent.mkdir(parents=True)
    (tmp_path / name / "topology").rename(root / TOPOLOGY)
    profile = tmp_path / "captured.json"
    profile.write_text(kmd("capture", "--root", root))
    return gpu_nodes(root), profile


@pytest.mark.parametrize("name, count", [("780m", 1), ("mi308x-cpx", 32), ("mi300x-cpx", 63)])
def test_replay(name, count, tmp_path):
    nodes, profile = capture_tree(name, tmp_path)
    assert len(nodes) == count
    copy = tmp_path / "copy"
    HOST.run("cp", "-r", f"/{TOPOLOGY}/nodes", copy, profile=profile)
    for node in nodes:
        for file in [*node.rglob("properties"), *node.glob("gpu_id"), *node.glob("name")]:
            replayed = copy / file.relative_to(node.parent)
            assert replayed.read_text() == file.read_text(), replayed

    agents = gpu_agents(SID.run("rocminfo", profile=profile).stdout)
    assert [(int(field(agent, "BDFID")), int(field(agent, "Compute Unit"))) for agent in agents] == [
        (real["location_id"], real["simd_count"] // real["simd_per_cu"])
        for real in map(properties, nodes)]


def test_a_capture_under_the_library_is_of_the_emulated_machine(tmp_path):
    profile = tmp_path / "captured.json"
    profile.write_text(HOST.run(built("bin/kmd"), "capture", profile="mi210", env={"KMD_GPUS": 2}).stdout)
    serial = HOST.run("cat", "/sys/class/drm/card0/device/unique_id", profile="mi210").stdout
    assert str(int(serial, 16)) not in profile.read_text()
    agents = gpu_agents(SID.run("rocminfo", profile=profile).stdout)
    assert [field(agent, "Marketing Name") for agent in agents] == ["AMD Instinct MI210"] * 2
