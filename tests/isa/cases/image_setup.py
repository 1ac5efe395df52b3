"""What the cases of image instructions share: a linear image, its descriptor, and their syntax."""

from typing import Callable, Sequence

from reference.floats import F16, F32
from reference.sampling import Texture
from reference.texel import Texel
from wave_state import MEMORY, MEMORY_SIZE, address_of

from .access import data_registers
from .case import Case, registers
from .components import draw_selects
from .typed_buffer import formats

DESCRIPTOR = 8  # its first SGPR
DIMENSIONS = ("1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY")
# Those that only images have, with their codes on GFX9, on GFX10 and after.
IMAGE_FORMATS = [((8,), "SRGB", 0x241, 128, 64), ((8, 8), "SRGB", 0x243, 129, 65),
                 ((8, 8, 8, 8), "SRGB", 0x24A, 130, 66), ((5, 6, 5), "UNORM", 16, 133, 68),
                 ((5, 5, 5, 1), "UNORM", 17, 134, 69), ((1, 5, 5, 5), "UNORM", 18, 135, 70),
                 ((4, 4, 4, 4), "UNORM", 19, 136, 71)]
# The first bit of each field on GFX9, 10, 11 and 12, from the manuals' tables.
FIELDS = {
    "base": (0, 0, 0, 0), "format": (52, 52, 52, 49), "width": (64, 62, 62, 62),
    "height": (78, 78, 78, 78), "selects": (96, 96, 96, 96), "base_level": (108, 108, 108, 57),
    "last_level": (112, 112, 112, 111), "type": (124, 124, 124, 124),
    "depth": (128, 128, 128, 128), "pitch": (141, 128, 128, 128),
    "base_array": (160, 144, 144, 144), "max_mip": (188, 164, 48, 44),
    "min_lod": (40, 40, 187, 186), "border_order": (157, 121, 121, 121),
    "slices_view": (0, 160, 160, 164),
}


def draw_format(case: Case, suits: Callable[[Texel], bool], for_loads: bool) -> tuple[Texel, int]:
    generation = case.target.generation
    known: list[tuple[Sequence[int], str, int]] = [
        (form.widths, form.number,
         form.code % 16 | form.code >> 4 << 6 if generation == 9 else form.code)
        for form in formats(case.target)]
    known += [(widths, number, codes[min(generation, 11) - 9])
              for widths, number, *codes in IMAGE_FORMATS]
    while True:
        widths, number, code = case.rng.choice(known)
        texel = Texel(widths, number, draw_selects(case, len(widths), for_loads), generation)
        if texel.size != 12 and suits(texel):  # its rows would take too much room
            return texel, code


class Image:
    """It fills the wave's memory at most, and may show only some of its levels and layers."""

    def __init__(self, case: Case, texel: Texel, code: int, dimensions: Sequence[str]) -> None:
        rng, self.case, self.texel = case.rng, case, texel
        self.dimension = rng.choice(dimensions)
        self.is_cube = self.dimension == "CUBE"
        self.axes = 2 if self.is_cube else int(self.dimension[0])
        self.has_layer = self.is_cube or "ARRAY" in self.dimension
        while not self.draw_extent():
            pass
        self.first_level = rng.choice([0, rng.randrange(self.stored_levels)])
        last_level = rng.choice([self.stored_levels - 1, self.first_level])
        self.shows_slices = self.axes == 3 and case.target.generation > 9 and case.chance(0.2)
        self.first_layer = 0
        if self.has_layer or self.shows_slices:
            self.first_layer = rng.choice(range(0, self.depth, 6 if self.is_cube else 1))
        self.layers = self.depth - self.first_layer
        self.sizes = [[max(size >> level, 1) for size in (*self.size, self.depth)][:self.axes]
                      for level in range(self.first_level, last_level + 1)]
        if self.shows_slices:
            self.sizes = [[*size[:2], self.layers] for size in self.sizes]
        self.fields = {
            "base": address_of(MEMORY) >> 8, "format": code, "width": self.size[0] - 1,
            "height": self.size[1] - 1, "type": 8 + DIMENSIONS.index(self.dimension),
            "selects": sum(select << 3 * n for n, select in enumerate(texel.selects)),
            "base_level": self.first_level, "last_level": last_level, "depth": self.depth - 1,
            "pitch": max(self.pitch - 1, 0), "base_array": self.first_layer,
            "max_mip": self.stored_levels - 1, "slices_view": self.shows_slices,
            "border_order": rng.randrange(6), "min_lod": case.pick(0, 0, 0, rng.randrange(512)),
        }
        if self.axes == 1:  # as ROCr leaves it on GFX9
            self.fields["height"] = case.pick(0, 0x3FFF)
        self.is_bound = not case.chance(0.04)
        descriptor = sum(value << FIELDS[name][case.target.generation - 9]
                         for name, value in self.fields.items())
        case.wave.put(range(DESCRIPTOR, DESCRIPTOR + 8), descriptor * self.is_bound)
        self.is_short = (case.target.generation > 9 and descriptor >> 128 == 0 and case.chance(0.7))
        if self.is_short:
            case.wave.put(range(DESCRIPTOR + 4, DESCRIPTOR + 8), rng.getrandbits(128))

    def draw_extent(self) -> bool:
        """Lays it out as AMD's address library does, and returns whether it fits."""
        rng, target, texel_size = self.case.rng, self.case.target, self.texel.size
        width = rng.choice([rng.randint(1, 9), rng.randint(1, 40)])
        height = width if self.is_cube else rng.randint(1, 6) if self.axes > 1 else 1
        self.size, self.depth = (width, height), 1
        if self.has_layer or self.axes == 3:
            self.depth = rng.choice([6, 12]) if self.is_cube else rng.randint(1, 5)
        self.stored_levels = rng.randint(1, min(max(self.size).bit_length(), 4))

        def aligned(texels: int, to: int) -> int:
            return -(-texels * texel_size // to) * to

        has_pitch = target.generation == 9 or (
            target.name not in ("gfx1010", "gfx1012") and self.dimension in ("1D", "2D")
            and self.stored_levels == 1 and self.case.chance(0.5))
        spare = 256 * rng.randrange(2) * (self.stored_levels == 1)
        self.pitch = (aligned(width, 256) + spare) // texel_size if has_pitch else 0
        self.rows: dict[int, tuple[int, int]] = {}  # where a level's first is, and their size
        self.slice_size = 0
        for level in range(self.stored_levels)[::1 if target.generation == 9 else -1]:
            texels = self.pitch or -(-width >> level)
            self.rows[level] = self.slice_size, aligned(texels, 128 if target.generation >= 12 else 256)
            self.slice_size += aligned(texels, 256) * -(-height >> level)
        return self.slice_size * self.depth <= MEMORY_SIZE

    def extent(self, level: int) -> list[int]:
        """Of each coordinate that an address has."""
        return self.sizes[level] + [self.layers] * self.has_layer

    def offset(self, level: int, x: int, y: int, z: int) -> int:
        """In the wave's block."""
        start, row_size = self.rows[self.first_level + level]
        return (MEMORY + (self.first_layer + z) * self.slice_size + start + y * row_size
                + x * self.texel.size)

    def texture(self) -> Texture:
        memory = bytes(self.case.wave.bytes)

        def read(level: int, x: int, y: int, z: int) -> int:
            at = self.offset(level, x, y, z)
            return int.from_bytes(memory[at:at + self.texel.size], "little")

        return Texture(self.texel, self.sizes, self.layers, self.is_cube,
                       self.fields["border_order"], self.fields["min_lod"] / 256 - self.first_level,
                       read)


def packed(values: Sequence[int], are_halves: bool) -> list[int]:
    """The words of an address. A half that is left over holds noise."""
    if not are_halves:
        return [value & 0xFFFFFFFF for value in values]
    return [low & 0xFFFF | high << 16 & 0xFFFFFFFF
            for low, high in zip(values[::2], [*values[1::2], 0xDEAD])]


def real_bits(value: float, is_half: bool) -> int:
    return (F16 if is_half else F32).encode(value)


def place_address(case: Case, addresses: list[list[int]], samples: bool) -> str:
    """Puts each lane's words in v0 to v13, scattered if the target can, and names them."""
    generation, count = case.target.generation, len(addresses[0])
    most = {9: 1, 10: 13 if case.target.name == "gfx1030" else 5, 11: 5, 12: 5 - samples}[generation]
    scatters = generation == 12 or (generation == 11 or count <= most) and case.chance(0.5)
    single = count if scatters and count <= most else most - 1 if scatters else 0
    numbers = case.rng.sample(range(count - single, 14), single) + list(range(count - single))
    for number, row in zip(numbers, zip(*addresses)):
        case.wave.set_row(number, row)
    parts = [f"v{number}" for number in numbers[:single]]
    parts += [registers("v", 0, count - single)] * (count > single)
    return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"


def image_lines(image: Image, data: range, address: str, mask: int, *flags: str,
                sampler: str = "") -> list[str]:
    """flags are some of unorm, a cache policy, a16 and d16, or empty."""
    case = image.case
    has_status = (case.target.name != "gfx90a" and case.chance(0.15)
                  and not {"store", "atomic", "resinfo"} & {*case.name.split("_")})
    name, before, after = data_registers(case, data.start, len(data) + has_status)
    words = [f"dmask:{mask}", *flags, "r128" * image.is_short, "tfe" * has_status,
             f"dim:SQ_RSRC_IMG_{image.dimension}" if case.target.generation > 9
             else "da" * image.has_layer]
    order = ("dma", "dim", "uno", "glc", "th:", "r12", "a16", "tfe", "da", "d16")
    words = sorted(filter(None, words), key=lambda word: order.index(word[:3]))
    descriptor = registers("s", DESCRIPTOR, 4 if image.is_short else 8)
    return [*before, f"{case.name} {name}, {address}, {descriptor}{sampler} {' '.join(words)}", *after]
