"""rocSPARSE: a sample of each function, in each of its types and algorithms."""

import math
from typing import NamedTuple

from argument_table import Layout, Table
from job import Job
from outcome import Outcomes

LAYOUT = Layout("usr/share/librocsparse*-tests/data/rocsparse_test.data", b"ROCsparse\0", 800, {
    "m": (0, "i"), "n": (4, "i"), "k": (8, "i"), "nonzeros": (12, "i"), "block_size": (16, "i"),
    "row_block_size": (20, "i"), "column_block_size": (24, "i"), "compute_type": (92, "i"),
    "algorithms": (264, "56s"), "batch_count": (360, "i"), "output_batch_count": (372, "i"),
    "function": (565, "64s"), "category": (693, "32s"),
})
CHEAP = 4000


class Arguments(NamedTuple):
    position: int
    m: int  # This and the other sizes are -1 where a function does not have them.
    n: int
    k: int
    nonzeros: int
    block_size: int
    row_block_size: int
    column_block_size: int
    compute_type: int
    algorithms: bytes
    batch_count: int
    output_batch_count: int
    function: bytes
    category: bytes


def cost(case: Arguments) -> float:
    """About the rows of its matrices."""
    if 0 in (case.m, case.n, case.k, case.nonzeros):  # It returns at once.
        return math.inf
    block = max(case.block_size, case.row_block_size, case.column_block_size)
    return max(case.m, case.n, case.k) * block * max(case.batch_count, case.output_batch_count, 1)


def run(job: Job) -> Outcomes:
    table = Table(LAYOUT)
    job.available = len(table)
    cases = (case for case in map(Arguments._make, table.records())
             if not case.category.startswith(b"stress"))
    drawn = job.sample.draw(cases, lambda case: (case.function, case.compute_type, case.algorithms),
                            cost, CHEAP)
    table.write([case.position for case in drawn], job.directory / "rocsparse_test.data")
    # Its --data takes any file for YAML.
    return job.gtest("*", "ROCSPARSE_CLIENTS_TEST_DATA_DIR=./", "rocsparse-test")
