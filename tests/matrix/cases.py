"""A matrix instruction with its modifiers, registers and random operands."""

import itertools
import math
import random
import re
from dataclasses import dataclass, field, replace

from .formats import FORMATS, GFX942_FORMATS, Float, Format, Integer
from .layouts import Shape

MNEMONIC = re.compile(r"v_(mfma|smfmac|wmma|swmmac)_(?:scale_)?([a-z]+\d+)_(\d+)x\d+x(\d+)"
                      r"_?(?:\d+b_)?(f8f6f4|[a-z]+\d+)(?:_1k|_(fp8|bf8))?")
# The older mnemonics leave out the number of blocks.
BLOCKS = {"32x32x1f32": 2, "16x16x1f32": 4, "4x4x1f32": 16, "4x4x4f64": 4,
          "32x32x2bf16": 2, "16x16x2bf16": 4, "4x4x2bf16": 16,
          **{f"{shape}x4{kind}": blocks for shape, blocks in (("32x32", 2), ("16x16", 4), ("4x4", 16))
             for kind in ("f16", "i8", "bf16_1k")}}
SMALL_FORMATS = ["fp8", "bf8", "fp6", "bf6", "fp4"]
DATA_KINDS = ["ordinary", "not finite", "denormal factors", "denormal addend", "overflow"]
# Those that tell one rule of summation from another.
TELLING_KINDS = ["ordinary", "not finite", "any exponent", "tiny", "few values", "cancelling"]

Register = tuple[str, int]  # ("v", 3)


@dataclass(frozen=True)
class Target:
    name: str
    lanes: int
    profile: str

    def __str__(self) -> str:
        return f"{self.name}-wave{self.lanes}"

    @property
    def generation(self) -> int:
        return int(self.name[3:-2])


@dataclass
class Case:
    target: Target
    mnemonic: str
    data_kind: str = "ordinary"
    modifiers: dict[str, int] = field(default_factory=dict)  # lists of bits are masks
    # The first register of a, b, c, d, index, scale_a and scale_b.
    operands: dict[str, Register] = field(default_factory=dict)
    constant: float | None = None  # in place of C
    rounding: int = 0
    denormal_mode: int = 3
    fp16_overflow: bool = False
    active_lanes: int = -1
    registers: dict[Register, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        match = MNEMONIC.fullmatch(self.mnemonic)
        assert match, self.mnemonic
        family, self.result_name, size, depth, self.a_name, b_name = match.groups()
        self.b_name = b_name or self.a_name
        stated = re.search(r"_(\d+)b_", self.mnemonic)
        blocks = int(stated[1]) if stated else BLOCKS.get(self.mnemonic.split("_", 3)[3], 1)
        self.shape = Shape(self.target.generation, self.target.lanes, int(size), int(depth), blocks,
                           sparse=family.endswith("c"))

    def modifier(self, name: str) -> int:
        return self.modifiers.get(name, 0)

    def format(self, operand: str) -> Format:
        if operand in ("c", "d"):
            return FORMATS[self.result_name]
        name, selector, bit = (self.a_name, "cbsz", 1) if operand == "a" else (self.b_name, "blgp", 2)
        if name == "f8f6f4":
            name = SMALL_FORMATS[self.modifier(selector)]
        found = (GFX942_FORMATS if self.target.name == "gfx942" else FORMATS)[name]
        if isinstance(found, Integer) and self.modifier("neg_lo") & bit:
            return replace(found, signed=True)
        return found

    def items(self, operand: str) -> int:
        """In each lane."""
        shape, bits = self.shape, self.format(operand).bits
        if operand in ("c", "d"):
            return 1 + shape.output(bits, shape.blocks - 1, shape.size - 1, 0, upper_half=True)[1]
        depth = shape.depth // 2 if shape.sparse and operand == "a" else shape.depth
        return 1 + shape.input(operand == "a", bits, 0, 0, depth - 1)[1]

    def register_count(self, operand: str) -> int:
        return self.items(operand) * self.format(operand).bits // 32 if len(operand) == 1 else 1

    def span(self, operand: str) -> list[Register]:
        file, first = self.operands[operand]
        return [(file, first + n) for n in range(self.register_count(operand))]

    def assembly(self) -> str:
        def text(operand: str) -> str:
            if operand == "c" and self.constant is not None:
                return str(self.constant)
            span = self.span(operand)
            return f"{span[0][0]}[{span[0][1]}:{span[-1][1]}]"

        def modifier_text(name: str, value: int) -> str:
            if name.startswith(("neg", "op_sel")):
                return f"{name}:[{value & 1},{value >> 1 & 1},{value >> 2}]"
            return name if name == "clamp" else f"{name}:{value}"

        order = ["d", "a", "b", "c", "index", "scale_a", "scale_b"]
        operands = ", ".join(text(operand) for operand in order if operand in self.operands)
        modifiers = [modifier_text(*item) for item in self.modifiers.items()
                     if item[1] or item[0] == "op_sel_hi"]
        return " ".join([self.mnemonic, operands, *modifiers])

    def __str__(self) -> str:
        return (f"{self.assembly()} ({self.data_kind}, rounding {self.rounding}, "
                f"denormal mode {self.denormal_mode}, FP16_OVFL {self.fp16_overflow})")


def choose_mfma_modifiers(case: Case, rng: random.Random) -> dict[str, int]:
    if case.shape.sparse:
        sets = 16 // case.items("a")
        return {"cbsz": rng.choice([0, 0, 1, 2]), "abid": rng.randrange(sets if sets > 1 else 4)}
    if case.a_name == "f8f6f4":
        bytes_of_scales = {"op_sel": rng.randrange(4), "op_sel_hi": rng.randrange(4)}
        return {**(bytes_of_scales if "scale" in case.mnemonic else {}),
                "cbsz": rng.randrange(5), "blgp": rng.randrange(5)}
    if case.a_name == "f64":
        return {} if case.target.name == "gfx90a" else {"neg": rng.randrange(8)}
    cbsz = rng.randrange(case.shape.blocks.bit_length())
    swizzles = case.shape.blocks > 1 or case.a_name == "f32" or case.target.name < "gfx942"
    return {"cbsz": cbsz, "abid": rng.randrange(1 << cbsz), "blgp": rng.randrange(8) * swizzles}


def choose_wmma_modifiers(case: Case, rng: random.Random) -> dict[str, int]:
    modifiers = {}
    if case.shape.sparse:
        modifiers["index_key"] = rng.randrange(16 // case.items("a"))
    if case.target.generation == 11 and case.format("d").bits == 16:
        modifiers["op_sel"] = rng.choice([0, 4])
    if case.result_name == "i32":
        return {**modifiers, "neg_lo": rng.randrange(4), "clamp": rng.randrange(2)}
    negatable = (3 if case.format("a").bits == 16 else 0) | (0 if case.shape.sparse else 4)
    negatable *= case.data_kind != "overflow"  # whose terms must have one sign
    return {**modifiers, "neg_lo": rng.randrange(8) & negatable, "neg_hi": rng.randrange(8) & negatable}


def choose_registers(case: Case, rng: random.Random) -> None:
    def any_file() -> str:
        return rng.choice("va") if case.target.generation == 9 else "v"

    file = "a" if case.target.name == "gfx908" else any_file()
    # The last registers of a file are as good as any.
    first = rng.choice([64, 256 - case.register_count("d")])
    case.operands = {"a": (any_file(), 8), "b": (any_file(), 16), "d": (file, first)}
    if "scale" in case.mnemonic:
        case.operands |= {"scale_a": ("v", 5), "scale_b": ("v", 6)}
    if case.shape.sparse:
        case.operands["index"] = ("v", 7)
        return
    places = [first, first, 128]
    if case.target.generation == 9 and case.register_count("d") == 4:
        places.append(first - 2)  # only these may overlap in part
    case.operands["c"] = (file, rng.choice(places))
    # gfx908 has a fault with constants there, and the assembler refuses them.
    if case.target.name != "gfx908" and case.data_kind == "ordinary" and rng.random() < 0.5:
        constants: list[float] = [0, 7, -16] if case.result_name == "i32" else [0, 0.5, -4.0]
        case.constant = rng.choice(constants)


def random_float(form: Float, rng: random.Random, kind: str, operand: str) -> int:
    code = rng.getrandbits(form.bits)
    top = (1 << form.exponent_bits) - 1
    if kind == "not finite" and rng.random() < 0.005:
        sign = 1 << form.bits - 1
        return rng.choice([form.infinity_code, form.infinity_code | sign, sign - 1, sign, 0])
    if kind == "denormal addend" and operand == "a":
        return 0
    if form.bits <= 8:
        return code if math.isfinite(form.value(code)) else 0
    exponent = form.bias + rng.randrange(-3, 4)
    if kind.startswith("denormal") and operand != "b":
        exponent = rng.randrange(2)
    elif kind == "overflow" and form.bits < 64:
        # With one sign, whether a sum overflows does not depend on its order.
        code &= (1 << form.bits - 1) - 1
        exponent = top if rng.random() < 0.002 else form.bias * 3 // 2 - rng.randrange(5)
        code *= exponent != top
    return code & ~form.infinity_code | exponent << form.fraction_bits


def telling_float(form: Float, rng: random.Random, kind: str, is_addend: bool) -> int:
    """A finite number."""
    top = (1 << form.exponent_bits) - 2
    sign, fraction = rng.getrandbits(1) << form.bits - 1, rng.getrandbits(form.fraction_bits)
    if kind == "any exponent":
        exponent = rng.randint(*rng.choice([(0, top), *[(max(form.bias - 16, 0), min(form.bias + 7, top))] * 30]))
    elif kind == "tiny":  # products are near the least normal number
        exponent = rng.randrange(2) if is_addend else max(form.bias // 2 + rng.randrange(-12, 3), 0)
        fraction >>= rng.randrange(form.fraction_bits) * is_addend
    elif kind == "few values":  # sums tie and cancel, and zeros have signs
        exponent = rng.choice([0, form.bias, form.bias, max(form.bias - 12, 0), min(form.bias + 6, top)])
        fraction = rng.choice([0, 0, 1 << form.ignored_bits])
    else:  # a few products add up to more than the greatest number
        exponent, fraction = (top, (1 << form.fraction_bits) - 1) if is_addend else (
            min(form.bias + (form.bias - rng.choice([1, 1, 25])) // 2, top), 0)
        exponent = max(exponent, 0) * (rng.random() < 0.8)
    code = sign | exponent << form.fraction_bits | fraction
    return code if math.isfinite(form.value(code)) else 0


def random_code(case: Case, rng: random.Random, operand: str) -> int:
    form = case.format(operand)
    if isinstance(form, Float) and case.data_kind not in DATA_KINDS:
        return telling_float(form, rng, case.data_kind, operand == "c")
    if isinstance(form, Float):
        return random_float(form, rng, case.data_kind, operand)
    if operand == "c" and case.data_kind == "overflow":
        return (1 << 31) + rng.randrange(-2000, 2000)
    return rng.getrandbits(form.bits)


def random_lane(case: Case, rng: random.Random, operand: str) -> int:
    """One lane's share of an operand, with its first register in the low bits."""
    if operand == "index":
        pairs = rng.choices(list(itertools.combinations(range(4), 2)), k=8)
        return sum((first | second << 2) << 4 * n for n, (first, second) in enumerate(pairs))
    if operand.startswith("scale"):
        if case.data_kind == "not finite" and rng.random() < 0.05:
            return 0xffffffff
        if case.data_kind == "cancelling":
            return 0xc0c0c0c0
        # Either alone would take a value out of f32's range.
        middle = 127 if case.data_kind == "ordinary" else 250 if operand == "scale_a" else 4
        return int.from_bytes(bytes(middle + rng.randrange(-4, 5) for _ in range(4)), "little")
    role = "c" if operand == "d" else operand
    bits = case.format(operand).bits
    return sum(random_code(case, rng, role) << bits * item for item in range(case.items(operand)))


def fill_registers(case: Case, rng: random.Random) -> None:
    lanes = case.target.lanes
    file, first = case.operands["d"]
    for neighbour in first - 1, (first + case.register_count("d")) % 256 or 32:
        case.registers[file, neighbour] = [rng.getrandbits(32) for _ in range(lanes)]
    for operand in case.operands:
        copies = lanes // 16 if case.target.generation == 11 and operand in ("a", "b") else 1
        shares = [random_lane(case, rng, operand) for _ in range(lanes // copies)] * copies
        for n, register in enumerate(case.span(operand)):
            case.registers[register] = [share >> 32 * n & 0xffffffff for share in shares]


def random_case(target: Target, mnemonic: str, rng: random.Random, data_kind: str | None) -> Case:
    """With no data_kind, the instruction in its plain form."""
    case = Case(target, mnemonic, data_kind or "ordinary")
    if data_kind:
        choose = choose_mfma_modifiers if target.generation == 9 else choose_wmma_modifiers
        case.modifiers = choose(case, rng)
        case.rounding = rng.randrange(4)
        case.denormal_mode = rng.randrange(4)
        case.fp16_overflow = rng.random() < 0.5
        case.active_lanes = rng.getrandbits(target.lanes) | 1
    choose_registers(case, rng)
    fill_registers(case, rng)
    return case
