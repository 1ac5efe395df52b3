"""Loads, stores and atomics, apart from how each kind of memory is addressed."""

import re
from typing import Callable, NamedTuple, Sequence

from reference.atomic import atomic, float_result
from reference.operation import Operation, signed, width_of
from wave_state import Wave

from .case import Case, dwords, registers

# Gives where in the wave's block a byte of a lane's access lies, or None if it is out of range.
Locate = Callable[[int, int], int | None]

OLD_TYPES = {"ubyte": "u8", "sbyte": "i8", "ushort": "u16", "sshort": "i16", "byte": "b8",
             "short": "b16", "dword": "b32",
             **{f"dwordx{n}": f"b{32 * n}" for n in (2, 3, 4, 8, 16)}}
TYPE = rf"({'|'.join(OLD_TYPES)}|[uib]\d+)"
TRANSFER = rf"(d16_(hi_)?)?{TYPE}(_d16(_hi)?)?"
VERBS = {"smin": "min", "umin": "min", "smax": "max", "umax": "max", "fmin": "min", "fmax": "max",
         "min_num": "min", "max_num": "max", "fcmpswap": "cmpswap", "csub": "sub_clamp",
         "cmpst": "cmpswap", "cmpstore": "cmpswap", "wrxchg": "swap", "storexchg": "swap"}


class Transfer(NamedTuple):
    size: int
    is_signed: bool
    shift: int | None  # of the half of a register that it uses

    @property
    def dwords(self) -> int:
        return (self.size + 3) // 4

    def load(self, wave: Wave, dst: int, locate: Locate) -> None:
        for lane in wave.active():
            bits = read(wave, locate, lane, self.size)
            bits = signed(bits, 8 * self.size) if self.is_signed else bits
            place = wave.vgpr(dst, lane, self.dwords)
            if self.shift is None or wave.target.has_sram_ecc:
                wave.put(place, 0)
            wave.put(place, bits, self.shift or 0, 0 if self.shift is None else 16)

    def store(self, wave: Wave, source: int, locate: Locate) -> None:
        for lane in wave.active():
            bits = wave.get(wave.vgpr(source, lane, self.dwords)) >> (self.shift or 0)
            for n in range(self.size):
                if (at := locate(lane, n)) is not None:
                    wave.bytes[at] = bits >> 8 * n & 255


WORD = Transfer(4, False, None)


def data_registers(case: Case, first: int, count: int) -> tuple[str, list[str], list[str]]:
    """Their name, and the lines that copy them to and from AGPRs if it is those that it names."""
    if not ((case.target.name == "gfx90a" or case.target.is_cdna3) and case.chance(0.3)):
        return registers("v", first, count), [], []
    return (registers("a", 20, count),
            [f"v_accvgpr_write_b32 a{20 + n}, v{first + n}" for n in range(count)],
            [f"v_accvgpr_read_b32 v{first + n}, a{20 + n}" for n in range(count)])


def transfer_of(name: str) -> Transfer:
    kind = next(OLD_TYPES.get(word, word) for word in name.split("_") if re.fullmatch(TYPE, word))
    shift = 16 * ("_hi" in name) if "d16" in name else None
    return Transfer(int(kind[1:]) // 8, kind[0] == "i", shift)


def read(wave: Wave, locate: Locate, lane: int, size: int) -> int:
    places = (locate(lane, n) for n in range(size))
    return int.from_bytes(bytes(0 if at is None else wave.bytes[at] for at in places), "little")


def offsets(case: Case, size: int, room: int, may_collide: bool,
            aligned: bool = False) -> list[int]:
    """An offset below room for each lane, in one of the patterns that have paths of their own."""
    rng, lanes = case.rng, case.wave.lanes
    slot = size if size != 12 else 16
    start = rng.randrange(room // slot - 2 * lanes) * slot
    if not aligned and case.chance(0.15):
        start += rng.randrange(min(slot, 4))
    patterns = [[start + slot * n for n in rng.sample(range(2 * lanes), lanes)],
                [start + size * lane for lane in range(lanes)],
                [start + 2 * slot * lane for lane in range(lanes)]]
    if may_collide:
        patterns += [[start] * lanes, [start + slot * rng.randrange(8) for _ in range(lanes)]]
    return case.pick(*patterns)


def set_addresses(case: Case, number: int, addresses: list[int], count: int = 1) -> None:
    """Inactive lanes get wild addresses."""
    active = case.wave.active()
    case.wave.set_row(number, [address if lane in active else case.rng.getrandbits(64)
                               for lane, address in enumerate(addresses)], count)


def atomic_of(words: str) -> Operation:
    """words is what follows ds_ or atomic_ in a mnemonic."""
    words = words.replace("_rtn", "")
    if typed := re.fullmatch(r"(\w+)_([uibf]\d+|bf16)", words):
        verb, kind = typed[1], re.sub(r"^b(?=\d)", "u", typed[2])
    else:
        verb = words.removesuffix("_x2")
        kind = "i" if verb in ("smin", "smax") else "f" if verb[0] == "f" else "u"
        kind += "64" if words.endswith("_x2") else "32"
    return atomic(VERBS.get(verb, verb), kind)


def words_at(locate: Locate, lane: int, kind: str) -> list[int]:
    """Nothing, if any is out of range."""
    places = [locate(lane, 4 * n) for n in range(dwords(kind))]
    return [] if None in places else [at // 4 for at in places if at is not None]


def prepare_atomic(case: Case, operation: Operation, locate: Locate, data: list[int]) -> None:
    """Fills memory and the data registers, often alike."""
    def values() -> Sequence[int]:
        return case.values(operation.result)

    if "f" in operation.result:
        case.vary_mode()
    old = values()
    for lane in range(case.wave.lanes):
        case.wave.put(words_at(locate, lane, operation.result), old[lane])
    for number in data:
        case.wave.set_row(number, [same if case.rng.random() < 0.3 else new
                                   for same, new in zip(old, values())], dwords(operation.result))


def run_atomic(case: Case, operation: Operation, locate: Locate, data: list[int],
               dst: int | None) -> None:
    """Lanes that collide take their turns from the lowest up."""
    wave, lane, count = case.wave, case.lane(), dwords(operation.result)
    decode = operation.reader(operation.result, lane)
    for index in wave.active():
        place = words_at(locate, index, operation.result)
        old = wave.get(place)
        if place:
            values = [old, *(wave.get(wave.vgpr(number, index, count)) for number in data)]
            if "f" in operation.result:
                wave.put(place, float_result(case.name, operation.result, values, lane))
            else:
                case.store(operation, operation(list(map(decode, values)), lane), lane, place)
        if dst is not None:
            wave.put(wave.vgpr(dst, index, count), old)


def atomic_size(operation: Operation) -> int:
    return width_of(operation.result) // 8
