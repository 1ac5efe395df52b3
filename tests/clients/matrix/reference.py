"""Judges the registers that a matrix instruction leaves.

The manuals give no order of summation, so a result is right if some order could give it.
"""

import itertools
import math
import operator
from typing import Iterator

from .cases import Case, Register
from .formats import Float, Integer
from .layouts import lane_for_b

Registers = dict[Register, list[int]]


def codes(case: Case, registers: Registers, operand: str, bits: int) -> list[list[int]]:
    """By lane and item."""
    rows = [registers[register] for register in case.span(operand)]
    shares = [sum(word << 32 * n for n, word in enumerate(words)) for words in zip(*rows)]
    mask = (1 << bits) - 1
    return [[share >> shift & mask for shift in range(0, 32 * len(rows), bits)] for share in shares]


def flushes(case: Case, operand: str) -> bool:
    """Whether the operand's denormals count as zero."""
    if case.target.generation != 9:
        return False
    if case.a_name != "f32":
        return case.target.name == "gfx90a" and case.a_name in ("f16", "bf16")
    if operand in ("c", "d") and case.target.name >= "gfx942":
        return False
    return not case.denormal_mode & (2 if operand == "d" else 1)


def saturates(case: Case) -> bool:
    if case.target.generation == 9:
        return case.fp16_overflow and case.target.name >= "gfx942" and case.a_name != "f64"
    if case.result_name == "i32":
        return bool(case.modifier("clamp"))
    return case.fp16_overflow and (case.result_name == "f16" or
                                   case.result_name == "bf16" and case.target.generation == 12)


def values(case: Case, operand: str) -> list[list[float]]:
    """A source by lane and item, with its modifiers applied."""
    form = case.format(operand)
    source = "d" if operand == "c" and case.shape.sparse else operand
    lanes = [[form.value(code) for code in lane] for lane in codes(case, case.registers, source, form.bits)]
    if operand == "c" and case.constant is not None:
        lanes = [[case.constant] * len(lane) for lane in lanes]
    if isinstance(form, Integer):
        return lanes
    if flushes(case, operand):
        lanes = [[form.flush(value) for value in lane] for lane in lanes]
    bit = 1 << "abc".index(operand)
    low, high = (case.modifier("neg") | case.modifier("neg_lo")) & bit, case.modifier("neg_hi") & bit
    if operand == "c" and high:
        lanes = [[abs(value) for value in lane] for lane in lanes]
    negated = [low, high if operand != "c" and form.bits == 16 else low]
    return [[-value if negated[n % 2] else value for n, value in enumerate(lane)] for lane in lanes]


def vectors(case: Case, operand: str, block: int) -> list[list[float]]:
    """The rows of A, or the columns of B."""
    shape, is_a, bits = case.shape, operand == "a", case.format(operand).bits
    moves_lanes = not shape.sparse and case.a_name != "f8f6f4"
    if is_a and moves_lanes and (cbsz := case.modifier("cbsz")):
        block = (block >> cbsz << cbsz) + case.modifier("abid")
    blgp = case.modifier("blgp") if moves_lanes and not is_a else 0
    source = values(case, operand)
    depth = shape.depth // 2 if shape.sparse and is_a else shape.depth
    places = [[shape.input(is_a, bits, block, i, k) for k in range(depth)] for i in range(shape.size)]
    result = [[source[lane_for_b(lane, blgp)][item] for lane, item in row] for row in places]

    if (scale := f"scale_{operand}") in case.operands:
        n = int(not is_a)
        byte = case.modifier("op_sel") >> n & 1 | (case.modifier("op_sel_hi") >> n & 1) << 1
        scales = [math.nan if lane[byte] == 255 else 2.0**(lane[byte] - 127)
                  for lane in codes(case, case.registers, scale, 8)]
        result = [[value * scales[i + shape.size * (k // 32)] for k, value in enumerate(row)]
                  for i, row in enumerate(result)]
    return result


def sparse_columns(case: Case) -> list[list[int]]:
    """For each row of a sparse A, the k of each stored element."""
    shape, per_set = case.shape, case.items("a")
    chosen = case.modifier("index_key") or (0 if case.modifier("cbsz") else case.modifier("abid"))
    first = chosen * per_set % 16
    indices = codes(case, case.registers, "index", 2)
    places = [[shape.input(True, case.format("a").bits, 0, i, k) for k in range(shape.depth // 2)]
              for i in range(shape.size)]
    return [[k // 2 * 4 + indices[lane][first + item] for k, (lane, item) in enumerate(row)]
            for row in places]


def bounds(case: Case, terms: list[float]) -> tuple[float, float]:
    """The least and the greatest result that summing the terms can give."""
    form, magnitude = case.format("d"), sum(map(math.fabs, terms))
    if isinstance(form, Integer):
        total, half = sum(terms), 1 << 31
        total = min(max(total, -half), half - 1) if saturates(case) else (total + half) % (2 * half) - half
        return total, total
    if not math.isfinite(magnitude):
        return sum(terms), sum(terms)
    # Of f32 sums, all but the last; that one is made exactly below. Python's own products are f64.
    roundings = len(terms) - 2 if form.bits == 32 else 2 * len(terms)
    error = roundings * (magnitude * 2.0**-53 + 5e-324 if form.bits == 64 else
                         magnitude * 2.0**-24 + 2.0**-150)
    total = math.fsum(terms)
    return finish(case, form, total - error), finish(case, form, total + error)


def finish(case: Case, form: Float, value: float) -> float:
    value = form.round(value)
    if abs(value) > form.greatest:
        return math.copysign(form.greatest if saturates(case) else math.inf, value)
    return form.flush(value) if abs(value) < form.least_normal and flushes(case, "d") else value


def mistakes(case: Case, after: Registers) -> Iterator[str]:
    shape, form = case.shape, case.format("d")
    for register in case.registers.keys() - case.span("d"):
        if after[register] != case.registers[register]:
            yield f"{register} has changed"

    before, results = (codes(case, registers, "d", form.bits) for registers in (case.registers, after))
    addends = values(case, "c")
    columns = sparse_columns(case) if shape.sparse else None
    for block in range(shape.blocks):
        a, b = vectors(case, "a", block), vectors(case, "b", block)
        for i, j in itertools.product(range(shape.size), repeat=2):
            lane, item = shape.output(form.bits, block, i, j, case.modifier("op_sel") == 4)
            column = [b[j][k] for k in columns[i]] if columns else b[j]
            low, high = bounds(case, [addends[lane][item], *map(operator.mul, a[i], column)])
            result = form.value(results[lane][item])
            if not (math.isnan(result) if math.isnan(low) else low <= result <= high):
                yield f"D[{i}][{j}] of block {block} is {result}, not from {low} to {high}"
            before[lane][item] = results[lane][item]
    if before != results:
        yield "the other half of D's registers has changed"
