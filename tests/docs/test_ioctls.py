"""docs/reference/ioctls.md says what the dispatch tables do."""

import re

import pytest
from harness import CHECKOUT


@pytest.mark.parametrize("device", ["kfd", "drm"])
def test_each_ioctl_is_listed_with_its_status(device):
    table = (CHECKOUT / f"kmd/abi/{device}_ioctls.def").read_text()
    dispatched = [(name, "emulated" if kind == "IOCTL" else "absent")
                  for kind, name in re.findall(r"^[A-Z]+_(IOCTL|ABSENT)\((\w+),", table, re.M)]
    page = (CHECKOUT / "docs/reference/ioctls.md").read_text()
    listed = re.findall(rf"^\| {device} \| `(\w+)` \| (\w+) \|", page, re.M)

    assert len(dispatched) > 30
    assert sorted(row for row in listed if row[1] != "unknown") == sorted(dispatched)
    assert len(dict(listed)) == len(listed)
