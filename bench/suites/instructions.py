"""Instructions per standard op: the difference between a long and a short run, so that start-up does not count."""

import re
from collections.abc import Iterator
from pathlib import Path

import callgrind
from measure import BUILD_DIR, Figure

BENCH = BUILD_DIR / "bin" / "hccl-diag-bench"
# Our own code reaches the allocator and the kernel only through other functions than these.
HARMLESS = re.compile(r"hccl_diag|Hccl|XXH|^MsprofSysCycleTime|^__(str|mem|tls_get_addr)|main\b")


def per_op(*options: str | int, short: int = 512, more: int = 4096) -> list[float]:
    runs = [callgrind.count([BENCH, "op", "--ops", ops, *options]) for ops in (short, short + more)]
    return [(after - before) / more for before, after in zip(*(run.instructions_by_thread for run in runs))]


def figures(scratch: Path) -> Iterator[Figure]:
    plain = per_op()
    yield Figure("caller's thread, per standard op", plain[0], "instructions", at_most=2900)
    yield Figure("all threads, per standard op", sum(plain), "instructions", at_most=12000)
    idle_streams = sum(per_op("--idle-streams", 1000))
    yield Figure("  with 1,000 idle streams, against none", idle_streams / sum(plain), "x", at_most=1.05)
    devices = sum(per_op("--devices", 65, short=65 * 256))
    yield Figure("  on 65 devices, against one", devices / sum(plain), "x", at_most=1.05)

    # The first op enters its two names into the table.
    first, all_ops = (callgrind.count([BENCH, "op", "--ops", ops], inside="*issue_timed_ops*") for ops in (1, 4096))
    others = sum(times for (caller, callee), times in (all_ops.calls - first.calls).items()
                 if HARMLESS.search(caller) and not HARMLESS.search(callee))
    yield Figure("calls that could allocate, lock or enter the kernel, in 4,096 ops", others, at_most=0)
