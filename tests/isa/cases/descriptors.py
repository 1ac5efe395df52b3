"""Untyped buffer accesses through descriptors with every field drawn at random."""

from executor import words
from reference.descriptor import Descriptor
from wave_state import EXEC, MEMORY, address_of

from .access import transfer_of
from .case import Case, Steps, recipe, registers


def draw_descriptor(case: Case) -> Descriptor:
    rng, generation = case.rng, case.target.generation
    return Descriptor(
        target=case.target, stride=rng.choice([0, 18, 32, 48]),
        records=rng.choice([0, rng.randrange(40), rng.randrange(100), 1 << 20]),
        format=rng.choice([0, 0, 1, 4, 4, 4, 4, 4] + [20] * (generation > 9)),
        swizzle=rng.choice([0, 1] + [3] * (generation >= 11)),
        index_stride=8 << rng.randrange(4), add_tid=rng.random() < 0.5,
        check=rng.randrange(4))


@recipe(r"buffer_(load_(ubyte|u8|dword|b32|dwordx4|b128)|store_(short|b16|dwordx2|b64))", weight=12)
def through_any_descriptor(case: Case) -> Steps:
    wave, rng, access, descriptor = case.wave, case.rng, transfer_of(case.name), draw_descriptor(case)
    unit = min(access.size, 4)
    if descriptor.swizzle and descriptor.stride % 16:
        descriptor.stride = 16  # it must be a multiple of the element size
    has_index = rng.random() < 0.5
    indices = [rng.randrange(24) for _ in range(wave.lanes)]
    offsets = [unit * rng.randrange(20 // unit) for _ in range(wave.lanes)]
    fixed, scalar = unit * rng.randrange(4), 4 * rng.choice([0, rng.randrange(8)])

    def position(lane: int, n: int) -> int:
        index = indices[lane] if has_index else None
        return descriptor.position(index, offsets[lane] + fixed + n, lane) + scalar

    # Where the lanes would lie too far apart, one takes part. Stores must not overlap, either.
    base = 0
    if "store" in case.name or max(position(lane, 16) for lane in range(wave.lanes)) > 8000:
        chosen = rng.randrange(wave.lanes)
        wave.put(wave.mask(EXEC), 1 << chosen)
        base = 16 - position(chosen, 0) // 16 * 16

    def locate(lane: int, n: int) -> int | None:
        start = offsets[lane] + fixed + n // 4 * 4
        holds = descriptor.holds(indices[lane] if has_index else None, start, unit, scalar, lane)
        return MEMORY + base + position(lane, n) if holds else None

    low, high = words(address_of(MEMORY) + base)
    layout, *rest = descriptor.upper_words()
    for n, word in enumerate((low, high | layout, *rest)):
        wave.words[4 + n] = word
    wave.words[0] = scalar
    wave.set_row(0, indices if has_index else offsets)
    wave.set_row(1, offsets)
    address = "v[0:1], s[4:7], s0 idxen offen" if has_index else "v0, s[4:7], s0 offen"
    yield [f"{case.name} {registers('v', 8, access.dwords)}, {address} offset:{fixed}"]
    (access.load if "load" in case.name else access.store)(wave, 8, locate)
