"""The tables of cases that the tests of rocBLAS, hipBLASLt and rocSPARSE read.

Each is an array of the library's struct Arguments, after one struct of filler between two tags.
The programs take minutes to read a whole table, so they get one that holds only the sample.
"""

import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from job import files_in_root
from outcome import CannotRun


@dataclass(frozen=True)
class Layout:
    file: str  # a pattern for its path in the root
    closing_tag: bytes  # as long as the opening one
    record_size: int
    fields: dict[str, tuple[int, str]]  # each one's offset, in rising order, and its struct format

    def unpacker(self) -> struct.Struct:
        description = "<"
        for offset, code in [*self.fields.values(), (self.record_size, "")]:
            description += f"{offset - struct.calcsize(description)}x{code}"
        return struct.Struct(description)


class Table:
    def __init__(self, layout: Layout) -> None:
        [path] = files_in_root(layout.file)
        with open(path, "rb") as file:
            self.contents = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        self.layout = layout
        self.header = self.contents[:layout.record_size + 2 * len(layout.closing_tag)]
        if not self.header.endswith(layout.closing_tag):
            raise CannotRun(f"{path} is not laid out as in ROCm 7.2")

    def __len__(self) -> int:
        return (len(self.contents) - len(self.header)) // self.layout.record_size

    def records(self) -> Iterator[tuple[Any, ...]]:
        """Each record's index, and then its fields."""
        body = memoryview(self.contents)[len(self.header):]
        return ((index, *fields) for index, fields in enumerate(self.layout.unpacker().iter_unpack(body)))

    def write(self, indices: list[int], path: Path) -> None:
        with open(path, "wb") as selection:
            selection.write(self.header)
            for index in indices:
                start = len(self.header) + index * self.layout.record_size
                selection.write(self.contents[start:start + self.layout.record_size])
