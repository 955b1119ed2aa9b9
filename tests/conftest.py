"""Fixtures for every Python test. CTest sets HCCL_DIAG_BUILD_DIR; without it, build/ is used."""

import os
import subprocess
from pathlib import Path

import pytest

SOURCE_DIR = Path(__file__).resolve().parent.parent
CTEST_SKIPPED = 77


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("HCCL_DIAG_BUILD_DIR", SOURCE_DIR / "build"))


@pytest.fixture(scope="session")
def data_dir():
    return SOURCE_DIR / "tests" / "data"


@pytest.fixture(scope="session")
def shared_dir():
    """Third-party files that may not be redistributed. Tests that need them are skipped without."""
    path = SOURCE_DIR.parent / "shared"
    if not path.is_dir():
        pytest.skip(f"needs {path}")
    return path


@pytest.fixture(scope="session")
def hccl_diag(build_dir):
    """Runs the tool, checks its exit status (unless `status` is None) and returns the finished process."""

    def run(*args, status=0, timeout=300, **options):
        command = [build_dir / "bin" / "hccl-diag", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, **options)
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest when a whole file was skipped."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "passed" not in outcomes:
        session.exitstatus = CTEST_SKIPPED
