"""`hccl-diag watch` on a generated job of 1,024 ranks, whose captures are written at the job's own pace."""

import json
import os
import struct
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD_DIR, TOOL, Figure, run

RANKS = 1024
STEPS = 320
STALL_SECONDS = 6
CULPRIT = 700
WARM_UP_SECONDS = 8
JOB = (f"--tensor 8 --data 16 --pipeline 8 --steps {STEPS} --hang-seconds {STALL_SECONDS + 8} "
       f"--fault stalled,rank={CULPRIT},step={STEPS - 1}").split()
# A chunk's header: its own size, those of its two sections, and the steady clock.
CHUNK_HEADER = struct.Struct("<14xHII16xQ")


def timed_chunks(directory: Path) -> list[tuple[float, str, bytes]]:
    """Every chunk with its file's name, by the seconds since the first."""
    chunks: list[tuple[float, str, bytes]] = []
    for path in directory.iterdir():
        data, offset = path.read_bytes(), 0
        while offset < len(data):
            *sizes, steady_ns = CHUNK_HEADER.unpack_from(data, offset)
            chunks.append((steady_ns / 1e9, path.name, data[offset:offset + sum(sizes)]))
            offset += sum(sizes)
    chunks.sort(key=lambda chunk: chunk[0])
    return [(seconds - chunks[0][0], name, data) for seconds, name, data in chunks]


def cpu_seconds_and_mib(pid: int) -> tuple[float, float]:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


def figures(scratch: Path) -> Iterator[Figure]:
    truth = json.loads(run([BUILD_DIR / "bin" / "generate-job", "-o", scratch / "whole", *JOB]).stdout)
    busy_seconds = truth["duration_ms"] / 1000
    chunks = timed_chunks(scratch / "whole")
    growing = scratch / "growing"
    growing.mkdir()

    command: list[str | Path] = [TOOL, "watch", growing, f"--stall={STALL_SECONDS}", "--prometheus", scratch / "prom"]
    samples = []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        try:
            started, started_ns = time.monotonic(), time.time_ns()
            for due, name, data in chunks:
                if (early := started + due - time.monotonic()) > 0:
                    time.sleep(early)
                    if WARM_UP_SECONDS <= due <= busy_seconds:
                        samples.append((time.monotonic(), *cpu_seconds_and_mib(watch.pid)))
                with (growing / name).open("ab") as segment:
                    segment.write(data)
        finally:
            watch.terminate()
        lines = [json.loads(line) for line in watch.communicate()[0].splitlines()]

    findings = [line for line in lines if line["culprits"]]
    if [[culprit["rank"] for culprit in line["culprits"]] for line in findings] != [[CULPRIT]]:
        raise RuntimeError(f"the wrong ranks were blamed: {[line['summary'] for line in lines]}")
    (first_time, first_cpu, _), (last_time, last_cpu, last_mib) = samples[0], samples[-1]
    yield Figure("the job that is followed, 1,024 ranks", truth["calls"] / RANKS / busy_seconds, "calls/s a rank")
    yield Figure("watch, CPU", 100 * (last_cpu - first_cpu) / (last_time - first_time), "% of a core", at_most=10)
    yield Figure("watch, peak memory", last_mib, "MiB")
    # Memory takes some twenty looks to level off.
    halfway_mib = samples[len(samples) // 2][2]
    yield Figure("watch, peak memory at the end over that halfway", last_mib / halfway_mib, "times", at_most=1.05)
    yield Figure("watch, from the stall time's end to naming the rank, without crash rings",
                 (findings[0]["time_ns"] - started_ns) / 1e9 - busy_seconds - STALL_SECONDS, "s", at_most=5)
