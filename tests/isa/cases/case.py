"""What all cases share.

A recipe is a generator. It sets a wave up, yields the lines of assembly to run on it, and then
changes the wave as those should. If the assembler refuses a line, the case is dropped, or fails if
it is plain.
"""

import functools
import random
import re
from dataclasses import dataclass
from typing import Any, Callable, Iterator, NamedTuple, Sequence, TypeVar

from reference.floats import FORMATS
from reference.operation import Lane, Mode, Operation, split, width_of
from targets import Target
from values import draw
from wave_state import EXEC, M0, NAMED, SCC, VCC, Place, Wave

T = TypeVar("T")
Steps = Iterator[list[str]]
FLOAT_CONSTANTS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532)


@functools.cache
def pool(kind: str) -> list[int]:
    rng = random.Random(kind)
    count, element, width = split(kind)
    element = element if element in FORMATS else f"u{width}"
    return [sum(draw(rng, element) << width * n for n in range(count)) for _ in range(4096)]


def dwords(kind: str) -> int:
    return (width_of(kind) + 31) // 32


def registers(file: str, first: int, count: int = 1) -> str:
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"


def flags(name: str, bits: Sequence[int]) -> str:
    return f" {name}:[{','.join(str(int(bit)) for bit in bits)}]"


class Source(NamedTuple):
    text: str
    read: Callable[[], list[int]]  # the bits in each lane, as the wave is then
    origin: str  # vgpr, sgpr, inline or literal


class Case:
    """A plain case has no modifiers, only register operands, and the usual mode."""

    def __init__(self, name: str, wave: Wave, rng: random.Random, plain: bool) -> None:
        self.name, self.wave, self.rng, self.plain = name, wave, rng, plain
        self.target = wave.target
        self.is_optional = not plain  # whether the assembler may refuse it
        self.keeps_mode = False
        self.pins_nan = True
        self.given: list[Sequence[int]] = []  # values for the sources, in place of random ones
        if self.chance(0.7):
            lanes = wave.lanes
            wave.put(wave.mask(EXEC), rng.choice([
                rng.getrandbits(lanes), rng.getrandbits(lanes), rng.getrandbits(lanes),
                wave.all_lanes >> rng.randrange(lanes), wave.all_lanes << rng.randrange(lanes),
                1 << rng.randrange(lanes), wave.all_lanes ^ 1 << rng.randrange(lanes), 0]))

    def chance(self, probability: float) -> bool:
        return not self.plain and self.rng.random() < probability

    def pick(self, *choices: T) -> T:
        return choices[0] if self.plain else self.rng.choice(choices)

    def vary_mode(self) -> None:
        if not self.keeps_mode and self.chance(0.6):
            has_bits = self.target.generation < 12
            self.wave.set_mode(Mode(
                self.pick(0, self.rng.randrange(16)), self.pick(15, 0, 12, self.rng.randrange(16)),
                not (has_bits and self.chance(0.3)), not (has_bits and self.chance(0.5)),
                self.chance(0.2)))

    def lane(self, **settings: Any) -> Lane:
        return Lane(self.target, self.wave.mode, pins_nan=self.pins_nan, **settings)

    def values(self, kind: str) -> Sequence[int]:
        return self.given.pop(0) if self.given else self.rng.choices(pool(kind), k=self.wave.lanes)

    def mask(self, sgpr: int) -> tuple[str, Place]:
        """The name and the place of a lane mask."""
        if sgpr == VCC:
            return "vcc" if self.wave.lanes == 64 else "vcc_lo", self.wave.mask(VCC)
        return registers("s", sgpr, self.wave.lanes // 32), self.wave.mask(sgpr)

    def vgpr(self, number: int, kind: str, shift: int = 0) -> Source:
        """Fills the bits from shift up; a narrow kind leaves noise around it."""
        wave, count = self.wave, dwords(kind)
        values = self.values(kind)
        if width_of(kind) < 32:
            others = ~((1 << width_of(kind)) - 1 << shift)
            values = [old & others | new << shift for old, new in zip(wave.row(number), values)]
        wave.set_row(number, values, count)
        return Source(registers("v", number, count), lambda: self.rows(number, count), "vgpr")

    def rows(self, number: int, count: int) -> list[int]:
        if count == 1:
            return self.wave.row(number)
        return [
            self.wave.get(self.wave.vgpr(number, lane, count)) for lane in range(self.wave.lanes)
        ]

    def sgpr(self, number: int, kind: str, shift: int = 0) -> Source:
        count = dwords(kind)
        if self.chance(0.2):
            singles = [M0] if "cmpk" in self.name else [M0, SCC]  # its field cannot name SCC
            number = self.pick(VCC, EXEC, *(singles if count == 1 else []))
        place = range(number, number + count)
        if number not in (EXEC, SCC):
            value = self.given.pop(0)[0] if self.given else self.rng.choice(pool(kind))
            self.wave.put(place, value, shift, width_of(kind))
        text = {**NAMED, SCC: "src_scc"}.get(number, registers("s", number, count))
        return Source(text.removesuffix("_lo") if count > 1 else text,
                      lambda: [self.wave.get(place)] * self.wave.lanes, "sgpr")

    def constant(self, text: str, bits: int, origin: str) -> Source:
        return Source(text, lambda: [bits] * self.wave.lanes, origin)

    def inline(self, kind: str) -> Source:
        width = width_of(kind)
        if kind[0] != "f" and width == 16 or self.chance(0.5):
            value = self.rng.randint(-16, 64)
            return self.constant(str(value), value % (1 << max(width, 32)), "inline")
        real = self.rng.choice(FLOAT_CONSTANTS)
        return self.constant(repr(real), FORMATS[f"f{width}"].encode(real), "inline")

    def literal(self, kind: str) -> Source:
        """One that the assembler cannot turn into an inline constant."""
        bits = self.rng.choice(pool(kind)) >> (32 if kind == "f64" else 0) & 0xFFFFFDFF | 0x100
        if kind == "i64" and bits >> 31:
            return self.constant(hex(bits - (1 << 32)), bits | 0xFFFFFFFF << 32, "literal")
        return self.constant(hex(bits), bits << 32 if kind == "f64" else bits, "literal")

    def uniform(self, sgpr: int, kind: str, shift: int = 0) -> Source:
        """Any source that is the same in all lanes."""
        count, element, _ = split(kind)
        if count > 1 and width_of(kind) == 32 and element[0] in "ui" and "dot2" not in self.name:
            count, kind = 1, "u32"
        has_constants = count == 1 and kind != "bf16" and not shift
        origin = self.pick("sgpr", "sgpr", "inline", "literal") if has_constants else "sgpr"
        if origin == "sgpr":
            return self.sgpr(sgpr, kind, shift)
        return self.inline(kind) if origin == "inline" else self.literal(kind)

    def store(self, operation: Operation, result: Any, lane: Lane, place: Place,
              shift: int = 0) -> None:
        count, _, width = split(operation.result)
        for n, element in enumerate(result if count > 1 else [result]):
            bits, accept = operation.encode(element, lane)
            self.wave.put(place, bits, shift + n * width, width, accept)


@dataclass(frozen=True)
class Recipe:
    steps: Callable[[Case], Steps]
    names: str | Callable[[str], object]
    vgprs: int
    with_lds: bool
    weight: int  # how many times the usual number of cases it gets


RECIPES: list[Recipe] = []


def recipe(names: str | Callable[[str], object], vgprs: int = 16, with_lds: bool = False,
           weight: int = 1) -> Callable[[Callable[[Case], Steps]], Callable[[Case], Steps]]:
    """Registers a recipe for the mnemonics that match a regular expression or pass a test."""
    def register(steps: Callable[[Case], Steps]) -> Callable[[Case], Steps]:
        RECIPES.append(Recipe(steps, names, vgprs, with_lds, weight))
        return steps
    return register


@functools.cache
def recipes_for(name: str) -> list[Recipe]:
    return [
        each for each in RECIPES
        if (re.fullmatch(each.names, name) if isinstance(each.names, str) else each.names(name))
    ]


def is_true16(target: Target) -> bool:
    return target.generation >= 11
