"""The executor's opcode table, decoder and translator, through inspector.c."""

import ctypes
import functools
import itertools
import weakref
from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from harness import built
from targets import Target


class Opcode(NamedTuple):
    name: str
    implemented: bool


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(built("tests/lib/libisa_inspector.so")))


@functools.cache
def opcodes(target: Target) -> list[Opcode]:
    """A mnemonic appears once for each of its encodings."""
    inspect, runs, found = library().inspect_opcode, ctypes.c_bool(), []
    inspect.restype = ctypes.c_char_p
    for index in itertools.count():
        name = inspect(target.version, c_size_t(index), ctypes.byref(runs))
        if name is None:
            break
        if name:
            found.append(Opcode(name.decode(), runs.value))
    return found


def implemented(target: Target) -> list[str]:
    return sorted({opcode.name for opcode in opcodes(target) if opcode.implemented})


class Collection:
    """The distinct instructions of any amount of machine code."""

    def __init__(self, target: Target) -> None:
        self.target, self.total = target, 0
        library().collection_create.restype = c_void_p
        self.handle = c_void_p(library().collection_create(target.version))
        assert self.handle, "out of memory"
        weakref.finalize(self, library().collection_destroy, self.handle)

    def __len__(self) -> int:
        return int(library().collection_count(self.handle))

    def add(self, code: bytes) -> None:
        count = library().collection_add(self.handle, code, c_size_t(len(code)))
        assert count >= 0, "too many distinct instructions"
        self.total += count

    def write(self, part: range, code: Path, fields: Path) -> None:
        write = library().collection_write
        write.restype = ctypes.c_bool
        assert write(self.handle, c_size_t(part.start), c_size_t(len(part)), self.target.lanes,
                     bytes(code), bytes(fields)), f"cannot write {code} and {fields}"
