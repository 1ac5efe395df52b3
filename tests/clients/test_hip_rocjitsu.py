"""A rocjitsu config, retargeted as MIOpen's CI does it, gives HIP that GPU."""

import json

import pytest

from case_programs import hip_cases
from harness import ROCM7, built

# The target, its gfx_target_version, and the CU count.
GPUS = [("gfx942", 90402, 304), ("gfx942", 90402, 228), ("gfx950", 90500, 256),
        ("gfx90a", 90010, 104), ("gfx1100", 110000, 96), ("gfx1101", 110001, 54),
        ("gfx1200", 120000, 32), ("gfx1201", 120001, 64)]


@pytest.mark.parametrize("target, version, compute_units", GPUS)
def test_target_and_count(tmp_path, target, version, compute_units):
    rdna = version >= 100000
    simd_per_cu = 2 if rdna else 4
    config = tmp_path / "config.json"
    config.write_text(json.dumps({
        "vm": {"arch": "rdna3" if rdna else "cdna3", "gpu": {"device": {
            "gfx_target_version": version, "local_mem_size": 16 << 30,
            "wave_front_size": 32 if rdna else 64, "simd_per_cu": simd_per_cu,
            "simd_count": compute_units * simd_per_cu, "num_cu_per_sh": compute_units,
            "num_shader_engines": 1, "num_shader_arrays_per_engine": 1}}},
        "topology": {"root": {"children": [] if rdna else [{"name": "xcd[0:8]"}]}},
    }))
    report = json.loads(ROCM7.run(built("bin/hsa_probe"), "--json", env={"RJ_CONFIG": config}).stdout)
    assert (report["agents"][-1]["name"], report["agents"][-1]["compute_units"]) == (target, compute_units)

    gpu = json.loads(ROCM7.run(hip_cases("mi300x"), "print_devices", env={"RJ_CONFIG": config}).stdout)
    assert gpu["target"].split(":")[0] == target
    assert gpu["multiprocessors"] == compute_units // (2 if rdna else 1)
