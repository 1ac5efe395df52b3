"""Branches, calls, the MODE register, and instructions that must change nothing."""

from executor import BASE
from reference.operation import VECTOR
from wave_state import CODE, EXEC, MODE, SCC, VCC

from .case import Case, Steps, recipe
from .packed import evaluate

START = BASE + CODE  # of the lines under test
MARK = "s_mov_b32 s20, 7"  # shows whether it was skipped


@recipe(r"s_branch|s_cbranch_(scc[01]|vccn?z|execn?z|cdbg\w+)", vgprs=0, weight=2)
def branch(case: Case) -> Steps:
    wave = case.wave
    wave.put(wave.mask(VCC), case.pick(1, 0, 0, 1 << wave.lanes - 1))
    wave.put(wave.mask(EXEC), case.pick(1, 0, 0, 1 << wave.lanes - 1))
    yield [f"{case.name} 1", MARK]
    vcc, active, scc = wave.get(wave.mask(VCC)), wave.active(), wave.words[SCC]
    taken = {"branch": True, "scc0": not scc, "scc1": scc, "vccz": not vcc, "vccnz": vcc,
             "execz": not active, "execnz": active}  # no debugger is attached
    if not taken.get(case.name.split("_")[-1]):
        wave.words[20] = 7


@recipe(r"s_(getpc|setpc|swappc|call)_b64", vgprs=0)
def jump(case: Case) -> Steps:
    wave, verb = case.wave, case.name.split("_")[1]
    link = case.pick(8, 0)
    wave.put(range(2), START + 8)
    operands = {"getpc": "{}", "setpc": "s[0:1]", "swappc": "{}, s[0:1]", "call": "{}, 1"}[verb]
    yield [f"{case.name} " + operands.format(f"s[{link}:{link + 1}]"), MARK]
    if verb != "setpc":
        wave.put(range(link, link + 2), START + 4)
    if verb == "getpc":
        wave.words[20] = 7


@recipe(r"s_(setreg_b32|setreg_imm32_b32|round_mode|denorm_mode)", weight=3)
def set_mode(case: Case) -> Steps:
    """The sums before and after the change each follow the mode of their time."""
    wave, rng = case.wave, case.rng
    case.vary_mode()
    offset = {"s_round_mode": 0, "s_denorm_mode": 4}.get(case.name, rng.randrange(8))
    size = 4 if "mode" in case.name else rng.randint(1, 8 - offset)
    value = wave.words[0] if "mode" not in case.name else rng.getrandbits(4)
    operand = str(value) if "mode" in case.name else (
        f"hwreg(HW_REG_MODE, {offset}, {size}), {value if 'imm32' in case.name else 's0'}")
    rows = [case.vgpr(n, "f32").read() for n in (0, 1)]
    yield ["v_add_f32 v8, v0, v1", f"{case.name} {operand}", "v_add_f32 v9, v0, v1"]
    for dst in (8, 9):
        lane = case.lane()
        for index, result in evaluate(case, VECTOR["add_f32"], rows, lane).items():
            case.store(VECTOR["add_f32"], result, lane, wave.vgpr(dst, index))
        wave.put([MODE], value, offset, size)
        wave.set_mode(
            wave.mode._replace(rounding=wave.words[MODE] & 15, denormals=wave.words[MODE] >> 4))


@recipe("s_getreg_b32", vgprs=0, weight=2)
def get_mode(case: Case) -> Steps:
    case.vary_mode()
    offset = case.rng.randrange(8)
    size = case.rng.randint(1, 8 - offset)
    yield [f"s_getreg_b32 s8, hwreg(HW_REG_MODE, {offset}, {size})"]
    case.wave.words[8] = case.wave.words[MODE] >> offset & (1 << size) - 1


NO_EFFECT = [
    (r"v_(nop|clrexcp|pipeflush)|ds_nop|s_(wakeup|icache_inv|ttracedata|barrier|wait_idle)", ""),
    (r"s_(dcache_(inv|wb)(_vol)?|gl1_inv)", ""),
    (r"buffer_(wb\w+|inv\w*|gl[01]_inv)|global_(inv|wb|wbinv)", ""),
    (r"s_(nop|sleep(_var)?|setprio|(inc|dec)perflevel|clause|delay_alu|version)", " 1"),
    (r"s_(ttracedata_imm|inst_prefetch|set_inst_prefetch_distance)", " 1"),
    (r"s_waitcnt(_depctr)?|s_wait_(alu|event|\w+cnt)", " 1"),
    (r"s_waitcnt_\w+cnt", " null, 0"),
    (r"s_dcache_discard(_x2)?", " s[0:1], 0"),
    (r"s_atc_probe", " 0, s[0:1], 0"),
    (r"s_atc_probe_buffer", " 0, s[0:3], 0"),
    (r"s_prefetch_(inst|data)", " s[0:1], 0, s2, 0"),
    (r"s_prefetch_(inst|data)_pc_rel", " 0, s2, 0"),
    (r"s_buffer_prefetch_data", " s[0:3], 0, s4, 0"),
]


def define_no_effect(names: str, operands: str) -> None:
    @recipe(names, vgprs=2)
    def no_effect(case: Case) -> Steps:
        yield [case.name + operands]


for each in NO_EFFECT:
    define_no_effect(*each)
