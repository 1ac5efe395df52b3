"""The tests of KMD_CHECK: buggy kernels with their correct twins, and a reader of findings."""
