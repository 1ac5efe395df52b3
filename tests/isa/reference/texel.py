"""The elements of typed buffers and images, to and from the bits of their four components."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Sequence

from .floats import BF16, F16, F32, FORMATS, NEAREST, TOWARD_ZERO, Format
from .operation import signed

ZERO, ONE, X, Y, Z, W = 0, 1, 4, 5, 6, 7  # what a descriptor can select for a component


def srgb_to_linear(encoded: float) -> float:
    return encoded / 12.92 if encoded <= 0.04045 else float(((encoded + 0.055) / 1.055) ** 2.4)


@dataclass(frozen=True)
class Texel:
    widths: Sequence[int]  # from the lowest bits up
    number: str
    selects: Sequence[int]
    generation: int

    @property
    def size(self) -> int:
        return sum(self.widths) // 8

    @property
    def is_integer(self) -> bool:
        return "INT" in self.number

    @property
    def is_signed(self) -> bool:
        return self.number in ("SNORM", "SSCALED", "SINT")

    @property
    def one(self) -> int:
        return 1 if self.is_integer else F32.encode(1.0)

    def float_format(self, width: int) -> Format:
        return FORMATS.get(f"f{width}") or Format(5, width - 5, 15)

    def load_channel(self, index: int, bits: int) -> int:
        width = self.widths[index]
        whole = signed(bits, width) if self.is_signed else bits
        if width == 32 or self.is_integer:
            return whole & 0xFFFFFFFF
        if self.number == "FLOAT":
            return F32.encode(self.float_format(width).decode(bits))
        if self.number == "SRGB" and index < 3:
            linear = srgb_to_linear(bits / 255)
            return BF16.encode(linear) << 16 if self.generation >= 11 else F32.encode(linear)
        if "SCALED" in self.number:
            return F32.encode(float(whole))
        return F32.encode(max(whole / ((1 << width - self.is_signed) - 1), -1.0))

    def select(self, channels: Sequence[int]) -> list[int]:
        return [[0, self.one, 0, 0, *channels][select] for select in self.selects]

    def load(self, bits: int) -> list[int]:
        channels = [self.load_channel(n, bits >> sum(self.widths[:n]) & (1 << width) - 1)
                    for n, width in enumerate(self.widths)]
        return self.select(channels * 4 if self.generation >= 11 else channels + [0] * 3)

    def store_channel(self, width: int, bits: int) -> int:
        """A NaN is not for floats narrower than f32."""
        real, largest = F32.decode(bits), (1 << width - self.is_signed) - 1
        least = -largest - 1 if self.is_signed else 0
        if width == 32:
            return bits
        if self.number == "FLOAT":
            is_lost = width < 16 and bits >> 31
            return 0 if is_lost else self.float_format(width).encode(real, TOWARD_ZERO)
        if self.is_integer:
            whole = signed(bits, 32) if self.is_signed else bits
        elif real != real:
            whole = 0
        elif "SCALED" in self.number and self.generation < 11:
            whole = int(max(min(real, largest), least))
        elif self.generation >= 11 and (width, abs(real), self.is_signed) == (2, 0.5, True):
            whole = int(2 * real)
        else:
            whole = round(Fraction(max(min(real, 1), -1)) * largest)
        return max(min(whole, largest), least) & (1 << width) - 1

    def store(self, components: Sequence[int]) -> int:
        """Each channel but alpha must be selected."""
        element = 0
        for n, width in enumerate(self.widths):
            bits = (components[self.selects.index(X + n)] if X + n in self.selects
                    else self.one * self.selects[3])
            element |= self.store_channel(width, bits) << sum(self.widths[:n])
        return element

    def narrow(self, bits: int) -> int:
        """For a D16 load."""
        if not self.is_integer:
            return F16.encode(F32.decode(bits), TOWARD_ZERO if self.widths[0] == 32 else NEAREST)
        if self.generation >= 11:
            bits = max(min(signed(bits, 32), 32767), -32768) if self.is_signed else min(bits, 65535)
        return bits & 0xFFFF

    def widen(self, half: int) -> int:
        """For a D16 store."""
        if not self.is_integer:
            return F32.encode(F16.decode(half))
        return signed(half, 16) & 0xFFFFFFFF if self.is_signed else half
