"""Image instructions with a sampler."""

import math
from dataclasses import dataclass, replace

from reference.floats import F16, F32
from reference.sampling import (LINEAR, POINT, Level, Sampler, Tap, blend, choose_levels, compared,
                                direction_of, finite, fixed, flushed, gradient_detail, on_face)
from reference.texel import Texel
from wave_state import EXEC, MEMORY, MEMORY_SIZE

from .case import Case, Steps, recipe
from .components import Components
from .image_setup import (DIMENSIONS, Image, draw_format, image_lines, packed, place_address,
                          real_bits)

SAMPLER = 4  # its first SGPR
MOST_ACTIVE = 12  # lanes, as the reference is slow
NO_CHANGE, OPPOSITE_FACES = -32, 32  # the levels of detail that these come to


def draw_sampler(case: Case, image: Image) -> tuple[Sampler, bool]:
    """Also returns whether the instruction must say that coordinates are not normalized."""
    rng = case.rng
    sampler = Sampler(
        modes=[rng.randrange(8) for _ in range(3)], magnify=rng.choice([POINT, LINEAR, LINEAR]),
        minify=rng.choice([POINT, LINEAR, LINEAR]), between_slices=rng.randrange(3),
        between_levels=rng.randrange(3), reduction=case.pick(0, 0, 0, 0, 1, 2),
        border=rng.randrange(3), comparison=rng.randrange(8),
        least=case.pick(0, 0, rng.randrange(300) / 256), greatest=case.pick(15, rng.randint(300, 700) / 256),
        bias=case.pick(0, rng.randint(-300, 300) / 256),
        is_unnormalized=not image.is_cube and case.chance(0.3), truncates=case.chance(0.3),
        joins_faces=not case.chance(0.3))
    in_instruction = sampler.is_unnormalized and case.chance(0.5)
    fields = {0: sampler.modes[0], 3: sampler.modes[1], 6: sampler.modes[2], 12: sampler.comparison,
              15: sampler.is_unnormalized and not in_instruction, 27: sampler.truncates,
              28: not sampler.joins_faces, 29: sampler.reduction, 32: int(sampler.least * 256),
              45 if case.target.generation >= 12 else 44: int(sampler.greatest * 256),
              64: int(sampler.bias * 256) & 0x3FFF, 84: sampler.magnify == LINEAR,
              86: sampler.minify == LINEAR, 88: sampler.between_slices, 90: sampler.between_levels,
              126: sampler.border}
    case.wave.put(range(SAMPLER, SAMPLER + 4), sum(value << bit for bit, value in fields.items()))
    return sampler, in_instruction


@dataclass
class Point:
    """One lane's address."""

    coordinates: list[float]
    layer: float
    offsets: list[int]
    gradients: list[list[float]]
    detail: float  # or the least one
    bias: float
    reference: float

    @property
    def face(self) -> int:
        return min(int(self.layer) % 8, 5)


class Sampling:
    """Sets an image, a sampler and each lane's address up."""

    def __init__(self, case: Case, dimensions: tuple[str, ...]) -> None:
        rng, wave = case.rng, case.wave
        self.case, self.words = case, set(case.name.split("_"))
        if case.target.name == "gfx90a":
            self.words.add("lz")
        wave.put(wave.mask(EXEC), sum(1 << lane for lane in rng.sample(
            wave.active(), min(len(wave.active()), MOST_ACTIVE))))
        self.image = Image(case, *draw_format(case, self.suits, True), dimensions)
        self.tame_floats()
        self.texture = self.image.texture()
        self.sampler, is_unnormalized = draw_sampler(case, self.image)
        self.is_half = case.chance(0.3)
        self.has_half_gradients = "g16" in self.words or self.is_half and case.target.generation == 9
        self.points = [self.draw_point() for _ in range(wave.lanes)]
        self.address = place_address(case, list(map(self.encode, self.points)), True)
        self.flags = ["unorm" * is_unnormalized, "a16" * self.is_half]

    def suits(self, texel: Texel) -> bool:
        """Integers are neither compared nor blended, so they get fewer turns."""
        return not texel.is_integer or "c" not in self.words and self.case.rng.random() < 0.3

    def tame_floats(self) -> None:
        """Gives most texels exponents near each other, so that all count in a sum."""
        if self.image.texel.widths[0] == 32:
            words = self.case.wave.words
            for n in range(MEMORY // 4, (MEMORY + MEMORY_SIZE) // 4):
                words[n] = words[n] & 0x81FFFFFF | 0x3E000000 if words[n] % 16 else words[n]

    def draw_point(self) -> Point:
        rng, image = self.case.rng, self.image

        def held(value: float, is_half: bool = self.is_half) -> float:
            return (F16 if is_half else F32).decode(real_bits(value, is_half))

        def coordinate(size: int) -> float:
            if image.is_cube:
                return 1 + rng.choice([rng.random(), rng.randint(0, 2 * size) / (2 * size)])
            texels = rng.choice([rng.uniform(0, size), rng.uniform(-2 * size, 3 * size),
                                 rng.randint(-2, 2 * size + 2) / 2, rng.randrange(size) - 0.001])
            if self.case.chance(0.03):
                texels = rng.choice([math.nan, math.inf, -math.inf, 1e20, -3e9])
            return texels if self.sampler.is_unnormalized else texels / size

        sizes = image.sizes[0]
        scales = [1 if self.sampler.is_unnormalized else size for size in sizes]
        reach = rng.choice([0, 0.5, 2, 6])
        return Point(
            coordinates=[held(coordinate(size)) for size in sizes],
            layer=rng.randrange(-8, 24) if image.is_cube else rng.randint(-2, 2 * image.layers) / 2,
            offsets=[rng.choice([rng.randint(-2, 2), rng.randint(-32, 31)]) for _ in range(3)],
            gradients=[[held(rng.uniform(-reach, reach) / scale, self.has_half_gradients)
                        for scale in scales] for _ in range(2)],
            detail=held(rng.choice([rng.uniform(-1, 4), rng.randrange(6) / 2])),
            bias=held(rng.uniform(-2, 2)) if "b" in self.words else 0,
            reference=held(rng.choice([rng.uniform(-0.2, 1.2), 0, 1]), False))

    def encode(self, point: Point) -> list[int]:
        def reals(values: list[float], are_halves: bool) -> list[int]:
            return packed([real_bits(value, are_halves) for value in values], are_halves)

        words = [sum(offset % 64 << 8 * n for n, offset in enumerate(point.offsets))] * ("o" in self.words)
        words += reals([point.bias], self.is_half) * ("b" in self.words)
        words += reals([point.reference], False) * ("c" in self.words)
        for gradient in point.gradients * bool(self.words & {"d", "cd"}):
            words += reals(gradient, self.has_half_gradients)
        return words + reals(point.coordinates + [point.layer] * self.image.has_layer
                             + [point.detail] * bool(self.words & {"l", "cl"}), self.is_half)

    def lines(self, data: Components, mask: int) -> list[str]:
        return image_lines(self.image, range(data.first, data.first + data.count), self.address,
                           mask, *self.flags, "d16" * data.is_half,
                           sampler=f", s[{SAMPLER}:{SAMPLER + 3}]")

    def seen_from(self, origin: Point, point: Point) -> list[float]:
        """A point on another face of a cube keeps its distance from their edge."""
        if not self.image.is_cube or point.face == origin.face:
            return point.coordinates
        direction = direction_of(point.face, *(2 * each - 3 for each in point.coordinates))
        normal = direction_of(origin.face, 0, 0)
        from_edge = 1 - sum(a * b for a, b in zip(direction, normal))
        direction[point.face // 2] *= 1 + from_edge
        direction[origin.face // 2] = normal[origin.face // 2]
        return [(each + 3) / 2 for each in on_face(origin.face, direction)]

    def computed_detail(self, lane: int) -> float:
        gradients = self.points[lane].gradients
        if not self.words & {"d", "cd"}:
            origin, *others = self.points[lane & ~3:][:3]
            if self.image.is_cube and any(each.face ^ origin.face == 1 for each in others):
                return OPPOSITE_FACES
            gradients = [[finite(b - a) for a, b in zip(origin.coordinates, self.seen_from(origin, each))]
                         for each in others]
        scales = [1 if self.sampler.is_unnormalized else size for size in self.image.sizes[0]]
        detail = gradient_detail(*([a * b for a, b in zip(each, scales)] for each in gradients))
        return NO_CHANGE if detail is None else detail

    def detail(self, lane: int) -> float:
        """Before any limit of the sampler's or the image's."""
        point = self.points[lane]
        source = (0 if "lz" in self.words else point.detail if "l" in self.words
                  else self.computed_detail(lane))
        detail = fixed(source) + fixed(point.bias) + self.sampler.bias
        return max(detail, fixed(point.detail)) if "cl" in self.words else detail

    def level(self, point: Point, level: int) -> Level:
        layer = max(min(round(point.layer), self.image.layers - 1), 0) * self.image.has_layer
        if self.image.is_cube:
            layer = 6 * max(min(int(point.layer) // 8, self.image.layers // 6 - 1), 0) + point.face
        return Level(self.texture, self.sampler, level, layer)

    def offsets(self, point: Point) -> list[int]:
        return point.offsets if "o" in self.words and not self.image.is_cube else [0] * 3

    def value(self, point: Point, tap: Tap, component: int) -> int:
        bits, texel = tap.components[component], self.image.texel
        if texel.number == "FLOAT" and "sample" in self.words:
            bits = flushed(bits)
        return compared(texel, self.sampler, point.reference, bits) if "c" in self.words else bits

    def filtered(self, point: Point, levels: list[list[Tap]], component: int) -> tuple[int, float]:
        """The bits, and the error that the order of the sum can make."""
        if sum(map(len, levels)) == 1:
            return self.value(point, levels[0][0], component), 0
        if self.image.texel.is_integer:  # gathered at a cube's corner
            return 0, 0
        terms = [[(F32.decode(self.value(point, tap, component)), tap.weight) for tap in level]
                 for level in levels]
        numbers = [value for level in terms for value, _ in level if value == value]
        samples = "sample" in self.words
        if samples and self.sampler.reduction:
            result = (min, max)[self.sampler.reduction - 1](numbers, default=math.nan)
            return F32.encode(result), 0 if result else 1e-60  # which zero is not known
        is_measured = (samples and self.case.target.generation >= 11 and self.image.axes < 3
                       and "c" not in self.words)
        error = max((abs(each) for each in numbers if math.isfinite(each)), default=0) / 2 ** 45
        return flushed(F32.encode(blend(self.image.texel, component, terms, is_measured))), error


@recipe(r"image_sample\w*", vgprs=24)
def sample(case: Case) -> Steps:
    setup, mask = Sampling(case, DIMENSIONS), case.pick(15, case.rng.randint(1, 15))
    texel = setup.image.texel
    data = Components(case, texel, case.pick(16, 0), [n for n in range(4) if mask >> n & 1],
                      case.chance(0.25))
    yield setup.lines(data, mask)
    for lane in case.wave.active():
        point = setup.points[lane]
        level, minifies = choose_levels(setup.texture, setup.sampler, setup.detail(lane),
                                        not texel.is_integer)
        levels = [setup.level(point, int(level) + n).filter_taps(
            point.coordinates, setup.offsets(point), minifies, weight)
            for n, weight in enumerate((1 - level % 1, level % 1)) if weight]
        results = [setup.filtered(point, levels, n) if setup.image.is_bound else (0, 0)
                   for n in range(4)]
        data.put(lane, [bits for bits, _ in results], [error for _, error in results])


@recipe(r"image_gather4\w*", vgprs=24)
def gather(case: Case) -> Steps:
    setup, component = Sampling(case, ("2D", "CUBE", "2D_ARRAY")), case.rng.randrange(4)
    data = Components(case, setup.image.texel, case.pick(16, 0), range(4), case.chance(0.25))
    yield setup.lines(data, 1 << component)
    for lane in case.wave.active():
        point = setup.points[lane]
        level, _ = choose_levels(setup.texture, setup.sampler, setup.detail(lane), False)
        results = [setup.filtered(point, [taps], component) if setup.image.is_bound else (0, 0)
                   for taps in setup.level(point, int(level)).gather_taps(
                       point.coordinates, setup.offsets(point), "gather4h" in setup.words)]
        data.put(lane, [bits for bits, _ in results], [error for _, error in results])


@recipe("image_get_lod", vgprs=24, weight=2)
def get_detail(case: Case) -> Steps:
    setup, mask = Sampling(case, DIMENSIONS), case.pick(3, 1, 2)
    data = Components(case, replace(setup.image.texel, number="FLOAT"), case.pick(16, 0),
                      [n for n in range(2) if mask >> n & 1])
    yield setup.lines(data, mask)
    for lane in case.wave.active():
        detail = setup.detail(lane)
        level, _ = choose_levels(setup.texture, setup.sampler, detail, True)
        results = [level, 0 if setup.computed_detail(lane) == NO_CHANGE else detail]
        data.put(lane, [F32.encode(float(each)) * setup.image.is_bound for each in results])
