"""Judges the registers that a matrix instruction leaves.

In the fast mode a result is right if some order of summation could give it. In the exact mode it must
have the bits of the card's rule.
"""

import itertools
import math
import random
from typing import Iterator, NamedTuple

from .cases import Case, Register
from .formats import Float, Integer
from .layouts import lane_for_b
from .rules import Pairs, encode, matrix_rule, whole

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
    return case.fp16_overflow and case.result_name == "f16"


def negations(case: Case, operand: str) -> tuple[bool, bool]:
    """neg_lo and neg_hi. FP8 takes no notice of them."""
    bit = (case.format("a").bits > 8) << "abc".index(operand)
    low, high = case.modifier("neg") | case.modifier("neg_lo"), case.modifier("neg_hi")
    return bool(low & bit), bool(high & bit)


def values(case: Case, operand: str) -> list[list[float]]:
    """A or B by lane and item, with its modifiers applied unless it is the B of a sparse A."""
    form = case.format(operand)
    lanes = [[form.value(code) for code in lane] for lane in codes(case, case.registers, operand, form.bits)]
    if isinstance(form, Integer):
        return lanes
    if flushes(case, operand):
        lanes = [[form.flush(value) for value in lane] for lane in lanes]
    low, high = negations(case, operand) if operand == "a" or not case.shape.sparse else (False, False)
    negated = [low, high if form.bits == 16 else low]
    return [[-value if negated[n % 2] else value for n, value in enumerate(lane)] for lane in lanes]


def addend_codes(case: Case) -> list[list[int]]:
    """By lane and item, with C's modifiers applied."""
    form = case.format("c")
    lanes = codes(case, case.registers, "d" if case.shape.sparse else "c", form.bits)
    if case.constant is not None:
        code = encode(whole(case.constant), form) if isinstance(form, Float) else int(case.constant) % 2**32
        lanes = [[code] * len(lane) for lane in lanes]
    if isinstance(form, Integer):
        return lanes
    if flushes(case, "c"):
        lanes = [[code if code & form.infinity_code else 0 for code in lane] for lane in lanes]
    negates, is_absolute = negations(case, "c")
    return [[code & ~(is_absolute << form.bits - 1) ^ negates << form.bits - 1 for code in lane]
            for lane in lanes]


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


def integer_sum(case: Case, terms: list[float]) -> float:
    """terms[0] is the addend."""
    half, total, products = 1 << 31, terms[0], terms[1:]
    if not saturates(case):
        return (sum(terms) + half) % (2 * half) - half
    run = {9: len(products), 11: {"iu8": 2, "iu4": 4}.get(case.a_name), 12: len(products) // 2}
    length = run[case.target.generation]
    assert length
    for first in range(0, len(products), length):
        total = min(max(total + sum(products[first:first + length]), -half), half - 1)
    return total


def bounds(case: Case, terms: list[float]) -> tuple[float, float]:
    """The least and the greatest result that summing the terms can give."""
    form, magnitude = case.format("d"), sum(map(math.fabs, terms))
    if isinstance(form, Integer):
        return (total := integer_sum(case, terms)), total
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


class Element(NamedTuple):
    """Of D."""

    name: str
    lane: int
    item: int
    pairs: Pairs
    addend: int  # its code


def elements(case: Case, sample: random.Random | None = None) -> Iterator[Element]:
    """All of them, or a few dozen of one block."""
    shape, addends = case.shape, addend_codes(case)
    columns = sparse_columns(case) if shape.sparse else None
    b_signs = [-1 if negates else 1 for negates in negations(case, "b")]
    places = list(itertools.product(range(shape.size), repeat=2))
    for block in [sample.randrange(shape.blocks)] if sample else range(shape.blocks):
        a, b = vectors(case, "a", block), vectors(case, "b", block)
        for i, j in sample.sample(places, min(len(places), 32)) if sample else places:
            lane, item = shape.output(case.format("d").bits, block, i, j, case.modifier("op_sel") == 4)
            column = [b[j][k] * b_signs[n % 2] for n, k in enumerate(columns[i])] if columns else b[j]
            yield Element(f"D[{i}][{j}] of block {block}", lane, item, list(zip(a[i], column)),
                          addends[lane][item])


def by_rule(case: Case, element: Element) -> int:
    """The code that the card gives."""
    a, b, form = map(case.format, "abd")
    assert isinstance(a, Float) and isinstance(b, Float) and isinstance(form, Float)
    rule = matrix_rule(case.target.name, case.mnemonic, a, b, form, saturates(case))
    code = rule.total(element.pairs, element.addend)
    terms = [form.value(element.addend), *itertools.chain(*element.pairs)]
    if saturates(case) and math.isinf(form.value(code)) and all(map(math.isfinite, terms)):
        return code - 1
    return code & 1 << form.bits - 1 if flushes(case, "d") and not code & form.infinity_code else code


def mistakes(case: Case, after: Registers) -> Iterator[str]:
    """In the fast mode."""
    form = case.format("d")
    for register in case.registers.keys() - case.span("d"):
        if after[register] != case.registers[register]:
            yield f"{register} has changed"

    before, results = (codes(case, registers, "d", form.bits) for registers in (case.registers, after))
    for element in elements(case):
        terms = [form.value(element.addend), *(a * b for a, b in element.pairs)]
        low, high = bounds(case, terms)
        code = results[element.lane][element.item]
        result = form.value(code)
        if not (math.isnan(result) if math.isnan(low) else low <= result <= high):
            # Where the sum overflows, the card's rule decides.
            overflows = isinstance(form, Float) and sum(map(math.fabs, terms)) >= form.greatest
            if not (overflows and code == by_rule(case, element)):
                yield f"{element.name} is {result}, not from {low} to {high}"
        before[element.lane][element.item] = code
    if before != results:
        yield "the other half of D's registers has changed"


def mistakes_by_rule(case: Case, fast: Registers, exact: Registers | None) -> Iterator[str]:
    """The exact mode has the rule's bits, and the fast mode is finite wherever they are."""
    form = case.format("d")
    fast_codes, exact_codes = (codes(case, after, "d", form.bits) for after in (fast, exact or fast))
    for element in elements(case, random.Random(str(case))):
        wanted, found = by_rule(case, element), exact_codes[element.lane][element.item]
        # The reference does not follow the signs of zeros through fused multiply-adds.
        is_zero = case.a_name in ("f32", "f64") and form.value(found) == form.value(wanted) == 0
        if exact and found != wanted and not is_zero:
            yield f"{element.name} is {found:#x}, not {wanted:#x}"
        found = fast_codes[element.lane][element.item]
        if math.isfinite(form.value(wanted)) and not math.isfinite(form.value(found)):
            yield f"{element.name} is {found:#x} in the fast mode, where the card has {wanted:#x}"
