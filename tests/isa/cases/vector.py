"""Vector operations and compares, in each encoding and with each modifier."""

from dataclasses import dataclass

from reference.floats import FORMATS
from reference.operation import VECTOR, Flagged, Lane, Operation, signed, split, width_of
from wave_state import EXEC, VCC, Place

from .case import Case, Source, Steps, dwords, flags, is_true16, recipe, registers
from .dpp import draw_dpp

SELECTS = {"DWORD": (0, 32), "WORD_0": (0, 16), "WORD_1": (16, 16),
           **{f"BYTE_{n}": (8 * n, 8) for n in range(4)}}
OMODS = {"": 1.0, " mul:2": 2.0, " mul:4": 4.0, " div:2": 0.5}
# On GFX9, a 16-bit result clears the upper half, except in the instructions that it introduced.
KEEP_UPPER_HALF = ("v_mad_f16", "v_mad_u16", "v_mad_i16", "v_fma_f16", "v_div_fixup_f16", "v_min3_",
                   "v_max3_", "v_med3_", "v_add_i16", "v_sub_i16", "v_bitop3_", "v_ashr_pk_")
# Here the manuals say that it is cleared, and LLVM that it is kept.
DISPUTED_UPPER_HALF = ("v_mac_f16", "v_madak_f16", "v_madmk_f16")


def anything(_bits: int) -> bool:
    return True


@dataclass
class Input:
    """A source, and what is done to its bits."""

    source: Source
    text: str
    select: str = "DWORD"
    extends_sign: bool = False
    clear: int = 0
    flip: int = 0

    def shape(self, row: list[int]) -> list[int]:
        if self.select != "DWORD":
            shift, width = SELECTS[self.select]
            row = [signed(bits >> shift, width) & 0xFFFFFFFF if self.extends_sign
                   else bits >> shift & (1 << width) - 1 for bits in row]
        return [bits & ~self.clear ^ self.flip for bits in row]

    def modify_sign(self, case: Case, width: int, has_abs: bool = True) -> None:
        if case.chance(0.25) and has_abs:
            self.text, self.clear = f"abs({self.text})", 1 << width - 1
        if case.chance(0.25):
            self.text, self.flip = f"neg({self.text})", 1 << width - 1


class Form:
    """One way to write an instruction."""

    def __init__(self, case: Case, operation: Operation, encoding: str = "") -> None:
        self.case, self.operation = case, operation
        rarest = "_e64_dpp" if case.target.generation >= 11 else "_sdwa"
        self.encoding = encoding or case.pick("", "_e32", "_e64", "_e64", "_e64", "_dpp", rarest)
        self.is_long = "e64" in self.encoding
        self.is_sdwa = self.encoding == "_sdwa"
        self.uses_op_sel = self.is_long and not is_true16(case.target) and case.chance(0.3)
        self.dst = 8 if case.plain else case.pick(8, 8, 0, 2, 4)
        self.dst_select, self.dst_unused = "DWORD", "PAD"
        self.dst_shift = 16 * (width_of(operation.result) == 16 and self.can_select_halves()
                               and case.chance(0.5))
        self.inputs = [self.draw_input(n, kind) for n, kind in enumerate(operation.sources)]
        if "repeats_source" in operation.traits:
            self.inputs[0] = case.rng.choice(self.inputs[1:])
        self.dpp = (draw_dpp(case, dwords(operation.sources[0]) > 1)
                    if "dpp" in self.encoding else None)
        names_mask = self.is_long and "carry_in" in operation.traits
        self.mask_in = case.mask(case.pick(VCC, 12) if names_mask else VCC)
        self.mask_out = case.mask(case.pick(VCC, 12, 14) if self.is_long else VCC)
        if not case.plain:
            case.wave.put(self.mask_in[1], case.rng.getrandbits(64))
        self.lane = case.lane(table=case.rng.getrandbits(8))
        self.modifiers = self.draw_modifiers()

    def can_select_halves(self) -> bool:
        return self.uses_op_sel or is_true16(self.case.target)

    def draw_input(self, n: int, kind: str) -> Input:
        case, traits, width = self.case, self.operation.traits, width_of(kind)
        if f"literal{n}" in traits:
            source = case.literal(kind)
            return Input(source, source.text)
        if "accumulates" in traits and n == 2:
            return Input(case.vgpr(self.dst, kind, self.dst_shift), "",
                         "WORD_1" if self.dst_shift else "DWORD")
        is_high = width == 16 and self.can_select_halves() and case.chance(0.5)
        select = "WORD_1" if is_high else "DWORD"
        if self.is_sdwa:
            select = case.pick("DWORD", "WORD_0", "WORD_1", *([] if kind in FORMATS else SELECTS))
        shift = SELECTS[select][0] if width == SELECTS[select][1] else 0
        can_be_uniform = "dpp" not in self.encoding if n == 0 else self.is_long or self.is_sdwa
        if can_be_uniform and case.chance(0.3) and not (shift and is_true16(case.target)):
            source = (case.sgpr if self.is_sdwa else case.uniform)(2 * n, kind, shift)
        else:
            source = case.vgpr(2 * n if width <= 64 else 12, kind, shift)
        result = Input(source, source.text, select)
        if width == 16 and source.origin == "vgpr" and is_true16(case.target):
            result.text += ".h" if shift else ".l"
        if self.encoding not in ("", "_e32") and (kind in FORMATS or "cndmask" in case.name):
            # A carry's register has the bits of abs, which LLVM accepts and drops.
            result.modify_sign(case, width, has_abs="carry_out" not in traits)
        elif self.is_sdwa and case.chance(0.4):
            result.text, result.extends_sign = f"sext({result.text})", True
        return result

    def draw_modifiers(self) -> str:
        case, result, text = self.case, self.operation.result, ""
        is_float = result in FORMATS and "dot" not in case.name
        if self.is_sdwa and result != "u1" and "accumulates" not in self.operation.traits:
            self.dst_select = case.pick(
                *(name for name, (_, width) in SELECTS.items()
                  if "f" not in result or width >= min(width_of(result), 32)))
            self.dst_unused = case.pick("PAD", "PRESERVE", "PAD" if "f" in result else "SEXT")
        if "bitop3" in case.name:
            text += f" bitop3:{self.lane.table}"
        if self.uses_op_sel:
            text += flags("op_sel", [each.select == "WORD_1" for each in self.inputs if each.text]
                          + [self.dst_shift > 0])
        if self.is_long or self.is_sdwa:
            self.lane.clamp = case.chance(0.3) and (
                is_float or "saturates" in self.operation.traits and self.dst_select == "DWORD")
            omod = case.pick(*OMODS) if is_float and case.chance(0.4) else ""
            self.lane.omod = OMODS[omod]
            text += " clamp" * self.lane.clamp + omod
        if self.is_sdwa:
            if result != "u1":
                text += f" dst_sel:{self.dst_select} dst_unused:UNUSED_{self.dst_unused}"
            text += "".join(f" src{n}_sel:{each.select}" for n, each in enumerate(self.inputs)
                            if each.text)
        return text + (self.dpp.text if self.dpp else "")

    def writes_mask(self) -> bool:
        if self.case.name.startswith("v_cmpx_"):
            return self.case.target.generation == 9
        return self.operation.result == "u1" or "carry_out" in self.operation.traits

    def text(self) -> str:
        operands, result = [], self.operation.result
        if result != "u1":
            operands.append(registers("v", self.dst, dwords(result)))
            if width_of(result) == 16 and is_true16(self.case.target):
                operands[0] += ".h" if self.dst_shift else ".l"
        operands += [self.mask_out[0]] * self.writes_mask()
        operands += [each.text for each in self.inputs if each.text]
        operands += [self.mask_in[0]] * ("carry_in" in self.operation.traits)
        return f"{self.case.name}{self.encoding} {', '.join(operands)}{self.modifiers}"

    def execute(self) -> None:
        case, wave, operation, lane = self.case, self.case.wave, self.operation, self.lane
        rows, writing = [each.source.read() for each in self.inputs], wave.active()
        if self.dpp:
            rows[0], writing = self.dpp.apply(rows[0], writing)
        rows = [each.shape(row) for each, row in zip(self.inputs, rows)]
        readers = [operation.reader(kind, lane) for kind in operation.sources]
        carries, mask, width = wave.get(self.mask_in[1]), 0, width_of(operation.result)
        for lane.index in writing:
            lane.carry = carries >> lane.index & 1
            result = operation([read(row[lane.index]) for read, row in zip(readers, rows)], lane)
            if operation.result == "u1":
                mask |= result << lane.index
                continue
            if isinstance(result, Flagged):
                mask, result = mask | result.flag << lane.index, result.value
            elif "carry_out" in operation.traits:
                mask |= (result >> width & 1) << lane.index
            self.write(result, lane, wave.vgpr(self.dst, lane.index, dwords(operation.result)))
        if self.writes_mask():
            wave.put(self.mask_out[1], mask)
        if case.name.startswith("v_cmpx_"):
            wave.put(wave.mask(EXEC), mask)

    def write(self, result: object, lane: Lane, place: Place) -> None:
        case, wave, operation = self.case, self.case.wave, self.operation
        if self.dst_select != "DWORD":
            shift, width = SELECTS[self.dst_select]
            if self.dst_unused != "PRESERVE":
                wave.put(place, 0)
            if width == width_of(operation.result) and self.dst_unused != "SEXT":
                case.store(operation, result, lane, place, shift)
                return
            count, _, size = split(operation.result)
            parts = [
                operation.encode(each, lane)
                for each in (result if isinstance(result, list) else [result])
            ]
            bits = sum(parts[n][0] << size * n for n in range(count))
            if self.dst_unused == "SEXT":
                bits, width = signed(bits, width), 32 - shift
            wave.put(place, bits, shift, width, anything if parts[0][1] else None)
            return
        case.store(operation, result, lane, place, self.dst_shift)
        if width_of(operation.result) == 16 and not self.dst_shift:
            generation = case.target.generation
            if case.name in DISPUTED_UPPER_HALF or generation == 10 and (
                    self.is_sdwa or case.name == "v_sat_pk_u8_i16"):
                wave.put(place, 0, 16, 16, (0, wave.get(place) >> 16).__contains__)
            elif generation == 9 and not case.name.startswith(KEEP_UPPER_HALF):
                wave.put(place, 0, 16, 16)


@recipe(lambda name: name.startswith("v_") and name[2:] in VECTOR)
def operate(case: Case) -> Steps:
    operation = VECTOR[case.name[2:]]
    if "f" in operation.result + "".join(operation.sources):
        case.vary_mode()
    form = Form(case, operation)
    yield [form.text()]
    form.execute()


@recipe("v_xor_b32", weight=60)
def operate_across_lanes(case: Case) -> Steps:
    """DPP has more controls than the few forms of each instruction can reach."""
    form = Form(case, VECTOR["xor_b32"], "_dpp")
    yield [form.text()]
    form.execute()
