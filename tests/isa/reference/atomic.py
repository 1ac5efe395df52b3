"""Atomic operations, as functions of the old value, the data, and a second datum."""

import operator
from typing import Any, Callable

from .arithmetic import chooser
from .floats import add
from .operation import AnyOf, Lane, Operation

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


def extreme(pick: Callable[..., float]) -> Callable[[float, float, Lane], AnyOf]:
    """Generations differ on a signaling NaN."""
    return lambda old, data, lane: AnyOf(tuple(chooser(pick, rule)(old, data, lane)
                                               for rule in ("number", "mode")))


FLOAT: dict[str, Callable[..., Any]] = {
    "add": lambda old, data: add(old, data),
    "pk_add": lambda old, data: list(map(add, old, data)),
    "min": extreme(min), "max": extreme(max), "cmpswap": INTEGER["cmpswap"],
}


def atomic(verb: str, kind: str) -> Operation:
    function = (FLOAT if "f" in kind else INTEGER)[verb]
    kind = "2x" + kind if verb == "pk_add" else kind
    count = 3 if verb in ("mskor", "wrap", "cmpswap") else 2
    return Operation(kind, (kind,) * count, function, frozenset(["nearest", "copies"]))
