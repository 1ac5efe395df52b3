"""The local data share."""

import re

from wave_state import EXEC, LDS, LDS_SIZE, M0

from .access import (TRANSFER, WORD, Locate, atomic_of, atomic_size, data_registers, offsets,
                     prepare_atomic, read, run_atomic, set_addresses, transfer_of)
from .case import Case, Steps, recipe, registers

OUT_OF_RANGE = 0x4000


def in_lds(addresses: list[int]) -> Locate:
    return lambda lane, n: LDS + addresses[lane] + n if addresses[lane] < LDS_SIZE else None


def address(case: Case, size: int, may_collide: bool, aligned: bool) -> tuple[str, Locate]:
    """Sets v0, and gives the offset modifier."""
    addresses = offsets(case, size, LDS_SIZE - 16, may_collide, aligned)
    if case.chance(0.2):
        addresses = [each + OUT_OF_RANGE * case.chance(0.2) for each in addresses]
    offset = case.pick(0, case.rng.randrange(min(addresses) + 1))
    set_addresses(case, 0, [each - offset for each in addresses])
    return f" offset:{offset}", in_lds(addresses)


@recipe(rf"ds_(read|load|write|store)_{TRANSFER}", with_lds=True)
def transfer(case: Case) -> Steps:
    access, loads = transfer_of(case.name), "read" in case.name or "load" in case.name
    modifier, locate = address(case, access.size, loads, aligned=False)
    number = case.pick(8, 0) if loads else 8
    data, before, after = data_registers(case, number, access.dwords)
    yield [*before, f"{case.name} {f'{data}, v0' if loads else f'v0, {data}'}{modifier}", *after]
    (access.load if loads else access.store)(case.wave, number, locate)


@recipe(r"ds_(read|load|write|store|wrxchg|storexchg)(2|_2addr)(st64|_stride64)?(_rtn)?_b(32|64)",
        with_lds=True)
def two_addresses(case: Case) -> Steps:
    wave, access = case.wave, transfer_of(case.name)
    unit = access.size * (64 if "64_" in case.name else 1)
    blocks = case.rng.sample(range(4), 2)
    fields = [block * 64 * access.size // unit for block in blocks]
    bases = [
        access.size * n
        for n in case.pick(case.rng.sample(range(64), wave.lanes), list(range(wave.lanes)))
    ]
    set_addresses(case, 0, bases)
    exchanges = "xchg" in case.name
    loads = "read" in case.name or "load" in case.name
    dst, sources = case.pick(8, 0) if loads else 8, (2, 6)
    operands = ([registers("v", dst, 2 * access.dwords)] * (loads or exchanges) + ["v0"]
                + [registers("v", n, access.dwords) for n in sources if not loads])
    yield [f"{case.name} {', '.join(operands)} offset0:{fields[0]} offset1:{fields[1]}"]
    for n in (0, 1):
        locate = in_lds([base + unit * fields[n] for base in bases])
        if loads or exchanges:
            access.load(wave, dst + n * access.dwords, locate)
        if not loads:
            access.store(wave, sources[n], locate)


@recipe(r"ds_(add|r?sub|inc|dec|(min|max)(_num)?|and|x?or|mskor|wrap|cmpst(ore)?|(wr|store)xchg"
        r"|cond_sub|sub_clamp|pk_add)(_rtn)?_b?[uibf]\d+", with_lds=True)
def atomic(case: Case) -> Steps:
    operation = atomic_of(case.name[3:])
    size = atomic_size(operation)
    modifier, locate = address(case, size, "f" not in operation.result, aligned=True)
    data = [2, 4][:len(operation.sources) - 1]
    dst = case.pick(8, 0, 2) if "_rtn" in case.name else None
    prepare_atomic(case, operation, locate, data)
    # Until GFX11, the value to compare comes first.
    written = data[::-1] if "cmpst_" in case.name else data
    operands = ["v0", *(registers("v", n, size // 4) for n in written)]
    if dst is not None:
        operands.insert(0, registers("v", dst, size // 4))
    yield [f"{case.name} {', '.join(operands)}{modifier}"]
    run_atomic(case, operation, locate, data, dst)


@recipe(r"ds_(read|load|write|store)_addtid_b32", with_lds=True)
def by_lane(case: Case) -> Steps:
    base, offset = (4 * case.rng.randrange(200) for _ in range(2))
    case.wave.words[M0] = base
    yield [f"{case.name} v8 offset:{offset}"]
    (WORD.load if "read" in case.name or "load" in case.name else WORD.store)(
        case.wave, 8, in_lds([base + offset + 4 * lane for lane in range(case.wave.lanes)]))


@recipe(r"ds_read_b(64|96)_tr_b(4|6|8|16)", with_lds=True, weight=2)
def load_transposed(case: Case) -> Steps:
    """Sixteen lanes name the rows of a matrix of sixteen columns, and each gets a column."""
    wave, (bits, width) = case.wave, map(int, re.findall(r"\d+", case.name))
    wave.put(wave.mask(EXEC), wave.all_lanes)
    modifier, locate = address(case, 8 if bits == 64 else 16, True, aligned=True)
    yield [f"{case.name} v[8:{7 + bits // 32}], v0{modifier}"]
    for first in range(0, wave.lanes, 16):
        matrix = sum(read(wave, locate, first + n, bits // 8) << bits * n for n in range(16))
        for column in range(16):
            for row in range(bits // width):
                wave.put(wave.vgpr(8, first + column, bits // 32),
                         matrix >> (16 * row + column) * width, row * width, width)


@recipe(r"ds_(append|consume)", with_lds=True)
def count_lanes(case: Case) -> Steps:
    """LLVM passes the address in M0."""
    wave = case.wave
    base, offset = (4 * case.rng.randrange(200) for _ in range(2))
    wave.words[M0] = base
    yield [f"{case.name} v8 offset:{offset}"]
    place = [(LDS + base + offset) // 4]
    for lane in wave.active():
        wave.put(wave.vgpr(8, lane), wave.get(place))
    wave.put(place, wave.get(place) + len(wave.active()) * (1 if "append" in case.name else -1))
