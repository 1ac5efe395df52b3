"""The tests of the matrix instructions: cases, kernels that run them, and a reference to judge them by."""
