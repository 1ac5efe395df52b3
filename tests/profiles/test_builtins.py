"""Each built-in profile shows what the real card showed, and fits the schema."""

import json
import re

import pytest

from harness import CAPTURES, CHECKOUT, HOST, ROCM7, capture, missing, program
from rocminfo import FIELDS, field, gpu_agents
from topology import entries, export, kmd, properties

CONFIGS = CHECKOUT / "configs"
BUILTINS = sorted(path.stem for path in CONFIGS.glob("*.json") if "schema" not in path.name)
CARDS = [name for name in BUILTINS if name != "mi300x-8gpu"]

# These say where the card was and what was beside it.
OF_THE_MACHINE = {"io_links_count", "p2p_links_count", "simd_id_base", "location_id", "domain",
                  "drm_render_minor", "max_engine_clk_ccompute"}

# A capture's sections come from several machines. Where they disagree, the profile follows one.
OTHER_SECTION_WINS = {
    "780m": {"capability", "max_engine_clk_fcompute", "size_in_bytes", "chip_rev", "external_rev"},
    "890m": {"chip_rev", "external_rev"},
    "mi308x-cpx": {"capability", "fw_version", "sdma_fw_version"},
    "rx7900xtx": {"max_engine_clk_fcompute"},
    "rx9070xt": {"capability"},
    # Which units are fused off differs from chip to chip.
    "mi50": {"cu_bitmap"},
    "rx6800": {"cu_bitmap", "Cache Info"},
}


def having(name):
    """The cards whose capture has a section."""
    return [card for card in CARDS if name in capture(card)]


def assert_agrees(card, ours, real):
    keys = set(real) - OF_THE_MACHINE - OTHER_SECTION_WINS.get(card, set())
    assert {key: ours.get(key) for key in keys} == {key: real[key] for key in keys}


def test_every_captured_card_is_built_in():
    assert sorted(path.stem for path in CAPTURES.glob("*.json")) == CARDS


@pytest.mark.parametrize("card", having("kfd_properties"))
def test_kfd_properties(card, tmp_path):
    real = capture(card)
    node = export(card, tmp_path)[0]
    assert_agrees(card, properties(node), real["kfd_properties"])
    for bank in real.get("mem_banks", []):
        assert_agrees(card, properties(node / "mem_banks/0"), bank)
    if "kfd_node" in real:
        assert (node / "name").read_text() == real["kfd_node"]["name"] + "\n"


@pytest.mark.parametrize("card", having("rocminfo"))
def test_rocminfo(card):
    real = capture(card)["rocminfo"]
    agent = gpu_agents(ROCM7.run("rocminfo", profile=card).stdout)[0]
    names = [*FIELDS, "ASIC Revision", "Coherent Host Access", "Memory Properties"]
    ours: dict[str, object] = {name: field(agent, name) for name in names}
    ours["Cache Info"] = dict(re.findall(r"^ +(L\d): +(.*?) *$", agent, re.M))
    assert_agrees(card, ours, {name: real[name] for name in ours if name in real})
    assert field(agent, "Size") == real["Pool Info"][0]["Size"]
    assert re.findall(r"amdgcn-amd-amdhsa--\S+", agent)[0] == real["ISA Info"][0]


def test_the_runtimes_own_kernels_run_on_each():
    for card in json.loads(kmd("list", "--json")):
        over_half_gib = (card["vram"] >> 31) + 1
        result = ROCM7.run(program("hsa/vram_footprint"), over_half_gib, profile=card["name"])
        assert "libkmd" not in result.stderr


@pytest.mark.parametrize("card", having("drm_dev_info"))
def test_drm_device_info(card):
    families = {"AI": 141, "NV": 143, "GC_11_0_0": 145, "GC_11_0_1": 148, "GC_11_5_0": 150,
                "GC_12_0_0": 152}
    real = capture(card)["drm_dev_info"]
    real["family"] = families[real["family"].removeprefix("AMDGPU_FAMILY_")]
    real["gb_addr_config"] = capture(card)["drm_mmr_regs"][0]["value"]
    ours = json.loads(HOST.run(program("libc/amdgpu_info"), profile=card).stdout)
    assert_agrees(card, ours, {name: real[name] for name in ours})


def peer_links(links):
    keys = ["type", "weight", "min_bandwidth", "max_bandwidth", "flags",
            "recommended_sdma_engine_id_mask"]
    # Sorted, as a real machine does not number its nodes in the order of their sockets.
    return sorted([link[key] for key in keys] for link in links if link["type"] == 11)


@pytest.mark.parametrize("card, cards, index", [("mi300x", 8, 1), ("mi210", 8, 0), ("mi300x-cpx", 8, 0)])
def test_links_of_a_full_node(card, cards, index, tmp_path):
    real = capture(card)["io_links"]
    node = export(card, tmp_path, "--gpus", cards)[index]
    ours = [properties(link) for link in entries(node / "io_links")]
    for key in ["type", "weight", "max_bandwidth", "recommended_sdma_engine_id_mask", "flags"]:
        assert ours[0][key] == real[0][key]
    # The captured CPX machine lacks its last partition.
    assert peer_links(ours[:63]) == peer_links(real)


@pytest.fixture(scope="module")
def validator():
    try:
        import jsonschema
    except ImportError:
        missing("python3-jsonschema")
    schema = json.loads((CONFIGS / "profile.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_profiles_fit_the_schema(validator, tmp_path):
    for name in BUILTINS:
        validator.validate(json.loads((CONFIGS / f"{name}.json").read_text()))
    validator.validate(json.loads(kmd("show", "--json", "mi300x-8gpu")))
    export("rx7600", tmp_path)
    validator.validate(json.loads(kmd("capture", "--root", tmp_path)))


def test_schema_reader_and_manual_agree(validator, tmp_path):
    keys = validator.schema["$defs"]["card"]["properties"]
    assert list(json.loads(kmd("show", "--json", "mi210"))["gpus"][0]) == list(keys)
    manual = (CHECKOUT / "docs/reference/profiles.md").read_text()
    assert [key for key in keys if f"`{key}`" not in manual] == []

    for example in re.findall(r"```json\n(.*?)```", manual, re.S):
        validator.validate(json.loads(example))
        (tmp_path / "example.json").write_text(example)
        kmd("check", tmp_path / "example.json")

    for key, rule in keys.items():
        if rule.get("type") == "integer":
            profile = {"version": 1, "extends": "mi210", key: rule["maximum"] + 1}
            assert not validator.is_valid(profile)
            (tmp_path / "bad.json").write_text(json.dumps(profile))
            result = HOST.run("cat", "/sys/class/kfd/kfd/dev", profile=tmp_path / "bad.json", status=1)
            assert f"{key}: expected a whole number from {rule['minimum']} to {rule['maximum']}" \
                in result.stderr
    assert not validator.is_valid({"version": 1, "gpus": [{"compute_unit": 1}]})
