"""Writes generated traces in the forms that PyTorch's profiler has had.

In each step, every rank launches its work at once and runs it later: a copy of 100 us, `forward` for 1,000 us, and
`backward` for 2,000 us. An AllReduce begins with `backward` on another stream, and ends 2,500 us after the last rank's
beginning. A step takes 10 ms, and the host spends the first 1,000 us of it in `load_batch`.
"""

import gzip
import json
from dataclasses import dataclass, field

BASE_NS = 1_750_000_000_000_000_000
STEP_US = 10_000


@dataclass
class Job:
    ranks: int = 4
    steps: int = 12
    form: str = "named"  # Or "numbered", with `Seq`; or "2023", with no arguments on the kernels.
    marks: bool = True
    slow_forward: dict = field(default_factory=dict)  # Rank: the microseconds by which its `forward` takes longer.
    first_step: dict = field(default_factory=dict)  # Rank: the step at which its trace begins.
    clock_us: dict = field(default_factory=dict)  # Rank: how far its clock is ahead.


def event(category, name, thread, start, duration, **args):
    return {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": thread, "ts": start, "dur": duration,
            "args": args}


def collective(name, group, members, elements=1000, **more):
    return {"Collective name": name, "dtype": "Float", "In msg nelems": elements, "Out msg nelems": elements,
            "Process Group Name": group, "Group size": len(members), "Process Group Ranks": str(list(members)), **more}


def events_of(job, rank):
    for step in range(job.first_step.get(rank, 0), job.steps):
        begin = 1_000_000 + step * STEP_US + job.clock_us.get(rank, 0)
        forward = 1000 + job.slow_forward.get(rank, 0)
        last_arrival = begin + 3100 + max(job.slow_forward.values(), default=0)
        if job.marks:
            yield event("user_annotation", f"ProfilerStep#{step}", 1, begin, STEP_US)
        yield event("user_annotation", "load_batch", 1, begin, 1000)
        elements = 1000 + step % 5
        arguments = {} if job.form == "2023" else collective("allreduce", "0", range(job.ranks), elements)
        if job.form == "numbered":
            arguments["Seq"] = 100 + step
        yield event("user_annotation", "nccl:all_reduce", 1, begin + 1028, 8,
                    **{"Input Dims": [[elements]], "Input type": ["float"]})
        arrival = begin + 2100 + forward
        work = [("gpu_memcpy", "Memcpy HtoD", 7, begin + 2000, 100, {}),
                ("kernel", "forward", 7, begin + 2100, forward, {}),
                ("kernel", "backward", 7, arrival, 2000, {}),
                ("kernel", "ncclDevKernel_Generic(void*)", 20, arrival, last_arrival + 2500 - arrival, arguments)]
        for index, (category, name, stream, start, duration, args) in enumerate(work):
            yield event(category, name, stream, start, duration, correlation=4 * step + index, **args)
            yield event("cuda_runtime", "cudaLaunchKernel", 1, begin + 1000 + 10 * index, 5,
                        correlation=4 * step + index)
        yield event("gpu_user_annotation", "nccl:all_reduce", 20, arrival, 2500)


def write_trace(path, rank, world_size, events, **members):
    """The keys that matter follow the events, as some do in real files."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"schemaVersion": 1, "traceEvents": list(events), "baseTimeNanoseconds": BASE_NS,
                       "distributedInfo": {"backend": "nccl", "rank": rank, "world_size": world_size}, **members})
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())
    return path


def write_job(root, suffix=".pt.trace.json", **settings):
    job = Job(**settings)
    for rank in range(job.ranks):
        write_trace(root / f"worker{rank}{suffix}", rank, job.ranks, events_of(job, rank))
    return root


def write_pipeline(root, stages=3, steps=4):
    """Two pipelines, on the even and the odd ranks. A stage receives, computes for 1,000 us, and sends for 10 us."""
    for rank in range(2 * stages):
        stage, members, events = rank // 2, range(rank % 2, 2 * stages, 2), []
        for step in range(steps):
            begin = 1_000_000 + step * STEP_US
            ready = begin + stage * 1010
            events += [event("user_annotation", f"ProfilerStep#{step}", 1, begin, STEP_US),
                       event("kernel", "forward", 7, ready, 1000)]
            if stage > 0:
                events.append(event("kernel", "ncclDevKernel_SendRecv", 20, begin, ready - begin,
                                    **collective("recv", f"pp{rank % 2}", members, **{"Src Rank": rank - 2})))
            if stage < stages - 1:
                events.append(event("kernel", "ncclDevKernel_SendRecv", 20, ready + 1000, 10,
                                    **collective("send", f"pp{rank % 2}", members, **{"Dst Rank": rank + 2})))
        write_trace(root / f"worker{rank}.pt.trace.json", rank, 2 * stages, events)
    return root
