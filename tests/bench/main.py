"""Measures libkmd beside its baselines, checks that the results are equal, and prints the ratios.

Fails if a result differs. A missed target is only reported.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import checking
import ggml
import kernels
import libraries
import modelling
import oclgrind
import overheads
from harness import TARGETS
from session import KEPT, Failure, Session
from table import HEADER, Row, TextRow

Measurement = Callable[[Session], Iterator[Row | TextRow]]
# The other groups install large packages, so the smoke test leaves them out unless they are named.
SMOKE_GROUPS: dict[str, Measurement] = {**kernels.GROUPS, **checking.GROUPS, **modelling.GROUPS,
                                        **overheads.GROUPS}
GROUPS: dict[str, Measurement] = {**ggml.GROUPS, **libraries.GROUPS, **oclgrind.GROUPS, **SMOKE_GROUPS}
ROWS: dict[str, Measurement] = {**GROUPS, **kernels.SINGLE_KERNELS, **ggml.SINGLE_OPERATIONS}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"only these, of: {', '.join(ROWS)}")
    add("--profile", action="append", choices=TARGETS,
        help="this GPU, not mi300x (mi210 for ggml) and rx7900xtx; may be repeated")
    add("--repeat", type=positive, default=5, metavar="N",
        help="take the best of N samples (default: %(default)s)")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), metavar="N",
        help="threads of libkmd and of the baselines (default: %(default)s)")
    add("--cpu-time", action="store_true", help="compare CPU time, which a busy machine upsets less")
    add("--wrap", type=shlex.split, default=[], metavar="COMMAND",
        help="run libkmd's side under this, such as 'perf record -o perf.data'")
    add("--verbose", action="store_true", help="print each command")
    add("--smoke", action="store_true", help="check the results on small inputs, and print no times")
    options = parser.parse_args()
    for name in options.rows:
        if name not in ROWS:
            parser.error(f"no row is named '{name}'; expected one of: {', '.join(ROWS)}")
    return options


def main() -> int:
    options = parse_arguments()
    KEPT.mkdir(parents=True, exist_ok=True)
    status = 0
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(chosen_profiles=options.profile or [],
                          repetitions=1 if options.smoke else options.repeat,
                          threads=options.threads, cpu_time=options.cpu_time, small=options.smoke,
                          wrapper=options.wrap, verbose=options.verbose, scratch=Path(scratch))
        if not options.smoke:
            print(HEADER, flush=True)
        for name in options.rows or (SMOKE_GROUPS if options.smoke else GROUPS):
            try:
                for row in ROWS[name](session):
                    if not options.smoke:
                        print(row, flush=True)
                if options.smoke:
                    print(f"{name}: checked", flush=True)
            except Failure as failure:
                print(f"bench: {name} {failure}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
