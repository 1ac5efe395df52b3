"""Atomic operations, as functions of the old value, the data, and a second datum."""

import operator
from typing import Any, Callable

from .arithmetic import chooser, quieted, with_nan
from .floats import FORMATS, Nan, add
from .operation import Lane, Mode, Operation, split

INTEGER: dict[str, Callable[..., Any]] = {
    "add": operator.add, "sub": operator.sub, "rsub": lambda old, data: data - old,
    "inc": lambda old, data: 0 if old >= data else old + 1,
    "dec": lambda old, data: data if old == 0 or old > data else old - 1,
    "min": min, "max": max, "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "swap": lambda old, data: data,
    "sub_clamp": lambda old, data: max(old - data, 0),
    "cond_sub": lambda old, data: old - data if old >= data else old,
    "mskor": lambda old, mask, data: old & ~mask | data,
    "wrap": lambda old, data, other: old - data if old >= data else old + other,
    "cmpswap": lambda old, data, expected: data if old == expected else old,
}


def float_mode(name: str, element: str, lane: Lane) -> Mode:
    """What an atomic on floats makes of MODE, by the tables of the manuals and by LLVM."""
    generation, is_sum, in_lds = lane.target.generation, "add" in name, name.startswith("ds_")
    if is_sum and not in_lds:
        denormals = 0 if element == "f32" and lane.target.name in ("gfx908", "gfx90a") else 15
    elif is_sum:
        denormals = 15 if element == "f64" else lane.mode.denormals
    else:
        denormals = lane.mode.denormals | 10 if in_lds or generation in (10, 11) else 15
    return Mode(denormals=denormals, ieee=generation < 12)


def float_result(name: str, kind: str, values: list[int], lane: Lane) -> int:
    """On bits. Of two NaNs, LDS keeps the new one and memory the old."""
    count, element, width = split(kind)
    form, mode = FORMATS[element], float_mode(name, element, lane)

    def read(bits: int) -> float:
        if form.is_nan(bits):
            return form.decode_nan(bits)
        return form.decode(bits if mode.keeps_input(element) else form.flush(bits))

    def combine(old: int, data: int) -> int:
        a, b = map(read, (data, old) if name.startswith("ds_") else (old, data))
        choose = chooser(min if "min" in name else max, "mode")
        result = quieted(with_nan(add(a, b), a, b) if "add" in name
                         else choose(a, b, Lane(lane.target, mode)))
        bits = form.encode_nan(result) if isinstance(result, Nan) else form.encode(result)
        return bits if mode.keeps_output(element) else form.flush(bits)

    if "cmp" in name:
        old, data, expected = values
        return data if read(old) == read(expected) else old
    return sum(combine(*(each >> width * n & (1 << width) - 1 for each in values)) << width * n
               for n in range(count))


def atomic(verb: str, kind: str) -> Operation:
    """For one on floats, only the kinds count: see float_result."""
    count = 3 if verb in ("mskor", "wrap", "cmpswap") else 2
    kind = "2x" + kind if verb == "pk_add" else kind
    return Operation(kind, (kind,) * count, INTEGER[verb.removeprefix("pk_")], frozenset())
