#!/usr/bin/env python3
"""check_includes.py FILE...: the includes of these files of kmd/ point one way.

Paths are relative to the checkout, which must be the working directory.
"""

import os
import re
import sys
from pathlib import Path
from typing import Iterator

# The parts of each folder, lowest first. A part may include itself and those before it.
# A part is a folder, or the source and header of one name.
LAYERS = {
    "kmd": ["abi", "base", "profile", "shader", "observe", "hsa_tool", "gpu", "drm", "kfd", "sysfs",
            "preload"],
    "kmd/observe": ["options", "tool_hooks", "report", "pieces", "check", "checker", "stops",
                    "timing", "counters", "timeline", "coverage"],
    "kmd/gpu": ["settings", "clock", "device", "memory", "queue", "packets", "process_status", "system"],
    "kmd/shader": ["shader", "isa", "ir", "translate", "wave", "memory", "image", "steps", "jit",
                   "exec"],
}

INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<(kmd/[^>]+)>)')


def part_of(path: Path, folder: str) -> str | None:
    """The part of the folder that the path is in, if it is in the folder."""
    return Path(path.relative_to(folder).parts[0]).stem if path.is_relative_to(folder) else None


def includes_of(path: Path) -> Iterator[tuple[int, Path]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            name = match[1] or match[2]
            beside = path.parent / name
            yield number, Path(os.path.normpath(beside if beside.exists() else name))


def problems_of(path: Path) -> Iterator[str]:
    for folder, order in LAYERS.items():
        own = part_of(path, folder)
        if own is None:
            continue
        if own not in order:
            yield f"{path}: {folder}/{own} has no place among the layers of {Path(__file__).name}"
            continue
        for number, included in includes_of(path):
            other = part_of(included, folder)
            if other in order[order.index(own) + 1:]:
                yield f"{path}:{number}: {folder}/{own} may not include {folder}/{other}, which is above it"


if __name__ == "__main__":
    problems = [problem for name in sys.argv[1:] for problem in problems_of(Path(name))]
    sys.exit("\n".join(problems) or None)
