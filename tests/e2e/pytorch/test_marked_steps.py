"""`hccl_diag.step()` under the PyTorch adapter, whose optimisers mark steps too."""

import csv

import pytest
from torch_jobs import JOBS, ONE_RANK


@pytest.mark.parametrize("loop", ["no-optimizer", "optimizer", "optimizer-alone-at-first"])
def test_each_iteration_is_one_step(torchrun, hccl_diag, build_dir, tmp_path, loop):
    environment = {**ONE_RANK, "PYTHONPATH": str(build_dir / "lib" / "hccl-diag" / "python")}
    job = torchrun.launch(tmp_path / "job", torchrun.python, JOBS / "marked_steps.py", loop, env=environment).wait()
    assert "hccl-diag:" not in job.output()
    hccl_diag("export", tmp_path / "job", "--format", "csv", "-o", tmp_path)
    with open(tmp_path / "ops.csv") as ops, open(tmp_path / "breakdown.csv") as breakdown:
        assert [op["step"] for op in csv.DictReader(ops) if op["kind"] == "AllReduce"] == list("01234")
        assert [row["step"] for row in csv.DictReader(breakdown) if row["step"]] == list("01234")
