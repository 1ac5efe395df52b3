"""Just enough of ELF for AMD GPU code objects."""

import struct
from typing import Iterator, NamedTuple


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


class Symbol(NamedTuple):
    name: str
    is_function: bool
    address: int
    size: int


ALLOCATED = 2
NO_BITS = 8
FUNCTION = 2


class Elf:
    def __init__(self, data: bytes | memoryview) -> None:
        self.data = memoryview(data)
        table, entry_size, count, names = struct.unpack_from("<40xQ10xHHH", data)
        self.headers = [Section(*struct.unpack_from("<IIQQQQI", data, table + i * entry_size))
                        for i in range(count)]
        strings = bytes(self.contents(self.headers[names]))
        self.sections = {string_at(strings, header.name): header for header in self.headers}

    def contents(self, section: Section) -> memoryview:
        return self.data[section.offset:section.offset + section.size]

    def symbols(self) -> Iterator[Symbol]:
        table = self.sections.get(".symtab") or self.sections[".dynsym"]
        strings = bytes(self.contents(self.headers[table.link]))
        for name, info, address, size in struct.iter_unpack("<IB3xQQ", self.contents(table)):
            yield Symbol(string_at(strings, name), info & 15 == FUNCTION, address, size)

    def image(self) -> bytearray:
        """As loaded at address 0."""
        assert ".rela.dyn" not in self.sections, "relocations are not applied"
        loaded = [section for section in self.headers if section.flags & ALLOCATED]
        image = bytearray(max(section.address + section.size for section in loaded))
        for section in loaded:
            if section.type != NO_BITS:
                image[section.address:section.address + section.size] = self.contents(section)
        return image


def string_at(strings: bytes, offset: int) -> str:
    return strings[offset:strings.index(0, offset)].decode()
