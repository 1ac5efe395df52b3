"""rocminfo describes each emulated card as it describes the real one."""

import re

from harness import ROCM7, capture

FIELDS = ["Name", "Chip ID", "Compute Unit", "SIMDs per CU", "Shader Engines",
          "Shader Arrs. per Eng.", "Wavefront Size", "Max Waves Per CU", "Max Work-item Per CU"]


def gpu_agents(output):
    return [agent for agent in re.split(r"^Agent \d+", output, flags=re.M)[1:]
            if re.search(r"Device Type: +GPU", agent)]


def field(agent, name):
    values = re.findall(rf"^ +{re.escape(name)}: *(.*?) *$", agent, re.M)
    assert values, f"no {name} in {agent}"
    return values[0]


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
