"""Runs of instructions that depend on each other, as the executor works on several at once."""

import os
import random
import re

import pytest
from cases.case import Case, recipes_for
from executor import Gpu, host_ways
from inspector import implemented
from llvm_tools import assemble
from targets import in_each_wave_size
from wave_state import Wave, run_and_compare

COUNT = 20 * int(os.environ.get("KMD_TEST_FORMS", 2))
SEED = os.environ.get("KMD_TEST_SEED", "")
LENGTH = 30

# Each result is fully defined, or is a NaN whose bits nothing looks at.
FAMILIES = {
    "integers":
    r"v_(mov|cndmask|and|x?or|not|[al]sh[lr]|add|sub|mul|mad|min|max|bf[ei]|align"
    r"|cmpx?_(lt|eq|ge))\w*_[uib](24|32|64)"
    r"|s_(mov|cselect|and|x?or|not|[al]sh[lr]|add|sub|mul|min|bfe|cmp_)\w*_[uib](32|64)",
    "f32":
    r"v_(add|sub|subrev|mul|fma|fmac|fmaak|cmpx?_(lt|eq|nge|u))_f32",
    "f64":
    r"v_(add|mul|fma|fmac|cmpx?_(lt|eq|nge|u))_f64",
}


def draw_sequence(target, names, rng):
    """A wave, and for each instruction its lines and the rest of its recipe."""
    wave, parts = Wave(target, rng, 16), []
    for name in rng.choices(names, k=LENGTH):
        case = Case(name, wave, rng, plain=rng.random() < 0.1)
        case.keeps_mode, case.pins_nan = True, False
        steps = recipes_for(name)[0].steps(case)
        parts.append((next(steps), steps))
    return wave, parts


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("target", in_each_wave_size("gfx942", "gfx1030", "gfx1201"), ids=str)
def test_sequences(target, family):
    names = [name for name in implemented(target) if re.fullmatch(FAMILIES[family], name)
             and "movrel" not in name]
    rng = random.Random(f"{SEED} {target} {family}")
    sequences = [draw_sequence(target, names, rng) for _ in range(COUNT)]
    code = assemble(target, [lines[0] for _, parts in sequences for lines, _ in parts])
    gpus = {way: Gpu(target, way) for way in host_ways()}
    for wave, parts in sequences:
        taken = [(line, steps) for (line,), steps in parts
                 if line in code and (family == "integers" or "_sdwa" not in line)]
        assert len(taken) >= LENGTH // 4
        failure = run_and_compare(wave, b"".join(code[line] for line, _ in taken), False,
                                  [steps for _, steps in taken], gpus)
        assert not failure, "\n".join([*(line for line, _ in taken), failure])
