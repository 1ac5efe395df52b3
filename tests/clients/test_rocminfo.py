"""rocminfo describes each emulated card as it describes the real one."""

import re

from harness import ROCM7, capture
from rocminfo import FIELDS, field, gpu_agents


def test_agrees_with_the_capture(stack, profile):
    stack.require_profile(profile)
    stack.require("rocminfo")
    real = capture(profile)["rocminfo"]
    if not stack.knows("gfx1100"):
        # Runtimes this old count shader arrays as engines, on real cards too.
        real["Shader Engines"] = str(int(real["Shader Engines"]) * int(real["Shader Arrs. per Eng."]))
    [agent] = gpu_agents(stack.run("rocminfo", profile=profile).stdout)

    assert {name: field(agent, name) for name in FIELDS} == {name: real[name] for name in FIELDS}
    assert dict(re.findall(r"^ +(L\d): +(.*?) *$", agent, re.M)) == real["Cache Info"]
    assert field(agent, "Size") == real["Pool Info"][0]["Size"]

    # Only newer runtimes add a generic ISA after the card's own.
    isas = re.findall(r"amdgcn-amd-amdhsa--\S+", agent)
    assert isas[0] == real["ISA Info"][0]
    assert all("generic" in isa for isa in isas[1:])


def test_the_default_is_one_mi300x():
    [agent] = gpu_agents(ROCM7.run("rocminfo").stdout)
    assert field(agent, "Marketing Name") == capture("mi300x")["rocminfo"]["Marketing Name"]
