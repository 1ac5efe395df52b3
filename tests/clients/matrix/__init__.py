"""What test_matrix.py needs: cases, kernels that run them, and a reference to judge them by."""
