"""The replay on published recordings, and on captures that take several windows."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

IMPORTER = Path(__file__).resolve().parents[2] / "bench" / "import_what_if_trace.py"


@pytest.fixture
def published(hccl_diag, shared_dir, tmp_path):
    def analyse(name):
        trace = shared_dir / "samples" / "what-if" / f"trace-{name}.csv.gz"
        subprocess.run([sys.executable, IMPORTER, trace, tmp_path / name], check=True)
        return json.loads(hccl_diag("slow", tmp_path / name, "--json").stdout)

    return analyse


def test_a_card_with_a_background_load_is_the_only_culprit(published):
    result = published("AR")
    assert [culprit["rank"] for culprit in result["culprits"]] == [0]
    assert result["balanced_speedup"] == pytest.approx(1.973, rel=0.02)
    assert result["replay_error"] < 0.02


def test_a_last_stage_that_computes_the_loss_has_no_culprit(published):
    result = published("ST")
    assert (result["verdict"], result["culprits"], result["suspects"]) == ("imbalance", [], [])
    assert (result["findings"][0]["kind"], result["findings"][0]["ranks"]) == ("stage", [6, 7])
    assert result["balanced_speedup"] == pytest.approx(1.179, rel=0.02)


@pytest.mark.parametrize("content, complaint", [
    ("dp_rank,stage,step,optype\n0,0,1,gc\n", "has no column 'start_ts'"),
    ("dp_rank,stage,step,optype,start_ts,duration\n0,0,1,gc,soon,1\n", "line 2 lacks a number"),
    ("", "has no ops")])
def test_the_importer_names_what_is_wrong_and_writes_nothing(tmp_path, content, complaint):
    (tmp_path / "trace.csv").write_text(content)
    done = subprocess.run([sys.executable, IMPORTER, tmp_path / "trace.csv", tmp_path / "out"], capture_output=True,
                          text=True)
    assert done.returncode == 2 and f"trace.csv: {complaint}" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def long_job(generate_job, tmp_path_factory):
    """Three million calls, on hosts whose clocks are further apart than a window is long."""
    job = tmp_path_factory.mktemp("long")
    truth = generate_job(job, "--tensor", 4, "--data", 8, "--pipeline", 4, "--steps", 780, "--clock-offset", 100,
                         "--fault", "straggler,rank=41,step=300,factor=1.6")
    return job, truth


def test_the_windows_of_a_long_job_add_up_to_its_calls_and_its_cost(hccl_diag, long_job):
    job, truth = long_job
    result = json.loads(hccl_diag("slow", job, "--json").stdout)
    assert [culprit["rank"] for culprit in result["culprits"]] == [41]
    assert result["culprits"][0]["cost_ms"] == pytest.approx(truth["cost_ms"], rel=0.05)
    assert result["duration_ms"] == pytest.approx(truth["duration_ms"], rel=0.02)
    assert result["slowdown"]["first_step"] == 300
    assert sum(op["calls"] for op in result["ops"]) == truth["calls"]
    summary = json.loads(hccl_diag("summary", job, "--json").stdout)
    assert sum(sum(rank["ops"].values()) for rank in summary["ranks"]) == truth["calls"]
    assert all(rank["complete"] for rank in summary["ranks"])


def test_processes_that_share_the_windows_print_what_one_does(hccl_diag, mpirun, build_dir, long_job):
    shared = mpirun.launch("mpirun", "--quiet", "-np", 2, build_dir / "bin" / "hccl-diag-mpi", "slow", long_job[0])
    assert shared.wait().output() == hccl_diag("slow", long_job[0]).stdout
