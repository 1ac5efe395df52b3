"""What test_checks.py needs: buggy kernels with their correct twins, and a reader of findings."""
