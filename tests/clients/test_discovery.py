"""Every discovery tool runs, and agrees with the captures and with the others on what is there."""

import json
import re
import shlex
from dataclasses import dataclass

import pytest

from case_programs import hip_cases
from harness import HOST, MACHINE, ROCM7, built, capture, program
from rocminfo import field, gpu_agents

MIB = 1 << 20
MACHINES = {"8-gpus": ["mi300x"] * 8,
            "mixed": ["mi210", "mi210", "rx7900xtx", "mi325x", "strix-halo", "rx9070xt"]}


@dataclass
class Machine:
    profile: object
    targets: list
    names: list
    device_ids: list
    memory: list
    addresses: list

    def run(self, *arguments, **options):
        result = ROCM7.run(*arguments, profile=self.profile, **options)
        assert "libkmd" not in result.stderr
        return result.stdout

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def linked_by_xgmi(self, first, second):
        return self.targets[first] == self.targets[second]


def number(text):
    return int(text.split("(")[0])


@pytest.fixture(scope="module", params=MACHINES)
def machine(request, tmp_path_factory):
    """The profile chooses the addresses; all else that is expected is from real cards."""
    cards = MACHINES[request.param]
    # clinfo prints a bus from 0x80 on as a negative number.
    addresses = [f"0000:{0x41 + 7 * i:02x}:00.0" for i in range(len(cards))]
    profile = tmp_path_factory.mktemp("machine") / "profile.json"
    profile.write_text(json.dumps({"version": 1, "gpus": [
        {"extends": card, "pci_address": address} for card, address in zip(cards, addresses)]}))
    real = [capture(card)["rocminfo"] for card in cards]
    return Machine(profile, [gpu["Name"] for gpu in real], [gpu["Marketing Name"] for gpu in real],
                   [number(gpu["Chip ID"]) for gpu in real],
                   [number(gpu["Pool Info"][0]["Size"]) << 10 for gpu in real], addresses)


def test_rocminfo(machine):
    agents = gpu_agents(machine.run("rocminfo"))
    assert [field(agent, "Name") for agent in agents] == machine.targets
    assert [field(agent, "Marketing Name") for agent in agents] == machine.names
    assert [number(field(agent, "Size")) << 10 for agent in agents] == machine.memory
    assert [f"0000:{int(field(agent, 'BDFID')) >> 8:02x}:00.0" for agent in agents] == machine.addresses
    assert len({field(agent, "Uuid") for agent in agents}) == len(agents)


@pytest.mark.parametrize("tool", ["rocm_agent_enumerator", "amdgpu-arch"])
def test_lists_of_targets(machine, tool):
    assert machine.run(tool).split() == machine.targets


def test_clinfo(machine):
    assert re.findall(r"Device #\d+: (\w+)", machine.run("clinfo", "-l")) == machine.targets
    details = machine.run("clinfo", "--raw")
    assert re.findall(r"CL_DEVICE_BOARD_NAME_AMD +(.*)", details) == machine.names
    assert re.findall(r"CL_DEVICE_TOPOLOGY_AMD +PCI-E, (.*)", details) == machine.addresses


def test_drmdevice(machine):
    output = machine.run("drmdevice")
    assert f"Devices reported {len(machine.targets)} " in output
    found = set(re.findall(r"bus +(\w+)\n.*?device_id +(\w+)", output, re.S))
    assert sorted((f"0000:{bus}:00.0", int(device, 16)) for bus, device in found) == list(
        zip(machine.addresses, machine.device_ids))


def test_hip(machine):
    gpus = [json.loads(line) for line in machine.run(hip_cases("mi300x"), "print_devices").splitlines()]
    assert [gpu["target"].split(":")[0] for gpu in gpus] == machine.targets
    assert [gpu["pci"] + ".0" for gpu in gpus] == machine.addresses
    assert [gpu["memory"] for gpu in gpus] == machine.memory


def test_rocm_smi(machine, tmp_path):
    rows = re.findall(r"^\d+ +\d+ +(0x\w+),.*?\d+\.0W .* auto .*$", machine.run("rocm-smi"), re.M)
    assert [int(device, 16) for device in rows] == machine.device_ids

    # It looks for names through a link that only libdrm's development package has.
    (tmp_path / "libdrm_amdgpu.so").symlink_to(f"/usr/lib/{MACHINE}-linux-gnu/libdrm_amdgpu.so.1")
    cards = machine.json("rocm-smi", "--showmeminfo", "vram", "--showbus", "--showproductname",
                         env={"LD_LIBRARY_PATH": tmp_path}).values()
    assert [int(card["VRAM Total Memory (B)"]) for card in cards] == machine.memory
    assert [card["PCI Bus"].lower() for card in cards] == machine.addresses
    assert [card["Card Series"] for card in cards] == machine.names
    assert [card["GFX Version"] for card in cards] == machine.targets

    links = machine.json("rocm-smi", "--showtopo")["system"]
    for second in range(len(machine.targets)):
        for first in range(second):
            assert links[f"(Topology) Link type between DRM devices {first} and {second}"] == (
                "XGMI" if machine.linked_by_xgmi(first, second) else "PCIE")


def test_amd_smi(machine):
    assert [gpu["bdf"] for gpu in machine.json("amd-smi", "list")] == machine.addresses

    gpus = machine.json("amd-smi", "static")["gpu_data"]
    assert [gpu["asic"]["market_name"] for gpu in gpus] == machine.names
    assert [gpu["asic"]["target_graphics_version"] for gpu in gpus] == machine.targets
    assert [gpu["bus"]["bdf"] for gpu in gpus] == machine.addresses
    assert [gpu["vram"]["size"]["value"] * MIB for gpu in gpus] == machine.memory

    gpus = machine.json("amd-smi", "metric")["gpu_data"]
    assert [gpu["mem_usage"]["total_vram"]["value"] * MIB for gpu in gpus] == machine.memory

    for first, gpu in enumerate(machine.json("amd-smi", "topology")):
        assert [link["link_type"] for link in gpu["links"]] == [
            "SELF" if second == first else "XGMI" if machine.linked_by_xgmi(first, second) else "PCIE"
            for second in range(len(machine.targets))]


@pytest.mark.parametrize("card", ["mi300x", "rx7900xtx", "strix-halo"])
def test_sensors_are_the_profiles(card, tmp_path):
    profile = tmp_path / "profile.json"
    profile.write_text(json.dumps({
        "version": 1, "extends": card, "power_cap_w": 123, "idle_power_w": 17,
        "idle_temperature_c": 29, "idle_clock_mhz": 611, "idle_memory_clock_mhz": 412}))
    [row] = re.findall(r"^0 .*", ROCM7.run("rocm-smi", profile=profile).stdout, re.M)
    assert {"29.0°C", "17.0W", "611Mhz", "412Mhz", "123.0W"} <= set(row.split())

    [gpu] = json.loads(ROCM7.run("amd-smi", "metric", "--json", profile=profile).stdout)["gpu_data"]
    assert gpu["temperature"]["hotspot" if card == "mi300x" else "edge"]["value"] == 29
    assert gpu["power"]["socket_power"]["value"] == 17
    clocks = gpu["clock"]
    assert (clocks.get("apu_average_gfxclk_frequency") if card == "strix-halo"
            else clocks["gfx_0"]["clk"])["value"] == 611


def test_partitions():
    gpus = json.loads(ROCM7.run("amd-smi", "list", "--json", profile="mi300x-cpx").stdout)
    assert [gpu["partition_id"] for gpu in gpus] == list(range(8))
    result = ROCM7.run("rocm-smi", "--showcomputepartition", "--showtopo", "--json", profile="mi300x-cpx")
    assert json.loads(result.stdout)["card0"]["Compute Partition"] == "CPX"


def test_sixty_four_gpus():
    assert len(gpu_agents(ROCM7.run("rocminfo", profile="mi300x-cpx", env={"KMD_GPUS": 8}).stdout)) == 64


def test_vram_in_use_is_live():
    before, during, after = map(int, HOST.run(program("hsa/vram_in_use"), profile="mi210").stdout.split())
    assert (during - before, after) == (1 << 30, before)


def with_mount(mount, *command, **options):
    """Runs a command with the library preloaded, in a namespace that has one more mount."""
    if HOST.run("unshare", "-rm", "true", preload=False, status=None).returncode:
        pytest.skip("no user namespaces to mount in")
    script = f'mount {shlex.join(map(str, mount))} && LD_PRELOAD=$0 exec "$@"'
    return HOST.run("unshare", "-rm", "sh", "-c", script, built("lib/libkmd.so"), *command,
                    preload=False, **options)


def test_the_hosts_amd_gpus_are_hidden(tmp_path):
    devices = {"0000:e1:00.0": ("0x1002", "0x030000"), "0000:e1:00.1": ("0x1002", "0x040300"),
               "0000:e2:00.0": ("0x10de", "0x030000")}
    for address, (vendor, kind) in devices.items():
        device = tmp_path / "pci/devices" / address
        device.mkdir(parents=True)
        (device / "vendor").write_text(vendor + "\n")
        (device / "class").write_text(kind + "\n")
    listing = with_mount(["--bind", tmp_path, "/sys/bus"], "ls", "/sys/bus/pci/devices").stdout.split()
    assert len(listing) == 3  # with the emulated card
    assert set(listing) & set(devices) == {"0000:e1:00.1", "0000:e2:00.0"}
