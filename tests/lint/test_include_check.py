"""The check of tools/lint that includes point one way."""

import pytest

from harness import CHECKOUT, execute


def check(root, path, line):
    for name, text in {"kmd/gpu/system.h": "", path: f"#pragma once\n{line}\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return execute([str(CHECKOUT / "tools/check_includes.py"), path], 60, cwd=root)


@pytest.mark.parametrize("path, line", [
    ("kmd/kfd/a.c", '#include "kmd/gpu/system.h"'),
    ("kmd/gpu/queue/a.c", '#include "kmd/gpu/queue/b.h"'),
    ("kmd/gpu/packets/a.c", '#include "kmd/gpu/device.h"'),
])
def test_an_include_may_point_down_or_across(tmp_path, path, line):
    result = check(tmp_path, path, line)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("path, line", [
    ("kmd/base/a.c", '#include "kmd/gpu/system.h"'),
    ("kmd/base/a.c", "# include <kmd/gpu/system.h>"),
    ("kmd/gpu/queue/a.h", '#include "kmd/gpu/packets/b.h"'),
    ("kmd/shader/ir/a.c", '#include "kmd/shader/steps/b.h"'),
    ("kmd/gpu/memory/a.c", '#include "../system.h"'),
])
def test_an_include_may_not_point_up(tmp_path, path, line):
    result = check(tmp_path, path, line)
    assert result.returncode == 1 and result.stderr.startswith(f"{path}:2: ")


def test_a_new_folder_needs_a_place(tmp_path):
    result = check(tmp_path, "kmd/gpu/new/a.c", "")
    assert result.returncode == 1 and "kmd/gpu/new has no place" in result.stderr
