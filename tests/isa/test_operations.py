"""Each instruction that the executor has does what the manuals say, at every vector width."""

import itertools
import os
import random
import re

import pytest
from cases.case import Case, recipes_for
from executor import WIDTHS, Gpu, LaunchFailed
from inspector import opcodes
from llvm_tools import assemble
from reference.floats import FORMATS
from reference.operation import VECTOR, width_of
from targets import TARGETS, Target
from values import float_edges, integer_edges
from wave_state import Wave, launcher

FORMS = int(os.environ.get("KMD_TEST_FORMS", 2))
SEED = os.environ.get("KMD_TEST_SEED", "")
ONLY = re.compile(os.environ.get("KMD_TEST_OPCODES", ".*"))

WAVE32_ONLY = re.compile(r"v_dual_\w+|global_load_tr_b128")
TESTED_ELSEWHERE = re.compile(r"v_(mfma|smfmac|wmma|swmmac)_.*")
# These end a wave, wait for others, or act outside it.
NO_REFERENCE = re.compile(r"s_(endpgm\w*|trap|sendmsg\w*|barrier_\w+|mem(real)?time)|ds_gws_\w+")


def implemented(target):
    return sorted({opcode.name for opcode in opcodes(target) if opcode.implemented})


def new_case(name, recipe, target, number):
    rng = random.Random(f"{SEED} {name} {target} {number}")
    return Case(name, Wave(target, rng, recipe.vgprs), rng, plain=number == 0)


def check(target, drawn):
    """Runs (case, recipe) pairs, and returns how many the assembler took."""
    gpus, count = {width: Gpu(target, width) for width in WIDTHS}, 0
    failures: dict[str, str] = {}
    while batch := list(itertools.islice(drawn, 4000)):
        steps = [recipe.steps(case) for case, recipe in batch]
        texts = [next(each) for each in steps]
        code = assemble(target, [line for lines in texts for line in lines])
        for (case, recipe), rest, lines in zip(batch, steps, texts):
            if all(line in code for line in lines):
                count += 1
                failure = run_case(case, recipe, rest, b"".join(code[line] for line in lines), gpus)
            else:
                failure = not case.is_optional and "the assembler refuses it"
            if failure:
                failures.setdefault(case.name, f"{'; '.join(lines)}: {failure}")
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
    return count


def run_case(case, recipe, rest, code, gpus):
    before, run = bytes(case.wave.bytes), launcher(case.wave, code, recipe.with_lds)
    next(rest, None)
    try:
        found = {width: run(gpu) for width, gpu in gpus.items()}
    except LaunchFailed as error:
        return str(error)
    for width, block in found.items():
        if difference := case.wave.difference(block, before):
            return f"{width}: {difference}"
        case.wave.settle()  # where there is a choice, all widths must make the same
    return None


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_every_implemented_opcode_has_a_reference(target):
    assert [name for name in implemented(target) if not recipes_for(name)
            and not TESTED_ELSEWHERE.fullmatch(name) and not NO_REFERENCE.fullmatch(name)] == []


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_plain_and_random_forms(target):
    names = [name for name in implemented(target) if ONLY.fullmatch(name)
             and not (WAVE32_ONLY.fullmatch(name) and target.lanes == 64)]
    plan = [(name, recipe, number) for name in names for recipe in recipes_for(name)
            for number in range(1 + FORMS * recipe.weight)]
    count = check(target, ((new_case(name, recipe, target, number), recipe)
                           for name, recipe, number in plan))
    print(f"{target}: {count} cases of {len(names)} instructions")
    assert count >= len(plan) // 2, "the assembler refuses most forms"


def edge_cases(name, target):
    """All pairs of edge values for the first two sources."""
    edges = [float_edges(FORMATS[kind]) if kind in FORMATS else integer_edges(width_of(kind))
             for kind in VECTOR[name[2:]].sources[:2]]
    pairs = list(itertools.product(*edges))
    recipe = recipes_for("v_mov_b32")[0]
    for start in range(0, len(pairs), target.lanes):
        case = new_case(name, recipe, target, 0)
        case.given = list(zip(*(pairs[(start + lane) % len(pairs)]
                                for lane in range(target.lanes))))
        yield case, recipe


def test_all_pairs_of_edge_values():
    """Each operation, on the first of these targets that has it."""
    done = set()
    for target in map(Target, ("gfx950", "gfx1201", "gfx1100", "gfx1030", "gfx906")):
        names = [name for name in implemented(target) if name[2:] in VECTOR and name[0] == "v"
                 and ONLY.fullmatch(name) and name not in done and not name.startswith("v_cmpx")
                 and "literal1" not in VECTOR[name[2:]].traits]
        check(target, (each for name in names for each in edge_cases(name, target)))
        done.update(names)
    assert done
