"""`hccl-diag hang` on real MPI jobs that go wrong in one rank."""

import json
import shutil
import time

import pytest


@pytest.fixture
def hang(hccl_diag):
    def run(*arguments):
        done = hccl_diag("hang", "--json", *arguments, status=None)
        result = json.loads(done.stdout)
        assert done.returncode == (result["verdict"] in ("hang", "mismatch")), done.stderr
        return {**result, "blamed": {culprit["rank"]: culprit["state"] for culprit in result["culprits"]}}

    return run


def first_finding(hang, *arguments):
    deadline = time.monotonic() + 120
    while (result := hang(*arguments))["verdict"] not in ("hang", "mismatch"):
        assert time.monotonic() < deadline, result["summary"]
        time.sleep(0.2)
    return result


@pytest.mark.parametrize("fault, pattern, state", [("die", "world", "died"), ("crash", "ring", "died"),
                                                   ("exit", "grid", "exited")])
def test_a_rank_that_ends_is_named_and_not_those_that_mpirun_kills(mpirun, hang, tmp_path, fault, pattern, state):
    mpirun.record(tmp_path, 4, mpirun.faulty_job, f"--fault={fault}", f"--pattern={pattern}", "--rank=2", status=None)
    result = hang(tmp_path)
    assert result["blamed"] == {2: state}, result["summary"]
    assert result["first_to_stop"] == [2]


@pytest.mark.parametrize("fault, pattern, running, copied", [("freeze", "grid", "frozen", "died_or_frozen"),
                                                             ("stall", "ring", "never_entered", "never_entered")])
def test_a_rank_that_stops_is_named_live_and_from_copies(mpirun, hang, tmp_path, fault, pattern, running, copied):
    capture = tmp_path / "job"
    job = mpirun.start(capture, 4, mpirun.faulty_job, f"--fault={fault}", f"--pattern={pattern}").wait_for("fault:")
    assert first_finding(hang, capture)["blamed"] == {1: running}

    def hang_on_copies(*_):
        for rank in range(4):
            (tmp_path / f"host{rank // 2}").mkdir(exist_ok=True)
            for segment in capture.glob(f"rank{rank}-*.capture"):
                shutil.copy(segment, tmp_path / f"host{rank // 2}")
        return hang(tmp_path / "host0", tmp_path / "host1")

    assert first_finding(hang_on_copies)["blamed"] == {1: copied}
    job.stop()
    assert list(hang(capture)["blamed"]) == [1]


@pytest.mark.parametrize("fault, pattern, ranks, field", [("skip", "world", 4, "op"), ("skip", "world", 2, "op"),
                                                          ("skip", "grid", 4, None), ("op", "world", 4, "op"),
                                                          ("count", "world", 4, "count"),
                                                          ("count", "grid", 4, "count")])
def test_a_rank_that_calls_differently_is_named(mpirun, hang, tmp_path, fault, pattern, ranks, field):
    job = mpirun.start(tmp_path, ranks, mpirun.faulty_job, f"--fault={fault}", f"--pattern={pattern}", "--steps=80")
    job.wait_for("fault:")
    result = first_finding(hang, tmp_path)
    job.stop()
    assert list(result["blamed"]) == [1], result["summary"]
    assert [mismatch["field"] for mismatch in result["mismatches"]] == ([field] if field else [])


def test_a_running_job_with_a_slow_rank_is_never_accused(mpirun, hang, tmp_path):
    job = mpirun.start(tmp_path, 6, mpirun.faulty_job, "--fault=sleep", "--delay-ms=100", "--pattern=ring")
    verdicts = []
    while job.process.poll() is None:
        if len(list(tmp_path.glob("*.capture"))) == 6:
            verdicts.append(hang(tmp_path)["verdict"])
        time.sleep(0.1)
    job.wait()
    assert "healthy" in verdicts and set(verdicts) <= {"healthy", "unknown"}
    assert hang(tmp_path)["verdict"] == "healthy"


def test_a_restart_is_its_own_attempt_and_tells_how_the_last_ended(mpirun, hang, hccl_diag, tmp_path):
    mpirun.record(tmp_path, 3, mpirun.faulty_job, "--fault=die", "--rank=2", status=None)
    mpirun.record(tmp_path, 3, mpirun.faulty_job, "--steps=20")
    result = hang(tmp_path)
    assert (result["verdict"], result["attempt"], len(result["attempts"])) == ("healthy", 2, 2)
    assert result["previous_attempt"]["first_to_stop"] == [2]
    assert hang(tmp_path, "--attempt", 1)["blamed"] == {2: "died"}

    summary = hccl_diag("summary", tmp_path, "--json")
    assert "holds 2 attempts" in summary.stderr
    assert [rank["ops"]["AllReduce"] for rank in json.loads(summary.stdout)["ranks"]] == [20, 20, 20]
