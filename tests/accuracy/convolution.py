"""The convolution that a key of MIOpen's databases stands for."""

import re
from dataclasses import dataclass

# In 3-D, each of the sizes has a depth before its height and width.
KEY = re.compile(r"""
    (?P<source>\d+(-\d+){2,3}) - (?P<filter>\d+(x\d+){1,2}) - (?P<result>\d+(-\d+){2,3}) - (?P<batch>\d+)
    - (?P<padding>[\dx]+) - (?P<stride>[\dx]+) - (?P<dilation>[\dx]+) - 0
    - (?P<layout>NCD?HW|ND?HWC) (-(?P=layout)-(?P=layout))?
    - (?P<type>FP32|FP16|BF16|INT8) - (?P<direction>[FBW]) (_g(?P<groups>\d+))?
""", re.VERBOSE)

Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Convolution:
    """The tensors are those of the forward direction, with their lengths in the order N, C, (D,) H, W."""

    direction: str  # F, B or W: forward, backward data or backward weights
    type: str
    layout: str
    groups: int
    x: Sizes
    w: Sizes
    y: Sizes
    padding: Sizes
    stride: Sizes
    dilation: Sizes


def parse_key(key: str) -> Convolution:
    match = KEY.fullmatch(key)
    if not match:
        raise ValueError("the key has an unknown form")
    fields = match.groupdict()

    def sizes(field: str) -> Sizes:
        return tuple(map(int, re.split("[-x]", fields[field])))

    x, y = sizes("batch") + sizes("source"), sizes("batch") + sizes("result")
    if fields["direction"] != "F":
        x, y = y, x
    groups = int(fields["groups"] or 1)
    w = (y[1], x[1] // groups, *sizes("filter"))
    return Convolution(fields["direction"], fields["type"], fields["layout"], groups, x, w, y,
                       sizes("padding"), sizes("stride"), sizes("dilation"))
