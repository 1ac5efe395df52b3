"""Which texels a sample takes, and what it makes of them. docs/reference/images.md gives the rules."""

import itertools
import math
from dataclasses import dataclass
from typing import Callable, NamedTuple, Sequence

from .floats import F32
from .texel import W, Texel

WRAP, MIRROR, CLAMP, ONCE_CLAMP, HALF_BORDER, ONCE_HALF_BORDER, BORDER, ONCE_BORDER = range(8)
NONE, POINT, LINEAR = range(3)
BORDER_ORDERS = ("xyzw", "xwyz", "wzyx", "wxyz", "zyxw", "yxwz")
BORDER_COLOURS = ("", "w", "xyzw")  # the channels that are one
COMPARISONS: list[Callable[[float, float], bool]] = [
    lambda a, b: False, lambda a, b: a < b, lambda a, b: a == b, lambda a, b: a <= b,
    lambda a, b: a > b, lambda a, b: a != b, lambda a, b: a >= b, lambda a, b: True]
# The coordinates s and t of each face of a cube, as OpenGL's table has them: an axis and a sign.
FACES = [((2, -1), (1, -1)), ((2, 1), (1, -1)), ((0, 1), (2, 1)), ((0, 1), (2, -1)),
         ((0, 1), (1, -1)), ((0, -1), (1, -1))]


@dataclass
class Sampler:
    modes: list[int]
    magnify: int
    minify: int
    between_slices: int
    between_levels: int
    reduction: int  # blend, min or max
    border: int
    comparison: int
    least: float
    greatest: float
    bias: float
    is_unnormalized: bool
    truncates: bool
    joins_faces: bool


@dataclass
class Texture:
    """What a descriptor shows. Levels and layers count from the first of those."""

    texel: Texel
    sizes: list[list[int]]  # of each level, along each axis that it has
    layers: int
    is_cube: bool
    border_order: int
    least: float
    read: Callable[[int, int, int, int], int]  # by level, x, y, and slice or layer


class Tap(NamedTuple):
    components: list[int]
    weight: float


def fixed(value: float) -> float:
    return round(value * 256) / 256


def finite(value: float) -> float:
    largest = F32.decode(F32.infinity - 1)
    return 0.0 if value != value else max(min(value, largest), -largest)


def direction_of(face: int, s: float, t: float) -> list[float]:
    direction = [0.0] * 3
    direction[face // 2] = -1.0 if face % 2 else 1.0
    for (axis, sign), value in zip(FACES[face], (s, t)):
        direction[axis] = sign * value
    return direction


def on_face(face: int, direction: Sequence[float]) -> list[float]:
    return [sign * direction[axis] / abs(direction[face // 2]) for axis, sign in FACES[face]]


def gradient_detail(a: Sequence[float], b: Sequence[float]) -> float | None:
    """In a plane it goes by the larger singular value. None if nothing changes."""
    aa, bb, ab = (sum(x * y for x, y in zip(*pair)) for pair in ((a, a), (b, b), (a, b)))
    square = max(aa, bb) if len(a) == 3 else (aa + bb + math.hypot(aa - bb, 2 * ab)) / 2
    return math.log2(square) / 2 if square else None


def choose_levels(texture: Texture, sampler: Sampler, detail: float,
                  may_blend: bool) -> tuple[float, bool]:
    """The level, which may lie between two, and whether the sample minifies."""
    detail = max(min(max(detail, sampler.least), sampler.greatest), texture.least)
    if sampler.between_levels == NONE:
        level: float = math.floor(texture.least)
    elif sampler.between_levels == LINEAR and may_blend:
        level = detail
    else:
        level = math.floor(detail + 0.5)
    return max(min(level, len(texture.sizes) - 1), 0), detail > 0


def wrapped(index: int, size: int, mode: int) -> int | None:
    """None in the border."""
    if mode == WRAP:
        return index % size
    if mode == MIRROR:
        return size - 1 - index % size if index // size % 2 else index % size
    if mode % 2:
        index = max(index, ~index)
    if mode <= ONCE_CLAMP:
        return max(min(index, size - 1), 0)
    return index if 0 <= index < size else None


class Level:
    """One level, as a sampler sees it from one layer."""

    def __init__(self, texture: Texture, sampler: Sampler, level: int, layer: int) -> None:
        self.texture, self.sampler, self.level, self.layer = texture, sampler, level, layer
        self.size = texture.sizes[level]
        self.is_seamless = texture.is_cube and sampler.joins_faces
        self.modes = [CLAMP if self.is_seamless else
                      mode + 2 if sampler.is_unnormalized and mode <= MIRROR else mode
                      for mode in sampler.modes]

    def position(self, axis: int, coordinate: float, offset: int, is_linear: bool) -> float:
        size, mode = self.size[axis], self.modes[axis]
        position = finite(coordinate) - self.texture.is_cube
        position = position * (1 if self.sampler.is_unnormalized else size) + offset
        if abs(position) > 1 << 40:
            position = position % (2 * size) if mode <= MIRROR else math.copysign(1 << 40, position)
        if mode in (HALF_BORDER, ONCE_HALF_BORDER):
            end = size if is_linear else size - 0.25
            position = max(min(position, end), -end if mode % 2 else 0)
        return position

    def weights(self, axis: int, position: float, is_linear: bool) -> dict[int, float]:
        """By the index before it is wrapped."""
        if not is_linear:
            return {math.floor(position if self.sampler.truncates else fixed(position)): 1.0}
        first, fraction = divmod(fixed(position - 0.5), 1)
        pair = [wrapped(int(first) + n, self.size[axis], self.modes[axis]) for n in range(2)]
        if not fraction or pair[0] == pair[1] and not self.is_seamless:
            return {int(first): 1.0}
        return {int(first): 1 - fraction, int(first) + 1: fraction}

    def load(self, x: int, y: int, z: int) -> list[int]:
        return self.texture.texel.load(self.texture.read(self.level, x, y, z))

    def cube_texel(self, x: int, y: int) -> list[int]:
        """One that is beyond an edge is found by the direction in which it lies."""
        size, face = self.size[0], self.layer % 6
        direction = direction_of(face, (2 * x + 1) / size - 1, (2 * y + 1) / size - 1)
        axis = max(range(3), key=lambda axis: abs(direction[axis]))
        other = 2 * axis + (direction[axis] < 0)
        x, y = (int((value + 1) / 2 * size) for value in on_face(other, direction))
        return self.load(x, y, self.layer - face + other)

    def taps(self, index: Sequence[int], weight: float, crosses_edges: bool) -> list[Tap]:
        if self.is_seamless and crosses_edges:
            x, y = (max(min(each, self.size[0]), -1) for each in index)
            inner_x, inner_y = (max(min(each, self.size[0] - 1), 0) for each in index)
            places = ([(x, y)] if x == inner_x or y == inner_y
                      else [(inner_x, inner_y), (x, inner_y), (inner_x, y)])
            return [Tap(self.cube_texel(*place), weight / len(places)) for place in places]
        inside = [each for each in map(wrapped, index, self.size, self.modes) if each is not None]
        if len(inside) == len(index):
            x, y, z = inside + [0, self.layer][len(inside) - 1:]
            return [Tap(self.load(x, y, z), weight)]
        texel, colour = self.texture.texel, BORDER_COLOURS[self.sampler.border]
        return [Tap(texel.select([texel.one * (channel in colour) for channel
                                  in BORDER_ORDERS[self.texture.border_order]]), weight)]

    def filter_taps(self, coordinates: Sequence[float], offsets: Sequence[int], minifies: bool,
                    weight: float) -> list[Tap]:
        within = self.sampler.minify if minifies else self.sampler.magnify
        linear = [each == LINEAR and not self.texture.texel.is_integer
                  for each in (within, within, self.sampler.between_slices or within)]
        axes = [self.weights(axis, self.position(axis, coordinates[axis], offsets[axis],
                                                 linear[axis]), linear[axis])
                for axis in range(len(self.size))]
        return [tap for index in itertools.product(*axes) for tap in self.taps(
            index, weight * math.prod(axis[n] for axis, n in zip(axes, index)), linear[0])]

    def gather_taps(self, coordinates: Sequence[float], offsets: Sequence[int],
                    in_row: bool) -> list[list[Tap]]:
        if in_row:
            self.modes = [BORDER if mode == BORDER else CLAMP for mode in self.modes]
        x, y = (self.position(axis, coordinates[axis], offsets[axis], True) for axis in range(2))
        left, top = math.floor(x - 0.5), math.floor(y - 0.5)
        places = ([(left + n, math.floor(y)) for n in range(-1, 3)] if in_row else
                  [(left, top + 1), (left + 1, top + 1), (left + 1, top), (left, top)])
        return [self.taps(place, 1.0, not in_row) for place in places]


def flushed(bits: int) -> int:
    return 0xFFC00000 if F32.is_nan(bits) else F32.flush(bits)


def compared(texel: Texel, sampler: Sampler, reference: float, bits: int) -> int:
    if texel.number == "UNORM" and reference == reference:
        reference = max(min(reference, 1), 0)
    return F32.encode(float(COMPARISONS[sampler.comparison](reference, F32.decode(bits))))


def blend(texel: Texel, component: int, levels: list[list[tuple[float, float]]],
          is_measured: bool) -> float:
    """Of (value, weight) pairs. Cards have been measured on planes, from GFX11 on."""
    width = texel.widths[0]
    is_unorm = texel.number == "UNORM" or texel.number == "SRGB" and texel.selects[component] == W
    if is_measured and is_unorm and width in (8, 10):
        largest = (1 << width) - 1
        units = sum(round(value * largest) * weight for level in levels for value, weight in level)
        return round(units * 8192) / 8192 / largest
    total = 0.0
    for level in levels:
        top = max(abs(value) for value, _ in level)
        if is_measured and not is_unorm and texel.number in ("FLOAT", "SRGB") and all(
                math.isfinite(value) for value, _ in level):
            unit = math.ldexp(1, math.frexp(top)[1] - (25 if width == 32 else 12))
            level = [(int(value / unit) * unit, weight) for value, weight in level]
        total += sum(value * weight for value, weight in level)
    return total
