"""Runs hccl-diag-replay."""

import json
import os
import subprocess

import pytest
from scenarios import Output

THREADS = {
    "one thread": {},
    "a pool": {"HCCL_DIAG_THREADS": "4"},
    "threads per stage": {"HCCL_DIAG_COLLECTOR_THREADS": "2", "HCCL_DIAG_TRACKER_THREADS": "3",
                          "HCCL_DIAG_REPORTER_THREADS": "1"},
}


@pytest.fixture(params=THREADS)
def threads(request):
    """The settings for each way of giving threads to the actors."""
    return THREADS[request.param]


@pytest.fixture(scope="session")
def run_replay(target_dir, emulator):
    def run(*args, status=0, settings=None):
        command = [*emulator, target_dir / "bin/hccl-diag-replay", *args]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HCCL_DIAG_")}
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=inherited | (settings or {}))
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def replay(run_replay, tmp_path):
    """Replays the steps under a header with the keywords given, and checks that every record is well formed."""

    def run(*steps, settle=True, settings=None, **header):
        path = tmp_path / "own.scenario.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in [{"side": "host", **header}, *steps]))
        output = Output(run_replay(*([] if settle else ["--no-settle"]), path, settings=settings).stdout)
        assert [line for line in output.lines if "bad_bytes" in line or "bad_length" in line] == []
        return output

    return run


@pytest.fixture
def golden(run_replay, data_dir):
    """Replays one of the scenarios that were run through HCCL itself."""
    return lambda name: Output(run_replay(data_dir / "hccl" / f"{name}.scenario.jsonl").stdout)
