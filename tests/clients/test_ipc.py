"""Which of the driver's two ways each runtime takes to share memory, as docs/reference/ioctls.md says."""

import re

import pytest

from harness import CONDA, ROCM7, program

BY_DMABUF = {"EXPORT_DMABUF", "IMPORT_DMABUF"}
BY_HANDLE = {"IPC_EXPORT_HANDLE", "IPC_IMPORT_HANDLE"}

# The exporter is killed at its end, as ROCr 7.2 never frees a buffer that it has exported.
PAIR = 'mkfifo back && "$0" exporter exporter <back | "$0" importer exporter >back'


@pytest.mark.parametrize("stack, settings, expected", [
    (ROCM7, {}, BY_DMABUF),
    (ROCM7, {"HSA_ENABLE_IPC_MODE_LEGACY": 1}, BY_HANDLE),
    (CONDA, {}, BY_HANDLE),
], ids=["rocm7", "rocm7-legacy", "conda"])
def test_the_way_that_ipc_takes(stack, settings, expected, tmp_path):
    trace = tmp_path / "trace"
    stack.run("bash", "-c", PAIR, program("hsa/ipc"), profile="mi300x", cwd=tmp_path,
              env={"KMD_TRACE": trace, **settings})
    succeeded = set(re.findall(r" kfd (\w+) .*-> 0$", trace.read_text(), re.M))
    assert succeeded & (BY_DMABUF | BY_HANDLE) == expected
