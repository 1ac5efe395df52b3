"""Compares the times that MIOpen measures under libkmd's modelled clock with those that AMD measured on
real cards. Exits with 1 if a target is missed."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import IO

from database import CARDS, KEY_SETS, comparable_problems, draw, installed
from measurement import Failure, measure
from report import judge, judge_products
from scores import Row
from supervisor import Caps
from tensile import measure_products


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/accuracy", description=__doc__)
    add = parser.add_argument
    add("--profile", action="append", choices=CARDS, help="a card; may be repeated (default: all)")
    add("--gemm", action="store_true", help="compare rocBLAS's products with Tensile's measurements instead")
    add("--keys", choices=KEY_SETS, default="validation",
        help="by CRC-32 modulo 4: fit is 0, validation (the default) is 2, and odd is kept for outside checks")
    add("--seed", default="1", help="of the sample (default: %(default)s)")
    add("--count", type=positive, default=100,
        help="problems for each card; a larger sample extends a smaller (default: %(default)s)")
    add("--longest", type=float, default=100, metavar="MS",
        help="leave out problems on which a solver took longer on the card (default: %(default)s)")
    add("--timeout", type=float, default=120, metavar="SECONDS",
        help="for one solver on one problem (default: %(default)s)")
    add("--memory", type=float, default=6, metavar="GIB", help="that the runner may hold (default: %(default)s)")
    add("--cache", type=Path, default=Path(os.environ["KMD_STACKS_DIR"], "miopen-kernels"), metavar="DIRECTORY",
        help="where MIOpen keeps what it compiles (default: %(default)s)")
    add("--json", type=argparse.FileType("w"), metavar="FILE", help="write each solver's times, in milliseconds")
    add("--log", type=argparse.FileType("w"), default=os.devnull, metavar="FILE", help="keep the runner's output")
    return parser.parse_args()


def run_card(profile: str, options: argparse.Namespace) -> list[Row | Failure]:
    with open(installed(f"{CARDS[profile]}.HIP.fdb.txt")) as lines:
        sample = draw(comparable_problems(lines, options.keys), options.seed, options.count, options.longest)
    print(f"## {profile}\n\n{len(sample.problems)} of the {sample.comparable} {options.keys} problems that have two "
          f"runnable solvers. The limit of {options.longest:g} ms leaves out "
          f"{sample.too_slow / sample.comparable:.1%}.", flush=True)
    print(f"accuracy: card {profile}", file=options.log)
    total = sum(len(problem.timings) for problem in sample.problems)
    outcomes = []
    for outcome in measure(profile, sample.problems, options.cache.resolve(),
                           Caps(options.timeout, options.memory), options.log):
        outcomes.append(outcome)
        if sys.stderr.isatty():
            print(f"{len(outcomes)} of {total}", end="\r", file=sys.stderr)
    return outcomes


def write_json(file: IO[str], outcomes: dict[str, list[Row | Failure]]) -> None:
    rows = [json.dumps({"profile": profile, "model": None, **asdict(outcome)})
            for profile, of_card in outcomes.items() for outcome in of_card]
    print("[", ",\n".join(rows), "]", sep="\n", file=file, flush=True)


def main() -> int:
    options = parse_arguments()
    outcomes: dict[str, list[Row | Failure]] = {}
    met = True
    for profile in options.profile or CARDS:
        if options.gemm:
            rows = measure_products(profile, options.seed, options.count, options.longest, options.timeout)
            outcomes[profile] = [*rows]
            met &= judge_products(profile, rows)
        else:
            outcomes[profile] = run_card(profile, options)
            met &= judge(outcomes[profile])
    if options.json:
        write_json(options.json, outcomes)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
