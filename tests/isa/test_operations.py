"""Each instruction that the executor has does what the manuals say, at every vector width."""

import itertools
import os
import random
import re

import pytest
from cases.case import Case, recipes_for
from executor import Gpu, host_ways
from inspector import implemented
from llvm_tools import assemble
from reference.floats import FORMATS
from reference.operation import VECTOR, width_of
from targets import TARGETS, Target
from values import float_edges, integer_edges
from wave_state import Wave, run_and_compare

FORMS = int(os.environ.get("KMD_TEST_FORMS", 2))
SEED = os.environ.get("KMD_TEST_SEED", "")
ONLY = re.compile(os.environ.get("KMD_TEST_OPCODES", ".*"))

# Without --full, only these get random forms of every instruction. The other targets get the plain
# form of each, and random forms of those that these lack in their generation.
MAIN_TARGETS = [Target("gfx906"), Target("gfx942"), Target("gfx950"), Target("gfx1030", 64),
                Target("gfx1100", 32), Target("gfx1201", 32)]

WAVE32_ONLY = re.compile(r"v_dual_\w+")
TESTED_ELSEWHERE = re.compile(r"v_(mfma|smfmac|wmma|swmmac)_.*")
# These end a wave, wait for others, or act outside it.
NO_REFERENCE = re.compile(r"s_(endpgm\w*|trap|sendmsg\w*|barrier_\w+|mem(real)?time)|ds_gws_\w+")

# A slip in how a case writes one of these would otherwise only lose it.
EXPECTED_FORMS = {
    range(9, 13): "abs( neg( clamp mul:4 op_sel:[1 neg_hi:[1 row_shr idxen src_scc",
    range(9, 10): "row_bcast wave_rol",
    range(9, 11): "sext( UNUSED_PRESERVE",
    range(10, 13): "dpp8 fi:1 row_xmask",
    range(11, 13): "_e64_dpp .h",
}


def names_on(target):
    return [name for name in implemented(target) if ONLY.fullmatch(name)
            and not (WAVE32_ONLY.fullmatch(name) and target.lanes == 64)]


def new_case(name, recipe, target, number):
    rng = random.Random(f"{SEED} {name} {target} {number}")
    return Case(name, Wave(target, rng, recipe.vgprs), rng, plain=number == 0)


def check(target, drawn):
    """Runs (case, recipe) pairs, and returns the lines of those that the assembler took."""
    gpus, taken = {way: Gpu(target, way) for way in host_ways()}, []
    failures: dict[str, str] = {}
    while batch := list(itertools.islice(drawn, 4000)):
        steps = [recipe.steps(case) for case, recipe in batch]
        texts = [next(each) for each in steps]
        code = assemble(target, [line for lines in texts for line in lines])
        for (case, recipe), rest, lines in zip(batch, steps, texts):
            if all(line in code for line in lines):
                taken.append("; ".join(lines))
                failure = run_and_compare(case.wave, b"".join(code[line] for line in lines),
                                          recipe.with_lds, [rest], gpus)
            else:
                failure = "" if case.is_optional else "the assembler refuses it"
            if failure:
                failures.setdefault(case.name, f"{'; '.join(lines)}: {failure}")
    if failures:
        pytest.fail("\n".join([f"{len(failures)} fail:", *failures.values()][:50]), pytrace=False)
    return taken


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_every_implemented_opcode_has_a_reference(target):
    assert [name for name in implemented(target) if not recipes_for(name)
            and not TESTED_ELSEWHERE.fullmatch(name) and not NO_REFERENCE.fullmatch(name)] == []


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_plain_and_random_forms(target, pytestconfig):
    only_plain = set() if pytestconfig.option.full or target in MAIN_TARGETS else {
        name for main in MAIN_TARGETS if main.generation == target.generation
        for name in names_on(main)}
    names = names_on(target)
    plan = [(name, recipe, number) for name in names for recipe in recipes_for(name)
            for number in range(1 if name in only_plain else 1 + FORMS * recipe.weight)]
    taken = check(target, ((new_case(name, recipe, target, number), recipe)
                           for name, recipe, number in plan))
    print(f"{target}: {len(taken)} cases of {len(names)} instructions")
    assert len(taken) >= len(plan) // 2, "the assembler refuses most forms"
    if ONLY.pattern == ".*" and not only_plain:
        text = "\n".join(taken)
        assert [form for generations, forms in EXPECTED_FORMS.items() for form in forms.split()
                if target.generation in generations and form not in text] == []
        assert " lds" in text or target.generation > 10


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
