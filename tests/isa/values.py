"""Operand values: the edges of each type, and random ones between them."""

import functools
import random

from reference.floats import FORMATS, Format


@functools.cache
def integer_edges(width: int) -> list[int]:
    powers = [1 << bit for bit in (3, 4, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 63) if bit < width]
    near = {0, 1, 2, 3, *powers, *(power - 1 for power in powers)}
    return sorted({sign * value % (1 << width) for value in near for sign in (1, -1)})


@functools.cache
def float_edges(form: Format) -> list[int]:
    least_normal, one = 1 << form.fraction, form.encode(1.0)
    numbers = (0.25, 0.5, 1.5, 2.0, 2.5, 255.5, 448.0, 32767.5, 65504.0, 65520.0, 2.0**-14,
               2.0**-25, 2.0**-126, 2.0**-149, 2.0**23, 2.0**31, 2.0**32)
    positive = {0, 1, least_normal - 1, least_normal, one - 1, one, one + 1, form.infinity - 1,
                form.infinity, form.infinity + 1, form.nan, *map(form.encode, numbers)}
    return sorted(value | sign for value in positive for sign in (0, form.sign))


def draw_integer(rng: random.Random, width: int) -> int:
    choice = rng.random()
    if choice < 0.35:
        return rng.choice(integer_edges(width))
    if choice < 0.6:
        return rng.choice((1, -1)) * rng.getrandbits(rng.randint(1, width)) % (1 << width)
    return rng.getrandbits(width)


def draw_float(rng: random.Random, form: Format) -> int:
    choice = rng.random()
    if choice < 0.3:
        return rng.choice(float_edges(form))
    if choice < 0.45:
        return rng.getrandbits(form.width)
    bits = form.encode(rng.uniform(-2, 2) * 2.0 ** rng.randint(-8, 8))
    # Short fractions make ties and exact results.
    return bits & -1 << rng.randrange(form.fraction) if choice < 0.65 else bits


def draw(rng: random.Random, kind: str) -> int:
    """The bits of a value of a kind such as u32, i16 or f64."""
    return draw_float(rng, FORMATS[kind]) if kind in FORMATS else draw_integer(rng, int(kind[1:]))
