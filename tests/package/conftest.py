"""Fixtures for the tests of what pip installs. The commands of ./run that run them build what they need first."""

import os
import platform
import subprocess

import pytest
from conda_environments import CACHE, find_or_install
from environments import Environment
from mpi_jobs import ON_LOOPBACK
from needs import lacks
from torch_jobs import find_or_install_torch


@pytest.fixture(scope="session")
def arch():
    """The architecture of the wheel under test."""
    return os.environ.get("HCCL_DIAG_WHEEL_ARCH", platform.machine())


@pytest.fixture(scope="session")
def toolchain(arch):
    """The conda environment that the wheel was built with."""
    return CACHE / "wheel" / arch / "tools"


@pytest.fixture(scope="session")
def wheel(build_dir, arch):
    (path,) = (build_dir / "packages").glob(f"*_{arch}.whl")
    return path


@pytest.fixture(scope="session")
def loopback():
    if subprocess.run([ON_LOOPBACK, "true"], capture_output=True).returncode != 0:
        lacks("a network namespace, to keep jobs off the network")


@pytest.fixture(scope="session", params=["oldest", "recent"])
def environment(request, wheel, tmp_path_factory):
    """A fresh virtual environment with the wheel. It sees the PyTorch of the Python that it is made from."""
    if request.param == "oldest":
        root = find_or_install("torch-env-3.9", "python=3.9", "pip", "pytorch-cpu>=2.6,<3", "importlib-metadata")
        programs = root and root / "bin"
    else:
        programs = find_or_install_torch()
    made = Environment((programs or lacks("micromamba, to install PyTorch")) / "python3",
                       tmp_path_factory.mktemp("environments") / f"{request.param} python")
    made.install("--no-deps", wheel)
    return made
