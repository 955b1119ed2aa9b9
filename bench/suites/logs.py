"""`hccl-diag hang` on generated logs: how many bytes it reads for each CPU second, and in how much memory."""

import json
from collections.abc import Iterator
from pathlib import Path

from measure import TOOL, Figure, run

HEADER = "[{}] {}(4000,python3.10):2026-03-01-14:00:05.123.456 [op_base.cc:512] [4000]"
INFO = HEADER.format("INFO", "HCCL")
FAULT = HEADER.format("ERROR", "RUNTIME") + "Aicore kernel execute failed, device_id=0, fault kernel_name=Add, id=2.\n"
FIELDS = ("tag[AllReduce_group_name_0], sendBuf[0x12c0c0013000], recvBuf[0x12c0c0013000], count[1048576], "
          "dataType[float32], op[sum], localRank[0], streamId[2], comm[0xaaab12], deviceLogicId[0]")
PLOG = "run/plog/plog-4000_20260301140000000.log"
INPUTS = {
    "a plog of ordinary lines": (PLOG, f"{INFO}[IRecv]except size [712 Byte], actual size [0 Byte], ret[128207]\n"
                                 + HEADER.format("INFO", "RUNTIME") + "StreamSynchronize: stream_id=2, timeout=-1ms\n"),
    "a plog with a line for every op": (PLOG, f"{INFO}Entry-HcclAllReduceInner: {FIELDS}, capture status[0], model id"
                                        f"[0].\n{INFO}HcclAllReduceInner:success,take time: 41 us,{FIELDS}\n"),
    "console output of 8 ranks": ("train.log", "".join(
        f"\x1b[36m(Worker pid={4000 + rank}, ip=10.0.0.1)\x1b[0m [rank{rank}]: iteration 1200/50000 | consumed samples:"
        " 614400 | elapsed time per iteration (ms): 2310.4 | learning rate: 1.2E-04 | lm loss: 2.314E+00\n"
        for rank in range(8))),
}


def measure(path: Path, lines: str, megabytes: int) -> tuple[float, float]:
    """MB for each CPU second, and peak MiB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    block = lines * (1_000_000 // len(lines))
    with path.open("w") as log:
        log.writelines([block] * megabytes + [FAULT])
    usage = min((run([TOOL, "hang", "--json", path], status=1) for _ in range(3)), key=lambda one: one.cpu_seconds)
    if json.loads(usage.stdout)["culprits"][0]["pid"] != 4000:
        raise RuntimeError(f"the fault in the last line was missed: {usage.stdout}")
    size = path.stat().st_size
    path.unlink()
    return size / 1e6 / usage.cpu_seconds, usage.peak_mib


def figures(scratch: Path) -> Iterator[Figure]:
    for name, (path, lines) in INPUTS.items():
        _, small_peak = measure(scratch / path, lines, 50)
        speed, peak = measure(scratch / path, lines, 500)
        yield Figure(f"500 MB, {name}", speed, "MB per CPU s", at_least=500)
        yield Figure("  its peak memory", peak, "MiB")
        yield Figure("  that over the peak for 50 MB", peak / small_peak, "times", at_most=1.1)
