"""Finds a PyTorch 2.x, and runs its jobs for tests and benchmarks, each in a network namespace of its own."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from conda_environments import find_or_install
from mpi_jobs import Job

JOBS = Path(__file__).resolve().parent / "e2e" / "pytorch" / "jobs"
SETTINGS = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "TORCH_CPP_LOG_LEVEL": "ERROR"}
ONE_RANK = {"RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500"}


def _has_torch_2(folder):
    question = "import importlib.metadata as m; print(m.version('torch'))"
    if not (folder / "torchrun").exists() or not (folder / "python3").exists():
        return False
    return subprocess.run([folder / "python3", "-c", question], capture_output=True, text=True).stdout.startswith("2.")


def find_or_install_torch():
    """The folder of torchrun and its Python: in HCCL_DIAG_TORCH_ENV, on PATH, or in the user's cache. Else None."""
    named, on_path = os.environ.get("HCCL_DIAG_TORCH_ENV"), shutil.which("torchrun")
    if named:
        assert _has_torch_2(Path(named) / "bin"), f"HCCL_DIAG_TORCH_ENV: {named}/bin has no PyTorch 2.x"
        return Path(named) / "bin"
    if on_path and _has_torch_2(Path(on_path).parent):
        return Path(on_path).parent
    cached = find_or_install("torch-env", "pytorch-cpu>=2.6,<3", "py-spy")
    return cached and cached / "bin"


def printed_number(job, name):
    """The number that the job printed after `name`."""
    return float(re.search(rf"^{name} (\S+)$", job.output(), re.MULTILINE)[1])


class TorchRun:
    def __init__(self, build_dir, programs):
        self.tool = build_dir / "bin" / "hccl-diag"
        self.programs = programs
        self.python = programs / "python3"
        self.jobs = []

    def launch(self, capture, *command, env=None):
        """Starts any command, under `hccl-diag record -o CAPTURE` unless that is None."""
        record = [] if capture is None else [self.tool, "record", "-o", capture, "--"]
        self.jobs.append(Job([*record, *command], env={**SETTINGS, **(env or {})}))
        return self.jobs[-1]

    def start(self, capture, *arguments, script="train.py", ranks=4, env=None):
        return self.launch(capture, self.programs / "torchrun", "--master-addr", "127.0.0.1", "--nproc-per-node", ranks,
                           JOBS / script, *arguments, env=env)

    def record(self, capture, *arguments, **options):
        """The same, to its end. The adapter must have had nothing to warn of."""
        job = self.start(capture, *arguments, **options).wait()
        assert "hccl-diag:" not in job.output(), job.output()
        return job

    def close(self):
        for job in self.jobs:
            job.close()
