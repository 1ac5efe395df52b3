"""Runs ROCm's own test suites on emulated GPUs, and prints the table of docs/reference/suites.md."""

import argparse
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

from excuses import excuse_for
from findings import Finding, findings_in
from job import CHECKOUT, Job
from known_findings import verdict_on
from outcome import FAILED, STOPPED, VERDICTS, CannotRun, Outcome, Outcomes
from sampling import Sample
from suites import SUITES
from supervisor import Caps, Stopped

LOGS = Path(os.environ["KMD_BUILD_DIR"]) / "suites"
# The suites that are not part of the rocm7 root until they are first run.
ON_REQUEST = os.environ["KMD_SUITES_ON_REQUEST"].split()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/suites", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="run only a short part of each suite")
    parser.add_argument("--check", action="store_true",
                        help="turn all kernel checks on, and fail on a finding that is not known")
    parser.add_argument("--suite", action="append", choices=SUITES, help="only this; may be repeated")
    parser.add_argument("--profile", action="append", help="this GPU instead; may be repeated")
    parser.add_argument("--case", metavar="PATTERN", help="the cases that match this, such as '*IPC*'")
    parser.add_argument("--seed", type=int, default=1, help="draws the samples (default: %(default)s)")
    parser.add_argument("--sample", type=positive, metavar="COUNT",
                        help="draw this many cases from each group (default: each suite's own)")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS",
                        help="stop a case that takes this long (default: %(default)s)")
    parser.add_argument("--memory", type=float, metavar="GIB",
                        help="stop a case that holds this much memory (default: 6 or 12, by suite)")
    parser.add_argument("--cache", type=Path, metavar="DIRECTORY",
                        help="keep the kernels that MIOpen compiles here, for later runs")
    return parser.parse_args()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def log_path(name: str, profile: str) -> Path:
    return LOGS / f"{name}-{Path(profile).stem}.log"


def run(name: str, profile: str, options: argparse.Namespace) -> tuple[Outcomes, list[Finding]]:
    """Runs a suite on a GPU, and prints its row."""
    suite, start = SUITES[name], time.monotonic()
    caps = Caps(options.timeout, options.memory or suite.gibibytes)
    # Each GPU gets other cases, so that together they reach more.
    sample = Sample(f"{options.seed} {Path(profile).stem}",
                    options.sample or (1 if options.quick else suite.sample_size))
    with tempfile.TemporaryDirectory() as directory, open(log_path(name, profile), "w", buffering=1) as log:
        if options.cache:
            options.cache.mkdir(parents=True, exist_ok=True)
            Path(directory, ".cache").symlink_to(options.cache.resolve())
        job = Job(profile, options.quick, options.case, sample, caps, Path(directory), log, options.check)
        try:
            outcomes = suite.run(job) or {"(no case matched)": Outcome(FAILED)}
        except (CannotRun, Stopped) as error:
            print(error, file=log)
            outcomes = {"(its start)": Outcome(FAILED, str(error))}
    findings = findings_in(log_path(name, profile).read_text()) if options.check else []
    verdicts = [outcome.verdict for outcome in outcomes.values()]
    print_row(f"`{name}`", f"`{profile}`", len(outcomes), max(job.available, len(outcomes)),
              *map(verdicts.count, VERDICTS), *[len(findings)] * options.check,
              f"{time.monotonic() - start:.0f} s")
    return outcomes, findings


def explain(name: str, profile: str, outcomes: Outcomes) -> bool:
    """Lists the cases that failed or were stopped. Returns whether each has a known reason."""
    excuses = {case: excuse_for(name, profile, case, outcome.output)
               for case, outcome in outcomes.items() if outcome.verdict in (FAILED, STOPPED)}
    if excuses:
        print(f"\n{name} on {profile}, from {log_path(name, profile)}:")
    for case, excuse in excuses.items():
        print(f"  {outcomes[case].verdict}: {case}" + (f" (known: {excuse})" if excuse else ""))
    return all(excuses.values())


def judge(name: str, profile: str, findings: list[Finding]) -> bool:
    """Counts the known findings, and prints the others. Returns whether all are known."""
    verdicts = [verdict_on(name, finding) for finding in findings]
    if findings:
        print(f"\nFindings of {name} on {profile}, from {log_path(name, profile)}:")
    for known, count in Counter(filter(None, verdicts)).items():
        print(f"  {count} known, {known}")
    for finding, verdict in zip(findings, verdicts):
        if not verdict:
            print(f"  not known, in {finding.case or 'no case'}:\n{textwrap.indent(finding.report, '    ')}")
    return all(verdicts)


def main() -> int:
    options = parse_arguments()
    names = options.suite or list(SUITES)
    large = [name for name in names if name in ON_REQUEST]
    if "llama.cpp" in large:
        large.insert(0, "sid")
    if large and subprocess.run([CHECKOUT / "tools/setup", *large], check=False).returncode:
        return 1

    LOGS.mkdir(parents=True, exist_ok=True)
    figures = ["Cases", "Out of", *map(str.capitalize, VERDICTS), *["Findings"] * options.check, "Wall time"]
    print_row("Suite", "Profile", *figures)
    print("|---|---|" + "--:|" * len(figures), flush=True)
    runs = []
    for name in names:
        usual = SUITES[name].quick_profiles if options.quick else SUITES[name].profiles
        runs += [(name, profile, *run(name, profile, options)) for profile in options.profile or usual]
    explained = [explain(name, profile, outcomes) for name, profile, outcomes, _ in runs]
    judged = [judge(name, profile, findings) for name, profile, _, findings in runs]
    return 0 if all(explained + judged) else 1


if __name__ == "__main__":
    sys.exit(main())
