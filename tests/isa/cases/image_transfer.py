"""Image instructions with no sampler."""

import re
from dataclasses import replace

from reference.operation import signed

from .access import Locate, atomic_of, prepare_atomic, read, run_atomic
from .case import Case, Steps, recipe
from .components import Components
from .image_setup import DIMENSIONS, Image, draw_format, image_lines, packed, place_address
from .memory import returning

DATA = 16
GFX12_ATOMICS = {"_uint": "_u32", "_int": "_i32", "_flt": "_f32"}


class Address:
    """A texel for each lane, which is sometimes out of range along one axis."""

    def __init__(self, case: Case, image: Image, may_collide: bool = True) -> None:
        rng, has_level = case.rng, "_mip" in case.name
        self.flags = ["unorm" * (case.target.generation < 12), "a16" * case.chance(0.3)]
        self.places: list[int | None] = []
        addresses = []
        for _ in range(case.wave.lanes):
            level = rng.randrange(len(image.sizes)) * has_level
            limits = image.extent(level) + [len(image.sizes)] * has_level
            values = [*map(rng.randrange, image.extent(level)), level][:len(limits)]
            y = values[1] if image.axes > 1 else 0
            z = values[len(image.extent(level)) - 1] if image.has_layer or image.axes == 3 else 0
            place = image.offset(level, values[0], y, z)
            is_outside = rng.random() < 0.15 or not may_collide and place in self.places
            if is_outside:
                axis = rng.randrange(len(values))
                values[axis] = rng.choice([limits[axis], -1, 0x4000 + values[axis]])
            self.places.append(None if is_outside or not image.is_bound else place)
            addresses.append(packed(values, "a16" in self.flags))
        self.text = place_address(case, addresses, False)
        self.locate: Locate = lambda lane, n: (
            None if (place := self.places[lane]) is None else place + n)


def draw_components(case: Case, image: Image, first: int) -> tuple[Components, int]:
    """Packed data are plain words."""
    mask, converts = case.pick(15, case.rng.randint(1, 15)), re.search("(load|store)(_mip)?$", case.name)
    texel = image.texel if converts else replace(image.texel, number="UINT")
    present = [n for n in range(4) if mask >> n & 1]
    return Components(case, texel, first, present, bool(converts) and case.chance(0.3)), mask


def lines_for(image: Image, address: Address, data: Components, mask: int) -> list[str]:
    return image_lines(image, range(data.first, data.first + data.count), address.text, mask,
                       *address.flags, "d16" * data.is_half)


@recipe(r"image_load(_mip)?(_pck(_sgn)?)?", vgprs=24, weight=3)
def load(case: Case) -> Steps:
    image = Image(case, *draw_format(case, lambda texel: True, True), DIMENSIONS)
    address, size = Address(case, image), image.texel.size
    data, mask = draw_components(case, image, case.pick(DATA, 0))
    yield lines_for(image, address, data, mask)
    for lane in case.wave.active():
        bits = read(case.wave, address.locate, lane, size)
        if "pck" not in case.name:
            data.put(lane, image.texel.load(bits) if image.is_bound else [0] * 4)
            continue
        if "sgn" in case.name and size < 4:
            bits = signed(bits, 8 * size) & 0xFFFFFFFF
        data.put(lane, [bits >> 32 * n & 0xFFFFFFFF for n in range(4)])


@recipe(r"image_store(_mip)?(_pck)?", vgprs=24, weight=3)
def store(case: Case) -> Steps:
    image = Image(case, *draw_format(case, lambda texel: texel.number != "SRGB", False), DIMENSIONS)
    address, size = Address(case, image), image.texel.size
    data, mask = draw_components(case, image, DATA)
    given = {lane: data.draw(lane) for lane in case.wave.active()}
    yield lines_for(image, address, data, mask)
    for lane, components in given.items():
        bits = (sum(word << 32 * n for n, word in enumerate(components)) if "pck" in case.name
                else image.texel.store(components))
        if (at := address.places[lane]) is not None:
            case.wave.bytes[at:at + size] = bits.to_bytes(16, "little")[:size]


@recipe(r"image_atomic_\w+", vgprs=24)
def atomic(case: Case) -> Steps:
    words = re.sub("_(u?int|flt)$", lambda found: GFX12_ATOMICS[found[0]], case.name[13:])
    is_wide = not re.search("_flt|pk_add", case.name) and case.chance(0.4)
    if is_wide:
        words = words.replace("32", "64") if words.endswith("32") else words + "_x2"
    operation, count = atomic_of(words), 1 + is_wide
    image = Image(case, *draw_format(case, lambda texel: texel.size == 4 * count, False), DIMENSIONS)
    address = Address(case, image, may_collide="f" not in operation.result)
    data = [DATA, DATA + count][:len(operation.sources) - 1]
    prepare_atomic(case, operation, address.locate, data)
    returns, total = case.chance(0.7), count * len(data)
    yield image_lines(image, range(DATA, DATA + total), address.text, (1 << total) - 1,
                      *address.flags, returning(case).strip() * returns)
    run_atomic(case, operation, address.locate, data, DATA if returns else None)


@recipe("image_get_resinfo", vgprs=24, weight=3)
def get_size(case: Case) -> Steps:
    image = Image(case, *draw_format(case, lambda texel: True, True), DIMENSIONS)
    levels, is_half = [case.rng.randrange(5) for _ in range(case.wave.lanes)], case.chance(0.3)
    address = place_address(case, [packed([level], is_half) for level in levels], False)
    data, mask = draw_components(case, image, case.pick(DATA, 0))
    yield image_lines(image, range(data.first, data.first + data.count), address, mask,
                      "a16" * is_half)
    for lane in case.wave.active():
        extent = image.extent(levels[lane]) if levels[lane] < len(image.sizes) else []
        data.put(lane, [*extent, 0, 0, 0][:3] + [len(image.sizes)] if image.is_bound else [0] * 4)
