import json
import os
import subprocess
import sys

import pytest
import scripted_capture


@pytest.fixture
def record_rank(build_dir, tmp_path):
    """Adds one process to a capture, and returns the capture. A communicator is (name, rank, members, device)."""

    def record(*ops, comms=(("world", 0, [0, 1, 2, 3], 0),)):
        settings = {"HCCL_DIAG_OUTPUT": str(tmp_path / "job"), "HCCL_DIAG_ON_FULL": "block", "HCCL_DIAG_RUN": "one"}
        subprocess.run([sys.executable, "-B", scripted_capture.__file__, build_dir / "lib/libhccl_diag.so"], check=True,
                       input=json.dumps({"comms": comms, "ops": ops}), text=True, env=os.environ | settings)
        return tmp_path / "job"

    return record
