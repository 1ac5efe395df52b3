"""The multiply-adds that take their parameters from the lanes of a quad."""

from dataclasses import replace

from reference.operation import VECTOR, width_of

from .case import Case, Steps, recipe


@recipe(r"v_interp_p(10|2)_(rtz_)?(f16_)?f32", weight=3)
def interpolate(case: Case) -> Steps:
    case.vary_mode()
    parameter, is_second = "f16" if "f16" in case.name else "f32", "_p2_" in case.name
    kinds = [parameter, "f32", "f32" if is_second else parameter]
    result = parameter if is_second else "f32"
    *shifts, dst_shift = (16 * (kind == "f16" and case.chance(0.5)) for kind in [*kinds, result])
    signs, dst = [case.chance(0.3) for _ in kinds], case.pick(8, 0, 4)
    sources = [case.vgpr(2 * n, kind, shift) for n, (kind, shift) in enumerate(zip(kinds, shifts))]

    def half(kind: str, shift: int) -> str:
        return (".h" if shift else ".l") * (kind == "f16")

    lane = case.lane(clamp=case.chance(0.2))
    operands = ["-" * sign + source.text + half(kind, shift)
                for sign, source, kind, shift in zip(signs, sources, kinds, shifts)]
    yield [f"{case.name} v{dst}{half(result, dst_shift)}, {', '.join(operands)}"
           + " clamp" * lane.clamp]

    if "rtz" in case.name:
        lane.mode = lane.mode._replace(rounding=15)
    operation = replace(VECTOR[f"fma_{result}"], traits=frozenset(["quiets"] * (result == "f16")))
    rows = [source.read() for source in sources]
    for index in case.wave.active():
        quad = index & ~3
        lanes = (quad + 2, index, index) if is_second else (quad + 1, index, quad)
        values = [operation.reader(kind, lane)(row[at] >> shift ^ sign << width_of(kind) - 1)
                  for kind, row, at, shift, sign in zip(kinds, rows, lanes, shifts, signs)]
        case.store(operation, operation(values, lane), lane, case.wave.vgpr(dst, index), dst_shift)
