"""`record` with real MPI jobs."""

import json
from pathlib import Path

import pytest


def rings_in_shared_memory(capture):
    stems = {path.name.split(".")[0] for path in capture.iterdir()}
    return [stem for stem in stems if Path(f"/dev/shm/hccl-diag-{stem}.ring").exists()]


def test_each_rank_may_run_its_own_record(mpirun, hccl_diag, tmp_path):
    job = mpirun.launch("mpirun", "-np", 3, mpirun.tool, "record", "-o", "job", "--", mpirun.faulty_job, "--steps=5",
                        cwd=tmp_path).wait()
    ranks = json.loads(hccl_diag("summary", tmp_path / "job", "--json").stdout)["ranks"]
    assert [rank["ops"]["AllReduce"] for rank in ranks] == [5, 5, 5]
    assert job.output() == ""


def test_a_clean_job_leaves_no_ring(mpirun, read_capture, tmp_path):
    mpirun.record(tmp_path, 2, mpirun.faulty_job, "--steps=5")
    assert len({process["recording"] for process in read_capture(tmp_path)} - {""}) == 1
    assert rings_in_shared_memory(tmp_path) == [] and list(tmp_path.glob("*.ring")) == []


@pytest.mark.parametrize("fault", ["die", "freeze"])
def test_the_rings_of_killed_ranks_move_into_the_capture(mpirun, tmp_path, fault):
    job = mpirun.start(tmp_path, 2, mpirun.faulty_job, f"--fault={fault}").wait_for("fault:")
    job = job.wait(status=137) if fault == "die" else job.stop()
    assert len(list(tmp_path.glob("rank1-*.ring"))) == 1
    assert rings_in_shared_memory(tmp_path) == []
