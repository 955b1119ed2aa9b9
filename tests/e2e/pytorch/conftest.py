import json
import subprocess

import pytest
from mpi_jobs import ON_LOOPBACK
from needs import lacks
from torch_jobs import TorchRun, find_or_install_torch


@pytest.fixture(scope="session")
def torch_programs():
    if subprocess.run([ON_LOOPBACK, "true"], capture_output=True).returncode != 0:
        lacks("a network namespace, to keep torchrun off the network")
    return find_or_install_torch() or lacks("PyTorch 2.x: set HCCL_DIAG_TORCH_ENV, or install micromamba")


@pytest.fixture(scope="module")
def py_spy(torch_programs):
    return torch_programs / "py-spy" if (torch_programs / "py-spy").exists() else lacks("py-spy beside torchrun")


@pytest.fixture(scope="module")
def torchrun(build_dir, torch_programs):
    """Records PyTorch jobs: `torchrun.record(directory, "--model=fsdp")`. Stops any that are left."""
    runner = TorchRun(build_dir, torch_programs)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def answer(hccl_diag):
    """What a command prints with --json."""
    return lambda *arguments: json.loads(hccl_diag(*arguments, "--json", status=None).stdout)
