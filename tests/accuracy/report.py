"""Prints one card's results beside their targets."""

import statistics
from collections import defaultdict
from typing import Sequence

from measurement import Failure
from scores import Row, Scores, residuals, score

LEAST_ORDERED = 0.85
MOST_ERROR = 1.5
MOST_PICK_COST = 1.1
# The share of times that may be lacking. With more, the scores do not stand for the sample.
MOST_FAILURES = 0.05


def print_scores(scores: Scores) -> bool:
    """Returns whether every target is met."""
    if not scores.pairs:
        print("No two solvers that differ by a fifth were timed.")
        return False
    ordered = scores.ordered_pairs / scores.pairs
    costs = scores.pick_costs
    cost = statistics.geometric_mean(costs)
    measures = [
        ("Pairs in the real order", f"{ordered:.1%}", f"at least {LEAST_ORDERED:.0%}", ordered >= LEAST_ORDERED,
         f"{scores.ordered_pairs} of {scores.pairs} that differ by a fifth"),
        ("Median error", f"{scores.median_error:.2f}x", f"at most {MOST_ERROR}x",
         scores.median_error <= MOST_ERROR, f"the median of model / real is {scores.median_ratio:.2f}"),
        ("Cost of the pick", f"{cost:.3f}x", f"at most {MOST_PICK_COST}x", cost <= MOST_PICK_COST,
         f"geometric mean of {scores.problems} problems; arithmetic {statistics.mean(costs):.3f}x, "
         f"worst {max(costs):.2f}x"),
    ]
    print("| Measure | Result | Target | Met | Notes |\n|---|--:|---|---|---|")
    for name, result, target, met, notes in measures:
        print(f"| {name} | {result} | {target} | {'yes' if met else '**no**'} | {notes} |")
    return all(met for _, _, _, met, _ in measures)


def print_residuals(rows: Sequence[Row]) -> None:
    print(f"\n| {'Model / real':26} | Times | Median | Quartiles |\n|---|--:|--:|---|")
    for residual in residuals(rows):
        lower, median, upper = residual.quartiles
        print(f"| {residual.solver:26} | {residual.count:5} | {median:6.2f} | {lower:.2f} to {upper:.2f} |")


def print_failures(failures: Sequence[Failure]) -> None:
    keys = defaultdict(list)
    for failure in failures:
        keys[failure.solver, failure.reason].append(failure.key)
    print("\n| Not timed | Times | Why | First problem |\n|---|--:|---|---|")
    for (solver, reason), group in sorted(keys.items()):
        print(f"| {solver} | {len(group)} | {reason} | {group[0]} |")


def judge(outcomes: Sequence[Row | Failure]) -> bool:
    """Prints the whole report, and returns whether every target is met."""
    rows = [outcome for outcome in outcomes if isinstance(outcome, Row)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    print(f"Of their {len(outcomes)} real times, {len(failures)} could not be compared.\n")
    met = False
    if rows:
        met = print_scores(score(rows))
        print_residuals(rows)
    if failures:
        print_failures(failures)
    if len(failures) > MOST_FAILURES * len(outcomes):
        print(f"\nMore than {MOST_FAILURES:.0%} of the times are lacking, which counts as a missed target.")
        met = False
    print(flush=True)
    return met


def judge_products(profile: str, rows: Sequence[Row]) -> bool:
    """A product has one kernel, so there is no order to judge."""
    error = score(rows).median_error
    print(f"## {profile}\n\nThe median error of {len(rows)} products is {error:.2f}x; the target is {MOST_ERROR}x.")
    print_residuals(rows)
    print(flush=True)
    return error <= MOST_ERROR
