"""Starts real jobs for the benchmarks, on loopback only."""

import importlib
import sys
from pathlib import Path

from measure import SOURCE_DIR, TOOL

ON_LOOPBACK = SOURCE_DIR / "scripts" / "on-loopback"

sys.path.append(str(SOURCE_DIR / "tests"))
torch_jobs = importlib.import_module("torch_jobs")


def torchrun(capture: Path | None, ranks: int, *arguments: str | Path | int) -> list[str]:
    programs = torch_jobs.find_or_install_torch()
    if programs is None:
        raise RuntimeError("needs PyTorch 2.x: set HCCL_DIAG_TORCH_ENV, or install micromamba")
    record = [TOOL, "record", "-o", capture, "--"] if capture else []
    return [str(word) for word in (ON_LOOPBACK, *record, programs / "torchrun", "--master-addr", "127.0.0.1",
                                   "--nproc-per-node", ranks, *arguments)]
