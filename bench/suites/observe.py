"""What watching a real HCCL costs the thread that launches ops, in instructions, on the stand-in stack."""

import re
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD_DIR, Figure, run

STACK = BUILD_DIR / "tests" / "ascend_stack"
HOST = f"{BUILD_DIR}/lib/libhccl_diag.so"
BOTH = f"{BUILD_DIR}/lib/libhccl_diag_hccl.so:{HOST}"
FEWER, MORE = 200, 1200


def instructions_per_op(scratch: Path, **variables: str) -> float:
    """The difference between two runs leaves out what happens once. A lane holds either run whole."""
    environment = {"LD_LIBRARY_PATH": str(STACK / "cann"), "STAND_IN_QUIET": "1", **variables}
    totals = []
    for ops in (FEWER, MORE):
        counts = scratch / "callgrind.out"
        run(["valgrind", "-q", "--tool=callgrind", "--toggle-collect=stand_in_job", f"--callgrind-out-file={counts}",
             STACK / "ascend-job", "comm:group_name_0:0:8", f"allreduce:{ops}"], environment)
        totals.append(int(re.findall(r"^totals: (\d+)", counts.read_text(), re.MULTILINE)[0]))
    return (totals[1] - totals[0]) / (MORE - FEWER)


def figures(scratch: Path) -> Iterator[Figure]:
    capture = str(scratch / "capture")
    unit = "instructions"
    alone = instructions_per_op(scratch)
    yield Figure("added to Register + AicpuKernel + ReportOp by observing",
                 instructions_per_op(scratch, LD_PRELOAD=HOST, HCCL_DIAG_OUTPUT=capture) - alone, unit, at_most=1000)
    yield Figure("  with no capture asked for", instructions_per_op(scratch, LD_PRELOAD=HOST) - alone, unit)
    yield Figure("  with the wrapper too, as `record` sets it up",
                 instructions_per_op(scratch, LD_PRELOAD=BOTH, HCCL_DIAG_OUTPUT=capture) - alone, unit)
    yield Figure("added to an AllReduce on a 910B by the wrapper",
                 instructions_per_op(scratch, LD_PRELOAD=BOTH, HCCL_DIAG_OUTPUT=capture, STAND_IN_CHIP="910B")
                 - instructions_per_op(scratch, STAND_IN_CHIP="910B"), unit)
