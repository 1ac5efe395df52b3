"""Real runtimes load code objects, and the right bytes reach the GPU."""

import json
import random

import pytest

from harness import TARGETS, built, compile_kernels, sample


@pytest.fixture(scope="module")
def objects_with_data(tmp_path_factory):
    """Code objects that end in random bytes, by profile and number of bytes."""
    directory = tmp_path_factory.mktemp("objects")

    def make(profile, size):
        output = directory / f"{profile}-{size}.hsaco"
        if not output.exists():
            data, source = directory / "data", directory / "data.s"
            data.write_bytes(random.Random(size).randbytes(size))
            source.write_text(f'.data\n.globl data\n.type data,@object\ndata: .incbin "{data}"\n')
            compile_kernels(source, TARGETS[profile], output)
        return output

    return make


def test_loads_and_reads_back(stack, profile, objects_with_data):
    stack.require_profile(profile)
    # Runtimes copy with other kernels, or with none, by size and alignment.
    sizes = [1, 4099, 65536, 2 << 20, (2 << 20) + 4093]
    files = [sample(profile), *(objects_with_data(profile, size) for size in sizes)]
    result = stack.run(built("bin/hsa_probe"), "--json", *files, profile=profile)
    assert result.stderr == ""

    report = json.loads(result.stdout)
    assert [gpu["name"] for gpu in report["agents"] if gpu["type"] == "GPU"] == [TARGETS[profile]]
    assert [entry["verified"] for entry in report["code_objects"]] == [True] * len(files)
    for entry, size in zip(report["code_objects"][1:], sizes):
        assert entry["segments"][-1]["file_size"] == size
        assert entry["verified_bytes"] > size
