"""Usage: bundle_seeds.py CODE_OBJECT DIRECTORY. Writes a small file of each kind of container."""

import struct
import subprocess
import sys
from pathlib import Path

from bundles import HOST_ID, MAGIC, METHODS, bundle, compressed, hip_id


def offload_binary(image: bytes) -> bytes:
    strings = b"triple\0amdgcn-amd-amdhsa\0arch\0gfx942\0"
    entry_at, pairs_at, strings_at, image_at = 32, 72, 104, 144
    pairs = [strings_at + strings.index(word) for word in (b"triple", b"amdgcn", b"arch", b"gfx")]
    header = struct.pack("<4sI3Q", b"\x10\xff\x10\xad", 1, image_at + len(image), entry_at, 40)
    entry = struct.pack("<2HI4Q", 1, 1, 0, pairs_at, 2, image_at, len(image))
    return (header + entry + struct.pack("<4Q", *pairs) + strings).ljust(image_at, b"\0") + image


def main(code_object: bytes, directory: Path) -> None:
    # With a header in place of a code object, most mutations fall on the container.
    header = code_object[:64]
    small = bundle([(HOST_ID, b""), (hip_id("gfx942:xnack-"), header),
                    (hip_id("gfx1100"), b"BC\xc0\xde")])
    seeds = {
        "code-object": code_object,
        "header": header,
        "bundle": small,
        "whole-bundle": bundle([(hip_id("gfx942"), code_object)]),
        "offload-binary": offload_binary(header) + offload_binary(small),
        "padded": small + bytes(9) + compressed(small),
        **{f"{method}{version}": compressed(small, version, method) * 2
           for method in METHODS for version in (1, 2, 3)},
    }
    directory.mkdir(exist_ok=True)
    for name, data in seeds.items():
        (directory / name).write_bytes(data)
    (directory / "archive").unlink(missing_ok=True)
    for command in (["objcopy", "-I", "binary", "-O", "elf64-little",
                     "--rename-section", ".data=.hip_fatbin",
                     "--add-section", ".llvm.offloading=offload-binary",
                     "--add-section", f"{MAGIC.decode()}{hip_id('gfx942')}=header",
                     "padded", "host-object-with-a-long-name"],
                    ["ar", "rc", "archive", "bundle", "host-object-with-a-long-name", "header"]):
        subprocess.run(command, cwd=directory, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_bytes(), Path(sys.argv[2]))
