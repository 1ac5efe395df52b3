"""What the driver learns of the process's own pages from the wrappers of libc."""

from harness import HOST, program


def test_only_a_live_range_is_in_an_allocations_way():
    assert HOST.run(program("libc/svm_ranges")).stderr == ""
