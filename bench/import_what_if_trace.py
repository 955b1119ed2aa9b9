"""Converts a trace of ByteDance's StragglerAnalysis, saved as CSV, into PyTorch profiler traces: one for each worker.

Usage: import_what_if_trace.py TRACE.csv[.gz] DIR

A worker is a pair of pipeline stage and data-parallel rank. Workers are numbered stage by stage, so worker 0 is the
job's rank 0. The recorded steps are samples that each start at 0, and are laid end to end.
"""

import csv
import gzip
import json
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The traces hold no dates and no sizes. Any will do, since an analysis compares only like with like.
BASE_TIME_NS = 1_700_000_000 * 10**9
ELEMENTS = 1024

# For each type of message: its name in a profiler trace, and how many stages on its peer is.
MESSAGES = {"forward-send": ("send", 1), "forward-recv": ("recv", -1),
            "backward-send": ("send", -1), "backward-recv": ("recv", 1)}
# For each type of collective: its name in a profiler trace, and its group.
COLLECTIVES = {
    "params-all-gather": ("_allgather_base", "data"),
    "grads-reduce-scatter": ("_reduce_scatter_base", "data"),
    "separate-grads-all-reduce": ("allreduce", "data"),
    "embedding-grads-all-reduce": ("allreduce", "embedding"),
    "optimizer-clip-main-grad": ("allreduce", "world"),
    "layernorm-grads-all-reduce": ("barrier", "self"),
}
# The other ranks of this op were not recorded, and some workers wait before it with no op recorded. Both become one
# barrier that has no other member in the data, which is how a trace shows a wait for something unseen.
UNRECORDED_COLLECTIVE = "layernorm-grads-all-reduce"


@dataclass
class Op:
    kind: str
    begin: float  # In microseconds, as is `end`.
    end: float


@dataclass(frozen=True)
class Layout:
    stages: int
    replicas: int

    def rank(self, stage: int, replica: int) -> int:
        return stage * self.replicas + replica

    def group(self, role: str, stage: int, replica: int) -> tuple[str, list[int]]:
        """The name and the members of one of a worker's groups."""
        if role == "world":
            return role, list(range(self.stages * self.replicas))
        if role == "self":
            return f"self{self.rank(stage, replica)}", [self.rank(stage, replica)]
        if role == "data":
            return f"data{stage}", [self.rank(stage, other) for other in range(self.replicas)]
        stages = range(self.stages) if role == "pipeline" else sorted({0, self.stages - 1})
        return f"{role}{replica}", [self.rank(other, replica) for other in stages]


Steps = dict[int, list[Op]]


def read_workers(path: Path) -> dict[tuple[int, int], Steps]:
    """By stage and data-parallel rank."""
    workers: dict[tuple[int, int], Steps] = defaultdict(lambda: defaultdict(list))
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        rows = csv.DictReader(file)
        try:
            for row in rows:
                begin = float(row["start_ts"]) * 1e6
                op = Op(row["optype"], begin, begin + max(0.0, float(row["duration"])) * 1e6)
                workers[int(row["stage"]), int(row["dp_rank"])][int(row["step"])].append(op)
        except KeyError as column:
            raise ValueError(f"has no column {column}") from None
        except (TypeError, ValueError):
            raise ValueError(f"line {rows.line_num} lacks a number") from None
    if not workers:
        raise ValueError("has no ops")
    return workers


def in_sequence(ops: list[Op]) -> list[Op]:
    """Sorts a step's ops. Rounding lets one begin just before its predecessor ends, which is undone. The ops of a batch
    keep their common times."""
    result: list[Op] = []
    for index, op in enumerate(ops := sorted(ops, key=lambda op: (op.begin, op.end))):
        if index > 0 and op.kind in MESSAGES and (op.begin, op.end) == (ops[index - 1].begin, ops[index - 1].end):
            result.append(Op(op.kind, result[-1].begin, result[-1].end))
        else:
            begin = max(op.begin, result[-1].end if result else 0)
            result.append(Op(op.kind, begin, max(begin, op.end)))
    return result


def call_arguments(op: Op, layout: Layout, stage: int, replica: int) -> dict[str, Any]:
    if op.kind in MESSAGES:
        name, distance = MESSAGES[op.kind]
        role = "pipeline"
        arguments = {"Dst Rank" if name == "send" else "Src Rank": layout.rank(stage + distance, replica)}
    else:
        (name, role), arguments = COLLECTIVES[op.kind], {}
    group, members = layout.group(role, stage, replica)
    return arguments | {"Collective name": name, "dtype": "Float", "In msg nelems": ELEMENTS,
                        "Out msg nelems": ELEMENTS, "Process Group Name": group, "Group size": len(members)}


def events_of(steps: Steps, starts: dict[int, float], layout: Layout, stage: int, replica: int) -> list[dict[str, Any]]:
    events: list[dict[str, Any]] = []

    def add(category: str, name: str, begin: float, end: float, **arguments: Any) -> None:
        events.append({"ph": "X", "cat": category, "name": name, "pid": 0, "tid": 1, "ts": round(begin, 3),
                       "dur": round(round(end, 3) - round(begin, 3), 3), "args": {"stream": 1, **arguments}})

    for step, ops in sorted(steps.items()):
        start = starts[step]
        ops = in_sequence(ops)
        add("user_annotation", f"ProfilerStep#{step}", start, start + ops[-1].end)
        for index, op in enumerate(ops):
            if op.kind in MESSAGES or op.kind in COLLECTIVES:
                begin = ops[index - 1].end if op.kind == UNRECORDED_COLLECTIVE and index > 0 else op.begin
                add("kernel", "ncclKernel", start + begin, start + op.end, **call_arguments(op, layout, stage, replica))
            elif op.end > op.begin:
                add("kernel", op.kind, start + op.begin, start + op.end)
    return events


def convert(trace: Path, directory: Path) -> None:
    workers = read_workers(trace)
    layout = Layout(1 + max(stage for stage, _ in workers), 1 + max(replica for _, replica in workers))
    starts, time = {}, 0.0
    for step in sorted({step for steps in workers.values() for step in steps}):
        starts[step] = time
        time += max(op.end for steps in workers.values() for op in steps.get(step, []))

    directory.mkdir(parents=True, exist_ok=True)
    for (stage, replica), steps in workers.items():
        groups = dict(layout.group(role, stage, replica) for role in ("world", "data", "pipeline", "embedding", "self"))
        rank = layout.rank(stage, replica)
        content = {"baseTimeNanoseconds": BASE_TIME_NS,
                   "distributedInfo": {"backend": "nccl", "rank": rank, "world_size": layout.stages * layout.replicas,
                                       "pg_config": [{"pg_name": name, "pg_size": len(ranks), "ranks": ranks}
                                                     for name, ranks in groups.items() if rank in ranks]},
                   "traceEvents": events_of(steps, starts, layout, stage, replica)}
        (directory / f"rank{rank}.pt.trace.json").write_text(json.dumps(content))


def main() -> int:
    if len(sys.argv) != 3:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except (OSError, EOFError, ValueError) as error:
        print(f"{sys.argv[1]}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
