"""Moves between lanes, and between registers that are chosen at run time."""

from typing import Callable

from reference.integer import reverse
from wave_state import EXEC, M0

from .case import Case, Steps, flags, recipe


def gather(case: Case, dst: int, row: list[int], origin: Callable[[int], int],
           fetches_inactive: bool = False, zero_if_inactive: bool = True) -> None:
    active = case.wave.active()
    for lane in active:
        if origin(lane) in active or fetches_inactive:
            case.wave.put(case.wave.vgpr(dst, lane), row[origin(lane)])
        elif zero_if_inactive:
            case.wave.put(case.wave.vgpr(dst, lane), 0)


@recipe(r"v_(readfirstlane|readlane|writelane)_b32", weight=2)
def one_lane(case: Case) -> Steps:
    select = case.sgpr(2, "u32") if case.chance(0.6) else case.constant("5", 5, "inline")
    wave, value = case.wave, case.uniform(0, "u32")
    operands = {"readfirstlane": "s8, v0", "readlane": f"s8, v0, {select.text}",
                "writelane": f"v0, {value.text}, {select.text}"}
    yield [f"{case.name} {operands[case.name[2:-4]]}"]
    lane = (wave.active() + [0])[0] if "first" in case.name else select.read()[0] % wave.lanes
    if "write" in case.name:
        wave.put(wave.vgpr(0, lane), value.read()[0])
    else:
        wave.words[8] = wave.row(0)[lane]


@recipe(r"v_permlanex?16(_var)?_b32", weight=3)
def permute_in_rows(case: Case) -> Steps:
    wave, dst, fetches, zeroes = case.wave, case.pick(8, 0), case.chance(0.5), case.chance(0.5)
    yield [f"{case.name} v{dst}, v0, {'v2' if 'var' in case.name else 's0, s1'}"
           + flags("op_sel", [fetches, zeroes])]
    selects = wave.row(2) if "var" in case.name else [
        wave.get(range(2)) >> lane % 16 * 4 for lane in range(wave.lanes)]
    across = 16 * ("x16" in case.name)
    gather(case, dst, wave.row(0), lambda i: i & ~15 ^ across | selects[i] & 15, fetches, zeroes)


@recipe("v_permlane64_b32")
def swap_halves(case: Case) -> Steps:
    dst = case.pick(8, 0)
    yield [f"{case.name} v{dst}, v0"]
    if case.wave.lanes == 64:
        gather(case, dst, case.wave.row(0), lambda i: i ^ 32, fetches_inactive=True)


@recipe(r"v_permlane(16|32)_swap_b32")
def swap_rows(case: Case) -> Steps:
    """The manual does not say what EXEC does to them."""
    wave, distance = case.wave, int(case.name[10:12])
    wave.put(wave.mask(EXEC), wave.all_lanes)
    yield [f"{case.name}{case.pick('', '_e64')} v8, v0"]
    source, dst = wave.row(0), wave.row(8)
    wave.set_row(0, [source[i] if i & distance else dst[i + distance] for i in range(64)])
    wave.set_row(8, [source[i - distance] if i & distance else dst[i] for i in range(64)])


@recipe(r"ds_(permute|bpermute|bpermute_fi)_b32", weight=3)
def permute(case: Case) -> Steps:
    wave, dst, offset = case.wave, case.pick(8, 0, 2), case.pick(0, 4 * case.rng.randrange(99))
    yield [f"{case.name} v{dst}, v0, v2 offset:{offset}"]
    # RDNA 1 to 3 run a wave64 as two halves.
    span = 32 if case.target.generation in (10, 11) else wave.lanes
    others = [
        lane // span * span + (address + offset) // 4 % span
        for lane, address in enumerate(wave.row(0))
    ]
    data = wave.row(2)
    if "bpermute" in case.name:
        gather(case, dst, data, others.__getitem__, "_fi_" in case.name)
        return
    received = {others[lane]: data[lane] for lane in wave.active()}
    for lane in wave.active():
        wave.put(wave.vgpr(dst, lane), received.get(lane, 0))


def swizzled(pattern: int, i: int) -> int:
    mask, second, third = pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31
    if pattern >= 0xE000:
        return reverse(i, 5) >> mask.bit_count() | i & mask
    if pattern >= 0xC000:
        return i & mask | (i + (-second if third & 1 else second)) & ~mask & 31
    if pattern >= 0x8000:
        return i & ~3 | pattern >> i % 4 * 2 & 3
    return (i & mask | second) ^ third


@recipe("ds_swizzle_b32", weight=6)
def swizzle(case: Case) -> Steps:
    bits = case.rng.getrandbits
    dst = case.pick(8, 0)
    pattern = case.pick(bits(15), 0x8000 | bits(8), 0xC000 | bits(11), 0xE000 | bits(5))
    yield [f"{case.name} v{dst}, v0 offset:{pattern}"]
    gather(case, dst, case.wave.row(0), lambda i: i & 32 | swizzled(pattern, i % 32))


@recipe(r"v_(movrel(s|d|sd|sd_2)|swaprel|swap)_b32")
def move_relative(case: Case) -> Steps:
    wave, verb = case.wave, case.name[2:-4]
    n, m = case.rng.randrange(6), case.rng.randrange(6)
    offsets = {"movrels": (n, 0), "movreld": (0, n), "movrelsd": (n, n), "swap": (0, 0)}
    source, dst = offsets.get(verb, (n, m))
    wave.words[M0] = n | (m << 16 if verb in ("movrelsd_2", "swaprel") else 0)
    yield [f"{case.name} v8, v1"]
    moved, old = wave.row(1 + source), wave.row(8 + dst)
    gather(case, 8 + dst, moved, lambda i: i)
    if "swap" in verb:
        gather(case, 1 + source, old, lambda i: i)


@recipe("v_swap_b16", weight=2)
def swap_16_bits(case: Case) -> Steps:
    wave, ends = case.wave, [(case.pick(8, 1), case.pick(0, 16)), (1, case.pick(0, 16))]
    yield [
        f"{case.name} " + ", ".join(f"v{number}.{'h' if shift else 'l'}" for number, shift in ends)
    ]
    for lane in wave.active():
        values = [wave.get(wave.vgpr(number, lane)) >> shift for number, shift in ends]
        for (number, shift), value in zip(ends, reversed(values)):
            wave.put(wave.vgpr(number, lane), value, shift, 16)


@recipe(r"s_set_gpr_idx_\w+", weight=2)
def index_registers(case: Case) -> Steps:
    wave, index, enabled = case.wave, case.rng.randrange(4), case.rng.randrange(16)
    wave.words[0], wave.words[1] = index, 3 - index
    change = {"s_set_gpr_idx_idx": " s1", "s_set_gpr_idx_mode": f" {15 - enabled}"}.get(case.name)
    yield [f"s_set_gpr_idx_on s0, {enabled}", *([case.name + change] if change else []),
           "v_add3_u32 v10, v0, v3, v6", "s_set_gpr_idx_off", "v_mov_b32 v15, v0"]
    index = 3 - index if case.name == "s_set_gpr_idx_idx" else index
    enabled = 15 - enabled if case.name == "s_set_gpr_idx_mode" else enabled
    wave.put([M0], index, 0, 8)
    wave.put([M0], enabled, 12, 4)
    *sources, dst = (number + index * (enabled >> n & 1) for n, number in enumerate((0, 3, 6, 10)))
    gather(case, dst, [sum(values) for values in zip(*map(wave.row, sources))], lambda i: i)
    gather(case, 15, wave.row(0), lambda i: i)


@recipe(r"v_accvgpr_(read|write|mov)_b32")
def accumulators(case: Case) -> Steps:
    """AGPRs are apart from the VGPRs of the same numbers."""
    source = case.inline("u32") if case.chance(0.3) else case.vgpr(0, "u32")
    move = ["v_accvgpr_mov_b32 a2, a1"] * ("mov" in case.name)
    yield [f"v_accvgpr_write_b32 a1, {source.text}", "v_accvgpr_write_b32 a3, v4", *move,
           f"v_accvgpr_read_b32 v8, a{1 + len(move)}"]
    gather(case, 8, source.read(), lambda i: i)
