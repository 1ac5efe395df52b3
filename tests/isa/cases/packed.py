"""Instructions that do several things at once: packed, mixed-precision and dual."""

from dataclasses import replace
from typing import Any

from reference.floats import F32, divide
from reference.operation import VECTOR, AnyOf, Lane, Operation, split, width_of
from wave_state import VCC

from .case import Case, Source, Steps, dwords, flags, recipe, registers
from .vector import Input, anything


def coins(case: Case, count: int, usual: bool = False) -> list[bool]:
    return [case.chance(0.4) != usual for _ in range(count)]


def packed_source(case: Case, n: int, kind: str) -> Source:
    """An inline constant has its value in the lower element."""
    element = split(kind)[1]
    if not case.chance(0.3):
        return case.vgpr(2 * n, kind)
    if case.chance(0.4):
        return case.inline(element)
    return case.literal("u32") if dwords(kind) == 1 and case.chance(0.3) else case.sgpr(2 * n, kind)


@recipe(lambda name: name.startswith("v_pk_") and name[5:] in VECTOR and name != "v_pk_mov_b32",
        weight=3)
def packed(case: Case) -> Steps:
    operation = VECTOR[case.name[5:]]
    element, count, width = operation.result, len(operation.sources), width_of(operation.result)
    is_float, dst = element[0] == "f", case.pick(8, 8, 0, 2)
    case.vary_mode()
    selects, negations, lane = [[False] * count, [True] * count], [[False] * count] * 2, case.lane()
    if "accumulates" in operation.traits:
        sources = [case.vgpr(number, f"2x{element}") for number in (0, 2, dst)]
        text = f"{case.name} v{dst}, v0, v2"
    else:
        sources = [packed_source(case, n, f"2x{kind}") for n, kind in enumerate(operation.sources)]
        selects = [[high and source.origin != "inline" for high, source in
                    zip(coins(case, count, usual), sources)] for usual in (False, True)]
        text = (
            f"{case.name} {registers('v', dst, width // 16)}, {', '.join(s.text for s in sources)}"
            + flags("op_sel", selects[0]) + flags("op_sel_hi", selects[1]))
        if is_float or case.chance(0.3):
            negations = [coins(case, count), coins(case, count)]
            text += flags("neg_lo", negations[0]) + flags("neg_hi", negations[1])
        lane.clamp = (is_float or "saturates" in operation.traits) and case.chance(0.3)
    yield [text + " clamp" * lane.clamp]
    rows = [source.read() for source in sources]
    readers = [operation.reader(kind, lane) for kind in operation.sources]
    for index in case.wave.active():
        for half in (0, 1):
            values = [
                read(row[index] >> width * high ^ negate << width - 1)
                for read, row, high, negate in zip(readers, rows, selects[half], negations[half])
            ]
            case.store(operation, operation(values, lane), lane,
                       case.wave.vgpr(dst, index, width // 16), width * half)


@recipe("v_pk_mov_b32", weight=3)
def packed_move(case: Case) -> Steps:
    sources = [case.sgpr(0, "u64") if case.chance(0.3) else case.vgpr(2 * n, "u64") for n in (0, 1)]
    dst, highs = case.pick(8, 0, 2), coins(case, 2)
    yield [f"{case.name} {registers('v', dst, 2)}, {sources[0].text}, {sources[1].text}"
           + flags("op_sel", highs)]
    rows = [source.read() for source in sources]
    for index in case.wave.active():
        for half in (0, 1):
            case.wave.put(case.wave.vgpr(dst + half, index), rows[half][index] >> 32 * highs[half])


def perhaps_through_f32(result: Any, lane: Lane) -> AnyOf:
    """It is open whether an unfused sum is rounded to f32 on its way to f16."""
    choices = []
    for exact in result.values if isinstance(result, AnyOf) else [result]:
        bits = F32.encode(exact, lane.mode.rounding_of("f32"))
        choices += [F32.decode(bits), F32.decode(F32.flush(bits)), exact]
    return AnyOf(tuple(choices))


@recipe(r"v_(fma|mad)_mix(_f32|lo_f16|hi_f16)", weight=6)
def mixed(case: Case) -> Steps:
    case.vary_mode()
    is_fused = "fma" in case.name
    operation = replace(VECTOR[f"fma_{case.name[-3:]}" if is_fused else "mad_f32"],
                        result=case.name[-3:])
    halves, dst, lane = coins(case, 3), case.pick(8, 0, 4), case.lane(clamp=case.chance(0.25))
    highs = [half and case.chance(0.5) for half in halves]
    kinds, inputs = ["f16" if half else "f32" for half in halves], []
    for n, kind in enumerate(kinds):
        source = (case.uniform if case.chance(0.25) else case.vgpr)(2 * n, kind, 16 * highs[n])
        inputs.append(Input(source, source.text, "WORD_1" if highs[n] else "DWORD"))
        inputs[n].modify_sign(case, width_of(kind))
    yield [f"{case.name} v{dst}, {', '.join(each.text for each in inputs)}"
           + flags("op_sel", highs) + flags("op_sel_hi", halves) + " clamp" * lane.clamp]
    rows = [each.shape(each.source.read()) for each in inputs]
    readers = [(operation if kind == "f32" else VECTOR["fma_f16"]).reader(kind, lane)
               for kind in kinds]
    if operation.result == "f16":
        operation = replace(operation, traits=frozenset(["quiets"]))
    for index in case.wave.active():
        result = operation([read(row[index]) for read, row in zip(readers, rows)], lane)
        if operation.result == "f16" and not is_fused:
            result = perhaps_through_f32(result, lane)
        case.store(operation, result, lane, case.wave.vgpr(dst, index), 16 * ("hi" in case.name))


def evaluate(case: Case, operation: Operation, rows: list[list[int]], lane: Lane) -> dict[int, Any]:
    readers, results = [operation.reader(kind, lane) for kind in operation.sources], {}
    for index in case.wave.active():
        lane.carry = case.wave.words[VCC + index // 32] >> index % 32 & 1
        results[index] = operation([read(row[index]) for read, row in zip(readers, rows)], lane)
    return results


@recipe(lambda name: name.startswith("v_dual_"), weight=4)
def dual(case: Case) -> Steps:
    """Either half may write what the other reads."""
    case.vary_mode()
    other = "v_dual_" + case.pick("mov_b32", "add_f32", "mul_f32", "fmac_f32", "cndmask_b32",
                                  "fmaak_f32")
    names = [case.name, other] if case.chance(0.5) else [other, case.name]
    literal, halves = case.literal("f32"), []
    dsts = case.pick((8, 9), (9, 8), (1, 0), (3, 2), (0, 1))
    for side, (name, dst) in enumerate(zip(names, dsts)):
        operation, sources, texts = VECTOR[name[7:]], [], [f"v{dst}"]
        for n, kind in enumerate(operation.sources):
            if "accumulates" in operation.traits and n == 2:
                sources.append(case.vgpr(dst, kind))
                continue
            source = (literal if f"literal{n}" in operation.traits else
                      case.uniform(2 * side, kind) if n == 0 and case.chance(0.3) else
                      case.vgpr(2 * min(n, 1) + side, kind))
            sources.append(source)
            texts.append(source.text)
        halves.append((f"{name} {', '.join(texts)}", operation, sources, dst))
    yield [" :: ".join(half[0] for half in halves)]
    lane = case.lane()
    results = [evaluate(case, operation, [source.read() for source in sources], lane)
               for _, operation, sources, _ in halves]
    for (_, operation, _, dst), by_lane in zip(halves, results):
        for index, result in by_lane.items():
            case.store(operation, result, lane, case.wave.vgpr(dst, index))


@recipe(r"v_div_(scale|fmas)_f(32|64)", weight=6)
def division(case: Case) -> Steps:
    """The compiler's sequence, which must give IEEE's quotient."""
    t = case.name[-3:]
    a, b, scaled_b, inverse, error, scaled_a, quotient = (
        registers("v", 2 * n, dwords(t)) for n in range(7))
    rows = [case.vgpr(2 * n, t).read() for n in (0, 1)]
    refine = [f"v_fma_{t} {error}, -{scaled_b}, {inverse}, 1.0",
              f"v_fma_{t} {inverse}, {error}, {inverse}, {inverse}"]
    remainder = f"v_fma_{t} {error}, -{scaled_b}, {quotient}, {scaled_a}"
    correct = [remainder, f"v_fma_{t} {quotient}, {error}, {inverse}, {quotient}"]
    yield [f"v_div_scale_{t} {scaled_b}, {case.mask(12)[0]}, {b}, {b}, {a}",
           f"v_rcp_{t} {inverse}, {scaled_b}", *refine * (2 if t == "f64" else 1),
           f"v_div_scale_{t} {scaled_a}, {case.mask(VCC)[0]}, {a}, {b}, {a}",
           f"v_mul_{t} {quotient}, {scaled_a}, {inverse}", *correct * (t == "f32"), remainder,
           f"v_div_fmas_{t} {quotient}, {error}, {inverse}, {quotient}",
           f"v_div_fixup_{t} {quotient}, {quotient}, {b}, {a}"]
    operation, lane = Operation(t, (t, t), divide, frozenset()), case.lane()
    for index, result in evaluate(case, operation, rows, lane).items():
        for temporary in range(4, 12, 2):
            case.wave.put(case.wave.vgpr(temporary, index, dwords(t)), 0, accept=anything)
        case.store(operation, result, lane, case.wave.vgpr(12, index, dwords(t)))
    for sgpr in (12, VCC):
        case.wave.put(case.wave.mask(sgpr), 0, accept=anything)
