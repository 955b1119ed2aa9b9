"""What every benchmark suite shares: running a program under measurement, and stating a figure beside its target."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parent.parent
BUILD_DIR = Path(os.environ.get("HCCL_DIAG_BUILD_DIR", SOURCE_DIR / "build"))
TOOL = BUILD_DIR / "bin" / "hccl-diag"


@dataclass(frozen=True)
class Figure:
    """One measured value. Without a bound it is there for comparison only."""

    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    def misses_target(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)


@dataclass(frozen=True)
class Usage:
    """What a finished program cost, with the children it waited for."""

    wall_seconds: float
    cpu_seconds: float
    peak_mib: float
    stdout: str


def run(command: Sequence[str | Path | int], env: Mapping[str, str] | None = None, status: int | None = 0) -> Usage:
    """Runs `command` with `env` added to the environment. Any exit status but a given `status` is an error."""
    arguments = [str(part) for part in command]
    with tempfile.TemporaryFile("w+") as stdout:
        started = time.monotonic()
        process = subprocess.Popen(arguments, stdout=stdout, env={**os.environ, **(env or {})})
        _, wait_status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if status not in (None, process.returncode):
            raise subprocess.CalledProcessError(process.returncode, arguments)
        stdout.seek(0)
        return Usage(wall_seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, stdout.read())


def best_of(runs: int, command: Sequence[str | Path | int]) -> Usage:
    """The run with the least CPU time, since a shared host only ever adds to it."""
    return min((run(command) for _ in range(runs)), key=lambda usage: usage.cpu_seconds)
