"""Global, flat, scratch, buffer and scalar memory."""

from typing import NamedTuple

from executor import PRIVATE_APERTURE, SHARED_APERTURE, words
from reference.operation import signed
from wave_state import (EXEC, LDS, LDS_SIZE, M0, MEMORY, MEMORY_SIZE, SCRATCH,
                        SCRATCH_PER_LANE, address_of)

from .access import (TRANSFER, TYPE, WORD, Locate, atomic_of, atomic_size, data_registers, offsets,
                     prepare_atomic, read, run_atomic, set_addresses, transfer_of)
from .case import Case, Steps, recipe, registers

START = address_of(MEMORY)
ATOMIC = (r"atomic_(f?cmpswap|swap|add|c?sub|[suf]?min|[suf]?max|(min|max)_num|and|x?or|inc|dec"
          r"|pk_add|sub_clamp|cond_sub)(_x2|_b?[uibf]\d+)?")


class Address(NamedTuple):
    vector: str
    rest: str  # what follows the data operand
    locate: Locate


class Request(NamedTuple):
    size: int
    may_collide: bool
    is_atomic: bool


def in_memory(places: list[int]) -> Locate:
    return lambda lane, n: MEMORY + places[lane] + n


def scratch_byte(case: Case, lane: int, offset: int) -> int:
    return SCRATCH + (offset // 4 * case.wave.lanes + lane) * 4 + offset % 4


def private_offsets(case: Case, size: int) -> list[int]:
    unit = min(size, 4)
    drawn = [
        unit * case.rng.randrange(1, (SCRATCH_PER_LANE - size) // unit)
        for _ in range(case.wave.lanes)
    ]
    return case.pick(drawn, drawn[:1] * len(drawn))


def global_address(case: Case, request: Request) -> Address:
    places = offsets(case, request.size, MEMORY_SIZE - 128, request.may_collide, request.is_atomic)
    offset = case.pick(0, case.rng.randrange(-2048, 2048))
    if case.chance(0.5):
        below = case.pick(0, 0xF0000000)  # the VGPR is unsigned
        case.wave.put(range(2), START - offset - below)
        set_addresses(case, 0, [place + below for place in places])
        return Address("v0", f", s[0:1] offset:{offset}", in_memory(places))
    set_addresses(case, 0, [START + place - offset for place in places], 2)
    return Address("v[0:1]", f", off offset:{offset}", in_memory(places))


def flat_address(case: Case, request: Request) -> Address:
    """Each lane may be in any of the three kinds of memory."""
    places = offsets(case, request.size, LDS_SIZE - 16, request.may_collide, request.is_atomic)
    private = private_offsets(case, request.size)
    kinds = ["global", "shared"] + ["private"] * (not request.is_atomic)
    spaces = case.rng.choices(case.pick(kinds, [case.rng.choice(kinds)]), k=case.wave.lanes)
    offset = case.pick(0, case.rng.randrange(min(places + private) + 1))
    set_addresses(case, 0, [{"global": START + place, "shared": SHARED_APERTURE + place,
                             "private": PRIVATE_APERTURE + own}[space] - offset
                            for space, place, own in zip(spaces, places, private)], 2)
    return Address("v[0:1]", f" offset:{offset}", lambda lane, n: (
        scratch_byte(case, lane, private[lane] + n) if spaces[lane] == "private"
        else (LDS if spaces[lane] == "shared" else MEMORY) + places[lane] + n))


def scratch_address(case: Case, request: Request) -> Address:
    places = private_offsets(case, request.size)
    vector, scalar = case.pick(("v0", "off"), ("v0", "off"), ("off", "s0"), ("v0", "s0"),
                               ("off", "off"))
    if vector == "off":
        places = places[:1] * len(places)
    offset = case.pick(0, case.rng.randint(-64, min(places)) & -4)
    offset = places[0] if vector == scalar else offset
    rest = min(places) - offset
    base = 0 if scalar == "off" else rest if vector == "off" else case.rng.randint(0, rest)
    case.wave.words[0] = base
    set_addresses(case, 0, [place - offset - base for place in places])
    return Address(vector, f", {scalar} offset:{offset}",
                   lambda lane, n: scratch_byte(case, lane, places[lane] + n))


def set_descriptor(case: Case, base: int, records: int, stride: int = 0,
                   swizzled: bool = False) -> None:
    """In s[4:7]. A swizzled one is private memory, as the runtime describes it."""
    generation, (low, high) = case.target.generation, words(base)
    layout = {9: 0x24000, 10: 0x1016000}.get(generation, 0x14000)
    if generation >= 10:
        layout |= (2 if swizzled else 1 if stride else 3) << 28
    if swizzled:
        high |= 1 << (31 if generation <= 10 else 30)
        layout &= ~0x78000 if generation == 9 else -1  # there the data format extends the stride
        layout |= (case.wave.lanes // 32 + 1) << 21 | 1 << 23
    for n, word in enumerate((low, high | stride << 16, records, layout | 0xFAC)):
        case.wave.words[4 + n] = word


def private_buffer_address(case: Case, request: Request) -> Address:
    places = private_offsets(case, request.size)
    offset, base = case.rng.randint(0, min(places)), 4 * case.rng.randrange(1000)
    set_descriptor(case, address_of(SCRATCH) - base, 0xFFFFFFFF, swizzled=True)
    case.wave.words[0] = base
    set_addresses(case, 0, [place - offset for place in places])
    return Address("v0", f", s[4:7], s0 offen offset:{offset}",
                   lambda lane, n: scratch_byte(case, lane, places[lane] + n))


def linear_buffer_address(case: Case, request: Request) -> Address:
    """The manuals differ on whether the SGPR counts towards the limit, so a limit comes without."""
    rng, form = case.rng, case.pick("offen", "offen", "idxen", "idxen offen")
    stride = 0 if form == "offen" else 48
    places = offsets(case, stride or request.size, MEMORY_SIZE - 64, request.may_collide,
                     aligned=True)
    offset = case.pick(0, 8, 16) if stride else case.pick(0, rng.randint(0, min(*places, 4095)))
    limited = case.chance(0.4)
    unit = stride or (8 if request.is_atomic else 4)
    limit = rng.choice(places) // unit * unit + (0 if stride else unit) if limited else 1 << 20
    base = 0 if limited else case.pick(0, 16 * rng.randrange(1000))
    set_descriptor(case, START - base, limit // (stride or 1), stride)
    case.wave.words[0] = base
    within = [
        16 * rng.randrange(2) * ("idxen offen" == form and not request.may_collide) for _ in places
    ]
    set_addresses(case, 0, [place // stride if stride else place - offset for place in places])
    case.wave.set_row(1, within)
    extra = [each + offset if stride else 0 for each in within]

    def locate(lane: int, n: int) -> int | None:
        return MEMORY + places[lane] + extra[lane] + n if places[lane] + n < limit else None

    return Address("v[0:1]" if " " in form else "v0", f", s[4:7], s0 {form} offset:{offset}",
                   locate)


def buffer_address(case: Case, request: Request) -> Address:
    is_private = request.size <= 4 and not request.is_atomic and case.chance(0.2)
    return (private_buffer_address if is_private else linear_buffer_address)(case, request)


SPACES = {"global": global_address, "flat": flat_address, "scratch": scratch_address,
          "buffer": buffer_address}


def returning(case: Case) -> str:
    if case.target.generation >= 12:
        return " th:TH_ATOMIC_RETURN"
    return " sc0" if case.target.is_cdna3 else " glc"


@recipe(rf"(global|flat|scratch|buffer)_(load|store)_{TRANSFER}", with_lds=True, weight=2)
def transfer(case: Case) -> Steps:
    space, verb = case.name.split("_")[:2]
    access = transfer_of(case.name)
    address = SPACES[space](case, Request(access.size, verb == "load", False))
    number = case.pick(8, 0) if verb == "load" else 8
    data, before, after = data_registers(case, number, access.dwords)
    operands = [data, address.vector]
    if verb == "store" and space != "buffer":
        operands.reverse()
    yield [*before, f"{case.name} {', '.join(operands)}{address.rest}", *after]
    (access.load if verb == "load" else access.store)(case.wave, number, address.locate)


@recipe(rf"(global|flat|buffer)_{ATOMIC}", with_lds=True)
def atomic(case: Case) -> Steps:
    space, _, words_of_name = case.name.split("_", 2)
    operation = atomic_of(words_of_name)
    count = atomic_size(operation) // 4
    address = SPACES[space](case, Request(4 * count, "f" not in operation.result, True))
    data = [4, 4 + count][:len(operation.sources) - 1]
    prepare_atomic(case, operation, address.locate, data)
    must_return = "csub" in case.name or "sub_clamp" in case.name or "cond_sub" in case.name
    dst = None
    if must_return or case.chance(0.6):
        dst = 4 if space == "buffer" else case.pick(8, 0, 4)
    operands = [registers("v", 4, count * len(data)), address.vector]
    if space != "buffer":
        operands = [registers("v", n, count) for n in [dst] if n is not None] + operands[::-1]
    yield [f"{case.name} {', '.join(operands)}{address.rest}" + returning(case) * (dst is not None)]
    run_atomic(case, operation, address.locate, data, dst)


@recipe(r"global_(load|store)_(dword_addtid|addtid_b32)")
def by_lane(case: Case) -> Steps:
    offset = 4 * case.rng.randrange(-200, 200)
    case.wave.put(range(2), START + 1024)
    yield [f"{case.name} v8, s[0:1] offset:{offset}"]
    (WORD.load if "load" in case.name else WORD.store)(
        case.wave, 8, in_memory([1024 + offset + 4 * lane for lane in range(case.wave.lanes)]))


@recipe(rf"(global|scratch)_load_lds_{TYPE}|(global|buffer)_load_([us]byte|[us]short|dword)",
        with_lds=True)
def load_to_lds(case: Case) -> Steps:
    """The instruction's offset applies at both ends. Some targets have a bit for it."""
    wave, access = case.wave, transfer_of(case.name)
    while True:
        address = SPACES[case.name.split("_")[0]](case, Request(access.size, True, False))
        offset, start = int(address.rest.split(":")[-1]), 4 * case.rng.randrange(300)
        if offset % 4 == 0 and 0 <= start + offset < LDS_SIZE - 16 * wave.lanes:
            break
    wave.words[M0] = start
    case.is_optional = "_lds_" not in case.name
    yield [f"{case.name} {address.vector}{address.rest}" + " lds" * case.is_optional]
    for lane in wave.active():
        bits = read(wave, address.locate, lane, access.size)
        first = (LDS + start + offset) // 4 + lane * (4 if access.size > 4 else 1)
        wave.put(range(first, first + access.dwords),
                 signed(bits, 8 * access.size) if access.is_signed else bits)


@recipe(r"(global|scratch)_(load|store)_block", vgprs=40, weight=2)
def block(case: Case) -> Steps:
    space, verb, _ = case.name.split("_")
    address = SPACES[space](case, Request(128 if space == "scratch" else 32, verb == "load", True))
    chosen = case.rng.getrandbits(32)
    if case.name == "global_store_block":  # keeps the lanes apart
        chosen &= 255 << case.rng.randrange(24)
    case.wave.words[M0] = chosen
    operands = ["v[8:39]", address.vector][::1 if verb == "load" else -1]
    yield [f"{case.name} {', '.join(operands)}{address.rest}"]
    move = WORD.load if verb == "load" else WORD.store
    for n in range(32):
        if chosen >> n & 1:
            move(case.wave, 8 + n, skipping(address.locate, 4 * n))


def skipping(locate: Locate, distance: int) -> Locate:
    return lambda lane, n: locate(lane, distance + n)


@recipe("global_load_tr_b(64|128)", weight=2)
def load_transposed(case: Case) -> Steps:
    """In each group of eight lanes, lane j gets the j-th element of each.

    Only 32 lanes load. In a wave64, the others get the last four elements.
    """
    wave, size = case.wave, int(case.name.split("_b")[-1]) // 64
    words, count = size * 64 // wave.lanes, 8 * 32 // wave.lanes
    wave.put(wave.mask(EXEC), wave.all_lanes)
    address = global_address(case, Request(8 * size, True, True))
    yield [f"{case.name} {registers('v', 8, words)}, {address.vector}{address.rest}"]
    for lane in range(wave.lanes):
        for n in range(count):
            source = lane & 24 | lane // 32 * count + n
            element = read(wave, skipping(address.locate, lane % 8 * size), source, size)
            wave.put(wave.vgpr(8, lane, words), element, 8 * size * n, 8 * size)


def scalar_address(case: Case, size: int) -> tuple[str, int, int]:
    """The operands, the offset in the block, and how many bytes from there are in range."""
    rng, unit = case.rng, min(size, 8 if "atomic" in case.name else 4)
    immediate, register = unit * rng.randrange(256), unit * rng.randrange(256)
    case.wave.words[2] = register
    text, offset = case.pick((hex(immediate), immediate), ("s2", register),
                             (f"s2 offset:{immediate}", register + immediate))
    if "buffer" not in case.name:
        if case.chance(0.2):
            text, offset = hex(-immediate), -immediate
        case.wave.put(range(4, 6), START + 2048)
        return f"s[4:5], {text}", MEMORY + 2048 + offset, size
    room = 4 * rng.randrange(size // 4 + 1) if "load" in case.name and case.chance(0.4) else 256
    set_descriptor(case, START, offset + room)
    return f"s[4:7], {text}", MEMORY + offset, min(room, size)


@recipe(rf"s_(buffer_)?(load|store)_{TYPE}", vgprs=0, weight=2)
def scalar_transfer(case: Case) -> Steps:
    wave, access = case.wave, transfer_of(case.name)
    operands, at, size = scalar_address(case, access.size)
    first = case.pick(8, 4) if "load" in case.name else 8
    yield [f"{case.name} {registers('s', first, access.dwords)}, {operands}"]
    place = range(first, first + access.dwords)
    if "load" in case.name:
        wave.put(place, int.from_bytes(wave.bytes[at:at + size], "little", signed=access.is_signed))
    else:
        wave.put(range(at // 4, at // 4 + access.dwords), wave.get(place))


@recipe(rf"s_(buffer_)?{ATOMIC}", vgprs=0)
def scalar_atomic(case: Case) -> Steps:
    wave, operation = case.wave, atomic_of(case.name.split("atomic_")[1])
    count, returns = atomic_size(operation) // 4, case.chance(0.6)
    operands, at = scalar_address(case, 4 * count)[:2]
    places = [range(at // 4, at // 4 + count), range(8, 8 + count), range(8 + count, 8 + 2 * count)]
    places = places[:len(operation.sources)]
    values = case.values(operation.result)
    for place in places:
        wave.put(place, case.rng.choice(values[:3]))
    yield [
        f"{case.name} {registers('s', 8, count * (len(places) - 1))}, {operands}" + " glc" * returns
    ]
    lane, old = case.lane(), wave.get(places[0])
    decode = operation.reader(operation.result, lane)
    case.store(operation, operation([decode(wave.get(place)) for place in places], lane), lane,
               places[0])
    if returns:
        wave.put(places[1], old)
