"""What watching a real HCCL costs the thread that launches ops, in instructions, on the stand-in stack."""

from collections.abc import Iterator
from pathlib import Path

import callgrind
from measure import BUILD_DIR, Figure

STACK = BUILD_DIR / "tests" / "ascend_stack"
HOST = f"{BUILD_DIR}/lib/libhccl_diag.so"
BOTH = f"{BUILD_DIR}/lib/libhccl_diag_hccl.so:{HOST}"
FEWER, MORE = 200, 1200


def instructions_per_op(**variables: str) -> float:
    """The difference between two runs leaves out what happens once. A lane holds either run whole."""
    environment = {"LD_LIBRARY_PATH": str(STACK / "cann"), "STAND_IN_QUIET": "1", **variables}
    job = STACK / "ascend-job"
    runs = [callgrind.count([job, "comm:group_name_0:0:8", f"allreduce:{ops}"], "stand_in_job", environment)
            for ops in (FEWER, MORE)]
    totals = [sum(run.instructions_by_thread) for run in runs]
    return (totals[1] - totals[0]) / (MORE - FEWER)


def figures(scratch: Path) -> Iterator[Figure]:
    capture = str(scratch / "capture")
    unit = "instructions"
    alone = instructions_per_op()
    yield Figure("added to Register + AicpuKernel + ReportOp by observing",
                 instructions_per_op(LD_PRELOAD=HOST, HCCL_DIAG_OUTPUT=capture) - alone, unit, at_most=1000)
    yield Figure("  with no capture asked for", instructions_per_op(LD_PRELOAD=HOST) - alone, unit)
    yield Figure("  with the wrapper too, as `record` sets it up",
                 instructions_per_op(LD_PRELOAD=BOTH, HCCL_DIAG_OUTPUT=capture) - alone, unit)
    yield Figure("added to an AllReduce on a 910B by the wrapper",
                 instructions_per_op(LD_PRELOAD=BOTH, HCCL_DIAG_OUTPUT=capture, STAND_IN_CHIP="910B")
                 - instructions_per_op(STAND_IN_CHIP="910B"), unit)
    yield Figure("  with card times, of which a real runtime's two event records are not counted",
                 instructions_per_op(LD_PRELOAD=BOTH, HCCL_DIAG_OUTPUT=capture, STAND_IN_CHIP="910B",
                                     HCCL_DIAG_COMPLETION="1") - instructions_per_op(STAND_IN_CHIP="910B"), unit)
