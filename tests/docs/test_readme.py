"""The examples of the README print what it shows."""

import re
import shlex

import pytest
from harness import CHECKOUT, ROCM7, built

EXAMPLES = re.findall(r"```console\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.S)


def test_there_is_one_for_each_job():
    assert len(EXAMPLES) == 3


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: re.findall(r"\w+\.hip", text)[0])
def test_the_output_is_as_shown(example, tmp_path):
    lines = example.splitlines()
    commands = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    script = "\n".join([f"PATH={shlex.quote(str(built('bin/kmd').parent))}:$PATH", *commands])
    result = ROCM7.run("sh", "-ec", script, preload=False, cwd=tmp_path, status=None, timeout=300)
    assert (result.stdout + result.stderr).splitlines() == [line for line in lines if line[0] != "$"]
