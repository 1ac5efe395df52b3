"""Data-parallel primitives: which lane each lane's first source comes from."""

from typing import Callable, NamedTuple

from .case import Case, flags


class Dpp(NamedTuple):
    text: str
    origin: Callable[[int], int | None]  # None if out of range
    row_mask: int = 15
    bank_mask: int = 15
    zero_if_invalid: bool = True
    fetches_inactive: bool = False

    def apply(self, row: list[int], active: list[int]) -> tuple[list[int], list[int]]:
        """The source as the lanes see it, and the lanes that write."""
        moved, writing, enabled = [0] * len(row), [], set(active)
        for lane in active:
            origin = self.origin(lane)
            if origin is not None and (origin in enabled or self.fetches_inactive):
                moved[lane] = row[origin]
            elif not self.zero_if_invalid:
                continue
            if self.row_mask >> lane // 16 & 1 and self.bank_mask >> lane // 4 % 4 & 1:
                writing.append(lane)
        return moved, writing


def draw_dpp8(case: Case) -> Dpp:
    selects = [case.rng.randrange(8) for _ in range(8)]
    fetches = case.chance(0.3)
    return Dpp(flags("dpp8", selects) + " fi:1" * fetches, lambda i: i & ~7 | selects[i % 8],
               fetches_inactive=fetches)


def draw_dpp(case: Case, is_wide: bool) -> Dpp:
    rng, is_rdna = case.rng, case.target.generation >= 10
    if is_rdna and case.chance(0.25):
        return draw_dpp8(case)
    n, quad = rng.randint(1, 15), [rng.randrange(4) for _ in range(4)]
    controls: dict[str, Callable[[int], int | None]] = {
        flags("quad_perm", quad).strip(): lambda i: i & ~3 | quad[i % 4],
        f"row_shl:{n}": lambda i: i + n if i % 16 + n < 16 else None,
        f"row_shr:{n}": lambda i: i - n if i % 16 >= n else None,
        f"row_ror:{n}": lambda i: i & ~15 | (i - n) % 16,
        "row_mirror": lambda i: i ^ 15,
        "row_half_mirror": lambda i: i ^ 7,
        f"row_{'share' if is_rdna else 'newbcast'}:{n}": lambda i: i & ~15 | n,
    }
    if is_rdna:
        controls[f"row_xmask:{n}"] = lambda i: i ^ n
    else:
        controls |= {
            "wave_shl:1": lambda i: i + 1 if i < 63 else None, "wave_rol:1": lambda i: (i + 1) % 64,
            "wave_shr:1": lambda i: i - 1 if i else None, "wave_ror:1": lambda i: (i - 1) % 64,
            "row_bcast:15": lambda i: (i & ~15) - 1 if i > 15 else None,
            "row_bcast:31": lambda i: 31 if i > 31 else None,
        }
    control = f"row_newbcast:{n}" if is_wide and not is_rdna else rng.choice(list(controls))
    # The manuals do not say what the rows below a broadcast get.
    defined_rows = {"row_bcast:15": 14, "row_bcast:31": 12}.get(control, 15)
    rows, banks = case.pick(15, rng.randrange(16)) & defined_rows, case.pick(15, rng.randrange(16))
    zero, fetches = case.chance(0.5), is_rdna and case.chance(0.3)
    return Dpp(f" {control} row_mask:{rows} bank_mask:{banks}" + " bound_ctrl:1" * zero
               + " fi:1" * fetches, controls[control], rows, banks, zero, fetches)
