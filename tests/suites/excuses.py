"""Cases that fail for a reason outside libkmd. docs/suites.md has the evidence for each."""

from fnmatch import fnmatchcase

# The suite, the profile, the case, and why. The first three are shell patterns.
EXCUSES = [
    ("miopen_gtest", "strix-halo", "Smoke/GPU_UnitTestConvSolver*",
     "MIOpen 6.4's test fixture does not know gfx1151"),
]


def excuse_for(*names: str) -> str | None:
    """Takes the suite, the profile and the case."""
    return next((row[-1] for row in EXCUSES if all(map(fnmatchcase, names, row))), None)
