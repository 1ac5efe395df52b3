"""The registers that hold the components of a typed buffer's element, or of a texel."""

from dataclasses import dataclass
from typing import Sequence

from reference.floats import F16, F32
from reference.operation import Accept
from reference.texel import ONE, W, X, Y, Z, ZERO, Texel

from .case import Case

# The orders of channels that HIP and OpenCL have.
STORABLE_SELECTS = {
    1: [(X, ZERO, ZERO, ONE), (ZERO, ZERO, ZERO, X), (X, X, X, X), (X, X, X, ONE)],
    2: [(X, Y, ZERO, ONE), (X, ZERO, ZERO, Y)],
    3: [(X, Y, Z, ONE), (Z, Y, X, ONE)],
    4: [(X, Y, Z, W), (Z, Y, X, W), (Y, Z, W, X), (W, Z, Y, X), (Z, Y, X, ONE), (X, Y, Z, ZERO)],
}


def draw_selects(case: Case, channels: int, for_loads: bool) -> Sequence[int]:
    if for_loads and case.chance(0.5):
        return case.rng.choices([ZERO, ONE, X, Y, Z, W], k=4)
    return case.pick(*STORABLE_SELECTS[channels])


@dataclass(frozen=True)
class Components:
    case: Case
    texel: Texel
    first: int
    present: Sequence[int]  # those that the registers hold, in order
    is_half: bool = False
    is_high: bool = False

    @property
    def count(self) -> int:
        """Of registers."""
        return (len(self.present) + 1) // 2 if self.is_half else len(self.present)

    def field(self, lane: int, position: int) -> tuple[Sequence[int], int, int]:
        """The place, shift and width of one of them."""
        if not self.is_half:
            return self.case.wave.vgpr(self.first + position, lane), 0, 32
        return (self.case.wave.vgpr(self.first + position // 2, lane),
                16 * (position % 2 + self.is_high), 16)

    def put(self, lane: int, components: Sequence[int], errors: Sequence[float] = (0,) * 4) -> None:
        """As a load does. A result may be off by its error, and then by its last bit too."""
        wave, form = self.case.wave, F16 if self.is_half else F32
        if self.is_half and self.case.target.has_sram_ecc:
            wave.put(wave.vgpr(self.first, lane, self.count), 0)
        for position, n in enumerate(self.present):
            bits = self.texel.narrow(components[n]) if self.is_half else components[n]
            accept: Accept | None = None
            if not self.texel.is_integer and form.is_nan(bits):
                accept = form.is_nan
            elif errors[n]:
                accept = near(self.is_half, bits, errors[n])
            place, shift, width = self.field(lane, position)
            wave.put(place, bits, shift, width, accept)

    def draw_value(self) -> int:
        rng, form = self.case.rng, F16 if self.is_half else F32
        if self.texel.is_integer:
            return rng.choice([rng.getrandbits(32), rng.randrange(-300, 300), rng.randrange(4)])
        bits = rng.choice([rng.getrandbits(form.width), form.encode(rng.uniform(-1.1, 1.1)),
                           form.encode(rng.uniform(-300, 300)), form.encode(rng.randint(-2, 2) / 2)])
        keeps_payload = self.texel.number == "FLOAT"
        return form.infinity if keeps_payload and form.is_nan(bits) else bits

    def draw(self, lane: int) -> list[int]:
        """Fills the registers, and returns the four components that a store takes from them."""
        given = {}
        for position, n in enumerate(self.present):
            place, shift, width = self.field(lane, position)
            bits = self.draw_value() % (1 << width)
            self.case.wave.put(place, bits, shift, width)
            given[n] = self.texel.widen(bits) if self.is_half else bits
        missing = given[self.present[0]] if self.texel.generation >= 12 else 0
        return [given.get(n, missing) for n in range(4)]


def near(is_half: bool, expected: int, error: float) -> Accept:
    form = F16 if is_half else F32
    return lambda bits: (abs(bits - expected) <= 1 or
                         abs(form.decode(bits) - form.decode(expected)) <= error)
