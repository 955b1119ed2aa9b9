"""Instructions per standard op: the difference between a long and a short run, so that start-up does not count."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import callgrind
from measure import BUILD_DIR, Figure

BENCH = BUILD_DIR / "bin" / "hccl-diag-bench"
# Our own code reaches the allocator and the kernel only through other functions than these.
HARMLESS = re.compile(r"hccl_diag|Hccl|XXH|^MsprofSysCycleTime|^__(str|mem|tls_get_addr)|main\b")
THREAD_PER_STAGE = {f"HCCL_DIAG_{stage}_THREADS": "1" for stage in ("COLLECTOR", "TRACKER", "REPORTER")}
# A function that runs in one stage alone, by which that stage's thread is recognised.
STAGES = {"collector": "Lane::take(", "trackers": "PositionTracker::on(", "reporter": "Reporter::on(",
          "disk thread": "CaptureWriter::write("}
MORE_OPS = 4096


def by_stage(counts: callgrind.Counts) -> Counter[str]:
    """A thread that runs several stages counts for the first of them."""
    totals = Counter({"caller": counts.instructions_by_thread[0]})
    for instructions, functions in list(zip(counts.instructions_by_thread, counts.functions_by_thread))[1:]:
        stages = (stage for stage, mark in STAGES.items() if any(mark in function for function in functions))
        totals[next(stages, "other")] += instructions
    return totals


def per_op(*options: str | int, short: int = 512, env: Mapping[str, str] | None = None) -> dict[str, float]:
    before, after = (by_stage(callgrind.count([BENCH, "op", "--ops", ops, *options], env=env))
                     for ops in (short, short + MORE_OPS))
    return {stage: (after[stage] - before[stage]) / MORE_OPS for stage in after}


def stages(title: str, env: Mapping[str, str], reporter_target: int | None = None) -> Iterator[Figure]:
    """With enough cores, the pipeline is as fast as its busiest thread. So the shares bound what threads can gain."""
    counts = per_op(env={**THREAD_PER_STAGE, **env})
    work = {stage: counts[stage] for stage in STAGES if stage in counts}
    total = sum(work.values())
    yield Figure(f"a thread per stage, {title}", total, "instructions")
    for stage, instructions in work.items():
        yield Figure(f"  {stage}, {instructions / total:.0%} of that", instructions, "instructions",
                     at_most=reporter_target if stage == "reporter" else None)
    # By default the disk has a thread of its own, and the other stages share one.
    disk = work.get("disk thread", 0)
    for trackers in (1, 4):
        busiest = max({**work, "trackers": work["trackers"] / trackers}.values())
        yield Figure(f"  bound on the speed-up, with tracker threads at work: {trackers}",
                     max(total - disk, disk) / busiest, "x")


def figures(scratch: Path) -> Iterator[Figure]:
    counts = per_op()
    plain = sum(counts.values())
    yield Figure("caller's thread, per standard op", counts["caller"], "instructions", at_most=2200)
    yield Figure("all threads, per standard op", plain, "instructions", at_most=7500)
    idle_streams = sum(per_op("--idle-streams", 1000).values())
    yield Figure("  with 1,000 idle streams, against none", idle_streams / plain, "x", at_most=1.05)
    devices = sum(per_op("--devices", 65, short=65 * 256).values())
    yield Figure("  on 65 devices, against one", devices / plain, "x", at_most=1.05)
    yield from stages("for msprof", {}, reporter_target=1200)
    yield from stages("for msprof and a capture", {"HCCL_DIAG_OUTPUT": str(scratch / "capture")})

    # The first op enters its two names into the table.
    first, all_ops = (callgrind.count([BENCH, "op", "--ops", ops], inside="*issue_timed_ops*") for ops in (1, 4096))
    others = sum(times for (caller, callee), times in (all_ops.calls - first.calls).items()
                 if HARMLESS.search(caller) and not HARMLESS.search(callee))
    yield Figure("calls that could allocate, lock or enter the kernel, in 4,096 ops", others, at_most=0)
