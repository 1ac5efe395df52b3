"""Scalar operations."""

from reference.operation import VECTOR, AnyOf, saturate, width_of
from reference.scalar import BITWISE, SCALAR, first_wins
from wave_state import EXEC, M0, NAMED, SCC, VCC

from .case import Case, Source, Steps, dwords, recipe, registers
from .vector import OMODS, Input


def destination(case: Case, count: int) -> tuple[str, range]:
    first = case.pick(8, 8, 8, 0, 2, VCC, M0 if count == 1 else 8)
    name = NAMED.get(first, registers("s", first, count))
    return name.removesuffix("_lo") if count > 1 else name, range(first, first + count)


@recipe(lambda name: name.startswith("s_") and name[2:] in SCALAR, vgprs=0, weight=4)
def operate(case: Case) -> Steps:
    wave, operation = case.wave, SCALAR[case.name[2:]]
    traits, last = operation.traits, len(operation.sources) - 1
    if "f" in operation.result + operation.sources[0]:
        case.vary_mode()
    name, place = destination(case, dwords(operation.result))
    sources = []
    for n, kind in enumerate(operation.sources):
        if "updates" in traits and n == 0 or "accumulates" in traits and n == last:
            wave.put(place, case.values(kind)[0], 0, width_of(kind))
            sources.append(Source("", lambda: [wave.get(place)], "sgpr"))
        elif "immediate" in traits and n == last:
            value = case.values(kind)[0]
            sources.append(case.constant(hex(value), value, "inline"))
        elif f"literal{n}" in traits:
            sources.append(case.literal(kind))
        else:
            sources.append((case.sgpr if "immediate" in traits else case.uniform)(2 * n, kind))
    if operation.result == "u1" and case.chance(0.3):
        wave.put(range(2, 4), sources[0].read()[0])  # or equality would be rare
    operands = [name] * (operation.result != "u1") + [each.text for each in sources if each.text]
    yield [f"{case.name} {', '.join(operands)}"]

    lane = case.lane(carry=wave.words[SCC])
    values = [operation.reader(kind, lane)(source.read()[0])
              for kind, source in zip(operation.sources, sources)]
    result = operation(values, lane)
    if operation.result == "u1":
        wave.words[SCC] = int(result)
        return
    wave.put(place, 0)
    case.store(operation, result, lane, place)
    if "nonzero" in traits:
        wave.words[SCC] = wave.get(place) != 0
    elif "overflow" in traits:
        wave.words[SCC] = saturate(result, operation.result) != result
    elif "first_wins" in traits:
        wins = first_wins(case.name[2:], *values)
        wave.put([SCC], wins is True,
                 accept=wins.values.__contains__ if isinstance(wins, AnyOf) else None)


@recipe(r"s_\w+_(save|wr)exec_b(32|64)", vgprs=0, weight=3)
def change_exec(case: Case) -> Steps:
    wave = case.wave
    verb, action, size = case.name[2:].rsplit("_", 2)
    kind = "u" + size[1:]
    name, place = destination(case, dwords(kind))
    source = case.uniform(0, kind)
    yield [f"{case.name} {name}, {source.text}"]
    mask = range(EXEC, EXEC + dwords(kind))
    old = wave.get(mask)
    wave.put(mask, BITWISE[verb](source.read()[0], old))
    wave.put(place, old if action == "saveexec" else wave.get(mask))
    wave.words[SCC] = wave.get(mask) != 0


@recipe(r"s_movrel(s|d|sd_2)_b(32|64)", vgprs=0)
def move_relative(case: Case) -> Steps:
    wave, count = case.wave, int(case.name[-2:]) // 32
    first, second = (count * case.rng.randrange(4) for _ in range(2))
    verb = case.name.split("_")[1]
    offsets = {"movrels": (first, 0), "movreld": (0, first)}
    from_offset, to_offset = offsets.get(verb, (first, second))
    wave.words[M0] = first | (second << 16 if verb == "movrelsd" else 0)
    yield [f"{case.name} {registers('s', 12, count)}, {registers('s', 2, count)}"]
    wave.put(range(12 + to_offset, 12 + to_offset + count),
             wave.get(range(2 + from_offset, 2 + from_offset + count)))


@recipe(r"v_s_\w+", vgprs=0, weight=4)
def transcendental(case: Case) -> Steps:
    """Runs whatever EXEC is."""
    case.vary_mode()
    operation, omod = VECTOR[case.name[4:]], case.pick("", "", *OMODS)
    source = case.uniform(0, operation.result)
    operand, lane = Input(source, source.text), case.lane(clamp=case.chance(0.2), omod=OMODS[omod])
    operand.modify_sign(case, width_of(operation.result))
    yield [f"{case.name} s8, {operand.text}" + " clamp" * lane.clamp + omod]
    value = operation.reader(operation.result, lane)(operand.shape(source.read())[0])
    case.wave.put([8], 0)
    case.store(operation, operation([value], lane), lane, [8])
