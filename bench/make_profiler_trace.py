"""Writes a generated trace of PyTorch's profiler for one rank of two: make_profiler_trace.py FILE MEGABYTES.

Its layout is Kineto's: all operators first, and then each kernel with its launch. There is only one operator for each
kernel, where real traces have about five, so it holds more kernels than a real trace of its size. A kernel runs for 6
of every 10 us, and every 50th is joined by an AllReduce of 200 us on another stream.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

KERNELS_PER_STEP = 9900
KERNELS_PER_CALL = 50
KERNEL_US = 6
# One step is written once, with this in the place of its number, which also leads its times and ids.
STEP = "@"
HEAD = """{
  "schemaVersion": 1,
  "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 2},
  "traceEvents": ["""
TAIL = """
  {"name": "Record Window End", "ph": "i", "s": "g", "pid": "", "tid": "", "ts": 0}
  ],
  "baseTimeNanoseconds": 1711964646000000000
}"""
COLLECTIVE = """"Collective name": "allreduce", "In msg nelems": 2049000, "Out msg nelems": 2049000, "Group size": 2,
      "dtype": "Float", "Process Group Name": "0", "Process Group Ranks": "[0, 1]", """


def event(category: str, name: str, thread: int, time: int, duration: int, args: str) -> str:
    return f"""
  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": 0, "tid": {thread},
    "ts": 44586{STEP}{time:05}.135, "dur": {duration}.000,
    "args": {{
      {args}
    }}
  }},"""


def launched_kernel(name: str, stream: int, time: int, duration: int, number: int, args: str = "") -> Iterator[str]:
    yield event("kernel", name, stream, time + 100, duration, f"""{args}"External id": {number}, "queued": 0,
      "device": 0, "context": 1, "stream": {stream}, "correlation": {STEP}{number:05}, "registers per thread": 96,
      "shared memory": 87568, "blocks per SM": 0.074074, "grid": [8, 1, 1], "block": [544, 1, 1]""")
    yield event("cuda_runtime", "cudaLaunchKernel", 1, time + 1, 1, f'"cbid": 211, "correlation": {STEP}{number:05}')
    for phase, thread in ("s", 1), ("f", stream):
        yield f"""
  {{
    "ph": "{phase}", "id": {number}, "pid": 0, "tid": {thread}, "ts": 44586{STEP}{time:05}.135,
    "cat": "ac2g", "name": "ac2g"
  }},"""


def host_events() -> Iterator[str]:
    yield event("user_annotation", f"ProfilerStep#{STEP}", 1, 0, 100_000, "")
    for index in range(KERNELS_PER_STEP):
        ids = f'"External id": {index}, "Record function id": {index}, "Ev Idx": {index}'
        yield event("cpu_op", f"aten::operator_{index % 40}", 1, 10 * index, 1 + index % 4, ids)
        if index % KERNELS_PER_CALL == 0:
            yield event("cpu_op", "record_param_comms", 1, 10 * index + 5, 4, COLLECTIVE + ids)
            yield event("user_annotation", "nccl:all_reduce", 1, 10 * index + 5, 3, ids)


def card_events() -> Iterator[str]:
    for index in range(KERNELS_PER_STEP):
        name = f"void at::native::vectorized_elementwise_kernel<4, Functor{index % 200}<float>, Array<char*, 3> >(int)"
        yield from launched_kernel(name, 7, 10 * index, KERNEL_US, 2 * index)
        if index % KERNELS_PER_CALL == 0:
            yield from launched_kernel("ncclDevKernel_AllReduce", 20, 10 * index + 5, 200, 2 * index + 1, COLLECTIVE)


def write_trace(path: Path, megabytes: int) -> int:
    """Writes up to 10 GB, and returns the number of compute kernels."""
    parts = "".join(host_events()), "".join(card_events())
    steps = min(megabytes * 1_000_000 // sum(map(len, parts)), 900)
    with path.open("w") as file:
        file.write(HEAD)
        file.writelines(part.replace(STEP, str(100 + step)) for part in parts for step in range(steps))
        file.write(TAIL)
    return steps * KERNELS_PER_STEP


if __name__ == "__main__":
    write_trace(Path(sys.argv[1]), int(sys.argv[2]))
