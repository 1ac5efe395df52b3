"""hsa_probe on what people ship: bundles, libraries, executables, objects and archives."""

import hashlib
import json
import struct

import pytest

from bundles import HOST_ID, MAGIC, METHODS, bundle, compressed, hip_id
from harness import HOST, MACHINE, ROCM7, built, compile_kernels, sample
from test_hsa_probe import probe

# With no header of HIP's, a compilation takes a fraction of the time.
KERNEL = """
extern "C" int __hipPopCallConfiguration(...);
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" __attribute__((global)) void NAME(int *out) { *out = 1; }
"""
BUILD = """
hip="hipcc -nogpuinc -nogpulib -fPIC"
both="--offload-arch=gfx942 --offload-arch=gfx1100"
$hip $both -DNAME=first --genco kernel.hip -o genco.co
$hip $both -DNAME=first --genco --offload-compress kernel.hip -o compressed.co
$hip $both -DNAME=first -c kernel.hip -o first.o
$hip $both -DNAME=second -c --offload-compress kernel.hip -o second.o
$hip --offload-arch=gfx1100 -DNAME=third -c --offload-compress kernel.hip -o third.o
$hip $both -DNAME=first -c --offload-new-driver kernel.hip -o new.o
$hip $both -DNAME=first -c -fgpu-rdc --no-offload-new-driver kernel.hip -o rdc.o
$hip $both -DNAME=first -c -fgpu-rdc --offload-new-driver kernel.hip -o new-rdc.o
$hip $both -fgpu-rdc --hip-link -shared rdc.o -o rdc.so
$hip -DNAME=first --genco -mcode-object-version=6 kernel.hip -o variants.co \\
    --offload-arch=gfx942:xnack+ --offload-arch=gfx942:xnack- --offload-arch=gfx90a:sramecc- \\
    --offload-arch=gfx9-4-generic --offload-arch=gfx11-generic --offload-arch=gfx12-generic
clang -shared first.o second.o third.o -lamdhip64 -o library.so
clang main.c first.o second.o -lamdhip64 -s -o program
ar rc archive.a first.o main.c second.o
"""
LIBRARIES = f"/usr/lib/{MACHINE}-linux-gnu"


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """A directory of what hipcc makes."""
    directory = tmp_path_factory.mktemp("shipped")
    (directory / "kernel.hip").write_text(KERNEL)
    (directory / "main.c").write_text("int main(void) { return 0; }\n")
    ROCM7.run("sh", "-ec", BUILD, cwd=directory, preload=False, timeout=600)
    return directory


@pytest.fixture
def two_targets():
    return bundle([(HOST_ID, b""), (hip_id("gfx1100"), sample("rx7900xtx").read_bytes()),
                   (hip_id("gfx90a"), sample("mi210").read_bytes())])


def listing(*files, **options):
    result = HOST.run(built("bin/hsa_probe"), "--list", "--json", *files, preload=False, **options)
    return json.loads(result.stdout)


def refusals(directory, contents):
    """The message for each of these files, all of which must be refused."""
    for number, data in enumerate(contents):
        (directory / str(number)).write_bytes(data)
    entries = listing(*range(len(contents)), cwd=directory, status=5)["code_objects"]
    errors = {entry["path"]: entry["error"] for entry in entries if "error" in entry}
    assert {error["kind"] for error in errors.values()} == {"bad_file"}
    return [errors[str(number)]["message"] for number in range(len(contents))]


def loaded(report):
    assert all(entry["verified"] for entry in report["code_objects"])
    return [(entry["target"], *(kernel["name"] for kernel in entry["kernels"]))
            for entry in report["code_objects"]]


def passed_over(report):
    [file] = report["files"]
    return {group["target"]: (group["reason"], group["bundles"]) for group in file["passed_over"]}


def with_section(directory, name, data):
    (directory / "section").write_bytes(data)
    HOST.run("objcopy", "--add-section", f"{name}={directory}/section", "/bin/true",
             directory / "host", preload=False)
    return directory / "host"


@pytest.mark.parametrize("name, kernels", [
    ("genco.co", ["first"]), ("compressed.co", ["first"]), ("first.o", ["first"]),
    ("second.o", ["second"]), ("new.o", ["first"]), ("rdc.so", ["first"]),
    ("program", ["first", "second"]), ("archive.a", ["first", "second"])])
def test_loads_what_hipcc_makes(shipped, name, kernels):
    report, _ = probe(shipped / name, stack=ROCM7, profile="mi300x")
    assert loaded(report) == [("gfx942", kernel) for kernel in kernels]
    assert passed_over(report) == {"gfx1100": ("processor", list(range(1, len(kernels) + 1)))}


def test_finds_the_bytes_that_the_bundler_does(shipped, tmp_path):
    ROCM7.run("clang-offload-bundler", "--unbundle", "--type=o", f"--input={shipped}/compressed.co",
              f"--targets={hip_id('gfx942')}", f"--output={tmp_path}/out", preload=False)
    [entry] = probe(shipped / "compressed.co", stack=ROCM7, profile="mi300x")[0]["code_objects"]
    assert entry["sha256"] == hashlib.sha256((tmp_path / "out").read_bytes()).hexdigest()
    assert (entry["entry_id"], entry["compression"]) == (hip_id("gfx942"), "zstd")


def test_says_which_bundles_had_nothing_for_the_gpu(shipped):
    text = ROCM7.run(built("bin/hsa_probe"), "library.so", profile="mi300x", cwd=shipped).stdout
    assert f"Code object library.so: bundle 2: {hip_id('gfx942')}\n" in text
    assert text.endswith(
        "File library.so\n  verified     2 code objects, from 2 of 3 bundles\n"
        "  passed over  gfx1100, 3 code objects: "
        "for another processor than gfx942:sramecc+:xnack-\n")


def test_each_gpu_of_a_mixed_machine_gets_its_own(shipped, tmp_path):
    profile = tmp_path / "mixed.json"
    profile.write_text('{"version": 1, "gpus": ["mi300x", "rx7900xtx", "mi210"]}')
    report, _ = probe(shipped / "genco.co", stack=ROCM7, profile=profile)
    nodes = {agent["name"]: [agent["node"]] for agent in report["agents"]}
    assert {entry["target"]: entry["nodes"] for entry in report["code_objects"]} == {
        target: nodes[target] for target in ("gfx942", "gfx1100")}
    assert passed_over(report) == {}


@pytest.mark.parametrize("profile, xnack, fitting, other_features", [
    ("mi300x", 0, {"gfx942:xnack-", "gfx9-4-generic"}, {"gfx942:xnack+"}),
    ("mi300x", 1, {"gfx942:xnack+", "gfx9-4-generic"}, {"gfx942:xnack-"}),
    ("mi350x", 0, {"gfx9-4-generic"}, set()),
    ("strix-halo", 0, {"gfx11-generic"}, set()),
    ("rx9070xt", 0, {"gfx12-generic"}, set())])
def test_features_and_generic_targets(shipped, profile, xnack, fitting, other_features):
    report, _ = probe(shipped / "variants.co", stack=ROCM7, profile=profile, env={"HSA_XNACK": xnack})
    assert {target for target, _ in loaded(report)} == fitting
    reasons = {target: reason for target, (reason, _) in passed_over(report).items()}
    assert {target for target in reasons if reasons[target] == "features"} == other_features
    assert len(reasons) + len(fitting) == 6


def test_nothing_fits(stack, shipped):
    report, errors = probe(shipped / "variants.co", stack=stack, status=6)
    assert passed_over(report)["gfx90a:sramecc-"] == ("features", [1])
    assert len(passed_over(report)) == 6
    assert "gfx90a:sramecc-, gfx942:xnack+, gfx942:xnack-, but this machine has gfx90a:" in errors


@pytest.mark.parametrize("name", ["rdc.o", "new-rdc.o"])
def test_bitcode_is_listed_and_called_unlinked(shipped, name):
    entries = listing(shipped / name)["code_objects"]
    assert {(entry["target"], entry["format"], entry["bundle"]) for entry in entries} == {
        ("gfx942", "bitcode", 1), ("gfx1100", "bitcode", 1)}
    assert "not linked: LLVM bitcode" in probe(shipped / name, status=5)[1]


def test_a_code_object_in_an_offload_binary(tmp_path):
    """OpenMP's linked programs hold theirs so."""
    (tmp_path / "image.o").write_bytes(sample("mi210").read_bytes())
    ROCM7.run("llvm-offload-binary", "--image=file=image.o,triple=amdgcn-amd-amdhsa,arch=gfx90a",
              "-o", "packaged", cwd=tmp_path, preload=False)
    packaged = (tmp_path / "packaged").read_bytes()
    report, _ = probe(with_section(tmp_path, ".llvm.offloading", packaged * 2))
    assert [target for target, *_ in loaded(report)] == ["gfx90a"] * 2
    assert all("truncated" in message for message in refusals(
        tmp_path, [packaged[:length] for length in (2, 20, 100, len(packaged) - 1)]))


def test_a_bundle_in_an_offload_binary(tmp_path, two_targets):
    (tmp_path / "image.fatbin").write_bytes(compressed(two_targets))
    ROCM7.run("llvm-offload-binary", "--image=file=image.fatbin,triple=amdgcn-amd-amdhsa",
              "-o", "packaged", cwd=tmp_path, preload=False)
    [file] = probe(tmp_path / "packaged")[0]["files"]
    assert (file["targets"], file["verified_bundles"], file["bundles"]) == (["gfx1100", "gfx90a"], 1, 1)


def test_list_needs_no_gpu_and_no_runtime(shipped):
    result = HOST.run(built("bin/hsa_probe"), "--list", "library.so", "rdc.o", sample("mi210"),
                      cwd=shipped, preload=False, env={"LD_DEBUG": "files"})
    assert "libelf" in result.stderr and "libhsa" not in result.stderr
    assert result.stdout == (
        "library.so\n  gfx1100, 3 code objects\n  gfx942, 2 code objects\n"
        "rdc.o\n  gfx1100, 1 image (bitcode)\n  gfx942, 1 image (bitcode)\n"
        f"{sample('mi210')}\n  gfx90a, 1 code object\n")
    assert "needs a file" in HOST.run(built("bin/hsa_probe"), "--list", status=2).stderr


def test_list_agrees_with_the_bundler(shipped):
    ids = ROCM7.run("clang-offload-bundler", "--list", "--type=o", f"--input={shipped}/variants.co",
                    preload=False).stdout.split()
    ids.remove(HOST_ID)
    assert sorted(map(hip_id, listing(shipped / "variants.co")["files"][0]["targets"])) == sorted(ids)
    members = [entry["member"] for entry in listing(shipped / "archive.a")["code_objects"]]
    assert members == ["first.o"] * 2 + ["second.o"] * 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_kind_of_compression(tmp_path, two_targets, version, method):
    one = compressed(two_targets, version, method)
    (tmp_path / "one").write_bytes(one)
    # The bundler vouches for this file, which it would not write.
    assert hip_id("gfx90a") in ROCM7.run("clang-offload-bundler", "--list", "--type=o",
                                         f"--input={tmp_path}/one", preload=False).stdout
    report, _ = probe(with_section(tmp_path, ".hip_fatbin", one + one + bytes(4001) + two_targets))
    assert [(entry["bundle"], entry.get("compression"), entry["verified"])
            for entry in report["code_objects"]] == [(1, method, True), (2, method, True),
                                                     (3, None, True)]


def test_other_entries_are_passed_over(tmp_path):
    (tmp_path / "empty.cl").write_text("kernel void k() {}")
    unlinked = compile_kernels(tmp_path / "empty.cl", "gfx1030", tmp_path / "empty.o", "-c")
    (tmp_path / "file").write_bytes(bundle([
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07"),
        ("openmp-nvptx64-nvidia-cuda--sm_80", b".version 8.0"),
        (hip_id("gfx1030"), unlinked.read_bytes()), (hip_id("gfx906"), b""),
        ("hip-amdgcn-amd-amdhsa-gfx90a", sample("mi210").read_bytes())]))
    report, _ = probe(tmp_path / "file")
    assert [target for target, *_ in loaded(report)] == ["gfx90a"]
    assert {group["target"]: group["format"] for group in report["files"][0]["passed_over"]} == {
        "amdgcnspirv": "spirv", "sm_80": "unknown", "gfx1030": "relocatable", "gfx906": "empty"}


def test_the_features_of_an_entrys_id_count(tmp_path):
    """HIP chooses by the ID, so it would not load this."""
    (tmp_path / "file").write_bytes(bundle([(hip_id("gfx90a:xnack+"), sample("mi210").read_bytes())]))
    assert passed_over(probe(tmp_path / "file", status=6)[0]) == {"gfx90a:xnack+": ("features", [1])}


def test_a_bad_entry_does_not_stop_the_others(tmp_path):
    good = sample("mi210").read_bytes()
    (tmp_path / "file").write_bytes(b"".join(
        bundle([(hip_id("gfx90a"), data)])
        for data in (good[:2000], good[:20], b"junk", sample("mi300x").read_bytes(), good)))
    report, errors = probe("file", cwd=tmp_path, status=5)
    causes = ["truncated", "truncated", "not a code object", "mislabelled"]
    assert [line.split(": ")[1:5] for line in errors.splitlines()] == [
        ["file", f"bundle {number}", hip_id("gfx90a"), cause] for number, cause in enumerate(causes, 1)]
    assert report["code_objects"][-1]["verified"]


def test_every_truncation_is_called_that(tmp_path, shipped, two_targets):
    wholes = [two_targets, (shipped / "library.so").read_bytes(),
              *(compressed(two_targets, version, method) for version in (1, 2, 3) for method in METHODS)]
    cuts = [whole[:length] for whole in wholes
            for length in (*range(1, 160, 7), *range(160, len(whole), 997), len(whole) - 1)]
    archive = (shipped / "archive.a").read_bytes()
    cuts += [archive[:length] for length in (30, archive.index(b"second.o/") + 30, len(archive) - 9)]
    assert [message for message in refusals(tmp_path, cuts) if "truncated" not in message] == []


def test_damage_is_named(tmp_path, two_targets):
    def changed(data, offset, form, value):
        data = bytearray(data)
        struct.pack_into(form, data, offset, value)
        return bytes(data)

    packed, table = compressed(two_targets), len(MAGIC) + 8
    cases = [
        (changed(two_targets, len(MAGIC), "<Q", 1 << 62), "entries, not 1 to the limit of 1024"),
        (changed(two_targets, table + 16, "<Q", 1 << 63), "ID has 9223372036854775808 bytes"),
        (changed(two_targets, table + 8, "<Q", (1 << 64) - 1), "takes 18446744073709551615 bytes"),
        (changed(two_targets, table + 8, "<Q", 5000), "entries overlap"),
        (two_targets + b"\0\0junk", f"bundle 2: damaged: offset {len(two_targets) + 2} holds neither"),
        (bundle([(HOST_ID, b"")]), "only for the host"),
        (changed(packed, 4, "<H", 4), "format version 4"),
        (changed(packed, 6, "<H", 2), "neither zlib nor zstd"),
        (changed(packed, 8, "<Q", 0), "smaller than its header"),
        (changed(packed, 24, "<Q", 1), "does not match its hash"),
        (changed(packed, 32, "<I", 0), "zstd cannot decompress"),
        (compressed(packed), "not a binary offload bundle"),
        (compressed(two_targets, claimed_size=len(two_targets) + 1), "decompresses to"),
        *((compressed(two_targets, 2, method, claimed_size=99), f"{method} cannot decompress it to 99")
          for method in METHODS),
        (b"!<thin>\n", "thin archive"),
    ]
    for message, (_, cause) in zip(refusals(tmp_path, [data for data, _ in cases]), cases):
        assert cause in message


def test_limits(tmp_path, two_targets):
    host_only = bundle([(HOST_ID, b"")])
    cases = [
        (compressed(two_targets, claimed_size=1 << 40), "over the limit of 16 GiB"),
        (compressed(two_targets, claimed_size=1 << 30), "over the limit for a file this small"),
        (compressed(host_only + bytes(32 << 20)) * 20, "bundle 9: it would decompress"),
        (host_only * 65537, "limit of 65536 bundles"),
        (compressed(bundle([(HOST_ID, b"")] * 1024)) * 257, "limit of 262144 entries"),
        (bundle((hip_id(f"gfx{number}"), b"") for number in range(257)), "limit of 256 targets"),
    ]
    for message, (_, cause) in zip(refusals(tmp_path, [data for data, _ in cases]), cases):
        assert cause in message


def test_a_debug_file_is_called_that(shipped, tmp_path):
    HOST.run("objcopy", "--only-keep-debug", shipped / "library.so", tmp_path / "debug", preload=False)
    assert "as in a debug file" in probe(tmp_path / "debug", status=5)[1]


def test_a_crash_is_blamed_on_its_entry(tmp_path, two_targets):
    source, shim = tmp_path / "shim.c", tmp_path / "shim.so"
    source.write_text("#include <stdlib.h>\nint hsa_executable_freeze(void) { abort(); }")
    HOST.run("cc", "-shared", "-fPIC", source, "-Wl,--no-as-needed", HOST.runtime(), "-o", shim,
             preload=False)
    (tmp_path / "file").write_bytes(two_targets)
    report, errors = probe("--runtime", shim, "file", cwd=tmp_path, status=1)
    assert f"file: bundle 1: {hip_id('gfx90a')}: the runtime crashed" in errors
    assert report["code_objects"][0]["error"]["kind"] == "runtime_error" and not report["ok"]


def rocblas_files():
    files = ROCM7.run("find", f"{LIBRARIES}/rocblas", "-name", "*gfx942*co", preload=False).stdout
    return sorted(files.split())


@pytest.mark.parametrize("step", [15, pytest.param(1, marks=pytest.mark.full)], ids=["some", "all"])
def test_rocblas_kernels(step):
    files = rocblas_files()[::step]
    assert {file.rsplit(".")[-1] for file in files} == {"co", "hsaco"}
    report, _ = probe(*files, stack=ROCM7, profile="mi300x", timeout=900)
    assert [entry["path"] for entry in report["code_objects"]] == files
    assert all(entry["verified"] and entry["kernels"] for entry in report["code_objects"])


@pytest.mark.parametrize("name", ["librocrand.so.1",
                                  pytest.param("librocblas.so.5", marks=pytest.mark.full)])
def test_rocm_libraries(name):
    path = f"{LIBRARIES}/{name}"
    # The host's code has a record of 24 bytes for each bundle that it registers.
    sections = ROCM7.run("size", "-A", path, preload=False).stdout.split()
    bundle_count = int(sections[sections.index(".hipFatBinSegment") + 1]) // 24
    report, _ = probe(path, stack=ROCM7, profile="mi300x", timeout=900)
    assert [entry["bundle"] for entry in report["code_objects"] if entry["verified"]] == list(
        range(1, bundle_count + 1))
    assert passed_over(report)["gfx1100"][0] == "processor"
