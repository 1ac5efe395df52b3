"""Reads what rocminfo prints."""

import re

FIELDS = ["Name", "Chip ID", "Compute Unit", "SIMDs per CU", "Shader Engines",
          "Shader Arrs. per Eng.", "Wavefront Size", "Max Waves Per CU", "Max Work-item Per CU"]


def gpu_agents(output: str) -> list[str]:
    return [agent for agent in re.split(r"^Agent \d+", output, flags=re.M)[1:]
            if re.search(r"Device Type: +GPU", agent)]


def field(agent: str, name: str) -> str:
    values = re.findall(rf"^ +{re.escape(name)}: *(.*?) *$", agent, re.M)
    assert values, f"no {name} in {agent}"
    return str(values[0])
