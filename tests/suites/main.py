"""Runs the test suites of MIOpen, rocRAND and rocBLAS on emulated GPUs, and counts the outcomes."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from excuses import excuse_for
from gtest import FAILED, OUTCOMES, TIMED_OUT
from suites import SUITES, Job

LOGS = Path(os.environ["KMD_BUILD_DIR"]) / "suites"
ROW = "{:<14}{:<12}{:>8}{:>8}{:>9}{:>11}{:>8}{:>8}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/suites", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="run only the part that CI runs")
    parser.add_argument("--suite", action="append", choices=SUITES, help="only this; may be repeated")
    parser.add_argument("--profile", action="append", help="this GPU instead; may be repeated")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS",
                        help="end a case that is silent for this long (default: %(default)s)")
    parser.add_argument("--cache", type=Path, metavar="DIRECTORY",
                        help="keep the kernels that MIOpen compiles here, for later runs")
    return parser.parse_args()


def processor_seconds() -> float:
    return sum(os.times()[:4])


def run(name: str, profile: str, options: argparse.Namespace) -> bool:
    start, processor_start = time.monotonic(), processor_seconds()
    log_path = LOGS / f"{name}-{Path(profile).stem}.log"
    with tempfile.TemporaryDirectory() as directory, open(log_path, "w", buffering=1) as log:
        if options.cache:
            options.cache.mkdir(parents=True, exist_ok=True)
            Path(directory, ".cache").symlink_to(options.cache.resolve())
        outcomes = SUITES[name].run(Job(profile, options.quick, options.timeout, Path(directory), log))
    counts = [list(outcomes.values()).count(outcome) for outcome in OUTCOMES]
    print(ROW.format(name, profile, *counts, round(time.monotonic() - start),
                     round(processor_seconds() - processor_start)), flush=True)

    excuses = {case: excuse_for(name, profile, case)
               for case, outcome in outcomes.items() if outcome in (FAILED, TIMED_OUT)}
    for case, excuse in excuses.items():
        print(f"  {outcomes[case]}: {case}" + (f" (known: {excuse})" if excuse else ""))
    if excuses:
        print(f"  see {log_path}", flush=True)
    return all(excuses.values())


def main() -> int:
    options = parse_arguments()
    LOGS.mkdir(parents=True, exist_ok=True)
    print(ROW.format("suite", "profile", *OUTCOMES, "wall s", "CPU s"), flush=True)
    results = []
    for name in options.suite or SUITES:
        usual = SUITES[name].quick_profiles if options.quick else SUITES[name].profiles
        results += [run(name, profile, options) for profile in options.profile or usual]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
