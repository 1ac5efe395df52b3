"""Topology trees of real machines survive capture and replay."""

import os
import tarfile
from pathlib import Path

import pytest

from harness import CHECKOUT, HOST, ROCM7, built, capture
from rocminfo import field, gpu_agents
from topology import TOPOLOGY, gpu_nodes, kmd, properties

# Whole trees have licences of their own, and are not part of the project.
TREES = Path(os.environ.get("KMD_TREES_DIR", CHECKOUT.parent / "shared/hardware/sysfs"))


def write_properties(directory, values):
    directory.mkdir(parents=True)
    (directory / "properties").write_text("".join(f"{key} {value}\n" for key, value in values.items()))


def caches(summary):
    for group in summary:
        fields = {key: value for key, value in group.items()
                  if not key.startswith(("count", "sibling", "first"))}
        siblings = ",".join(str(int(i < group["sibling_map_ones"]))
                            for i in range(group["sibling_map_entries"]))
        for i in range(group["count"]):
            yield {"processor_id_low": group["first_processor_id_low"] + i, **fields,
                   "sibling_map": siblings}


def write_tree(real, cpus, gpus, root):
    """A machine of copies of one captured node, each with a key that libkmd does not know."""
    nodes = root / TOPOLOGY / "nodes"
    for number in range(cpus):
        write_properties(nodes / str(number), {"cpu_cores_count": 8, "simd_count": 0})
    for gpu in range(gpus):
        number, values = cpus + gpu, dict(real["kfd_properties"], future_key=gpu)
        node = nodes / str(number)
        values["location_id"] += (gpu // 4 << 8) + gpu % 4
        values["drm_render_minor"] += gpu
        write_properties(node, values)
        (node / "name").write_text(real["kfd_node"]["name"] + "\n")
        (node / "gpu_id").write_text(f"{real['kfd_node']['gpu_id'] + gpu}\n")
        lists = {"mem_banks": real["mem_banks"], "caches": caches(real["caches_summary"])}
        for kind in "io_links", "p2p_links":
            lists[kind] = [{**link, "node_from": number,
                            "node_to": cpus if link["node_to"] == number else link["node_to"]}
                           for link in real.get(kind, [])]
        for kind, entries in lists.items():
            for index, entry in enumerate(entries):
                write_properties(node / kind / str(index), entry)


def check_replay(root, count):
    nodes, profile, copy = gpu_nodes(root), root / "captured.json", root / "copy"
    assert len(nodes) == count
    profile.write_text(kmd("capture", "--root", root))
    HOST.run("cp", "-r", f"/{TOPOLOGY}/nodes", copy, profile=profile)
    for node in nodes:
        for file in [*node.rglob("properties"), *node.glob("gpu_id"), *node.glob("name")]:
            replayed = copy / file.relative_to(node.parent)
            assert replayed.read_text() == file.read_text(), replayed

    agents = gpu_agents(ROCM7.run("rocminfo", profile=profile).stdout)
    assert [(int(field(agent, "BDFID")), int(field(agent, "Compute Unit"))) for agent in agents] == [
        (real["location_id"], real["simd_count"] // real["simd_per_cu"])
        for real in map(properties, nodes)]


@pytest.mark.parametrize("name, cpus, gpus", [("780m", 1, 1), ("mi308x-cpx", 2, 32)])
def test_replay_of_captured_values(name, cpus, gpus, tmp_path):
    write_tree(capture(name), cpus, gpus, tmp_path)
    check_replay(tmp_path, gpus)


@pytest.mark.skipif(not TREES.is_dir(), reason="no whole trees in KMD_TREES_DIR")
@pytest.mark.parametrize("name, count", [("780m", 1), ("mi308x-cpx", 32), ("mi300x-cpx", 63)])
def test_replay_of_a_whole_tree(name, count, tmp_path):
    with tarfile.open(TREES / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path)
    (tmp_path / TOPOLOGY).parent.mkdir(parents=True)
    (tmp_path / name / "topology").rename(tmp_path / TOPOLOGY)
    check_replay(tmp_path, count)


def test_a_capture_under_the_library_is_of_the_emulated_machine(tmp_path):
    profile = tmp_path / "captured.json"
    profile.write_text(HOST.run(built("bin/kmd"), "capture", profile="mi210", env={"KMD_GPUS": 2}).stdout)
    serial = HOST.run("cat", "/sys/class/drm/card0/device/unique_id", profile="mi210").stdout
    assert str(int(serial, 16)) not in profile.read_text()
    agents = gpu_agents(ROCM7.run("rocminfo", profile=profile).stdout)
    assert [field(agent, "Marketing Name") for agent in agents] == ["AMD Instinct MI210"] * 2
