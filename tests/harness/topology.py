"""Reads KFD topology trees, and the ones that profiles show."""

from pathlib import Path

from harness import HOST, IS_EMULATED, ROCM7, built

TOPOLOGY = "sys/class/kfd/kfd/topology"


def kmd(*arguments: object) -> str:
    return (ROCM7 if IS_EMULATED else HOST).run(built("bin/kmd"), *arguments, preload=False).stdout


def properties(directory: Path) -> dict[str, int]:
    lines = (line.split() for line in (directory / "properties").read_text().splitlines())
    return {key: int(value) for key, value in lines if key != "sibling_map"}


def entries(directory: Path) -> list[Path]:
    """The numbered directories in a directory, in order."""
    return sorted(directory.glob("*"), key=lambda path: int(path.name))


def gpu_nodes(root: Path) -> list[Path]:
    return [node for node in entries(root / TOPOLOGY / "nodes") if properties(node)["simd_count"]]


def export(profile: object, root: Path, *options: object) -> list[Path]:
    """Writes a profile's tree under root, and returns its GPU nodes."""
    kmd("export", "--profile", profile, *options, root)
    return gpu_nodes(root)
