"""`hccl-diag summary` and `trace`, and the options that all analyses share, on a generated job."""

import json
import shutil
import subprocess

import pytest
from perfetto_rules import load_trace


@pytest.fixture(scope="module")
def job(build_dir, tmp_path_factory):
    """Eight ranks on two hosts, for 20 steps of 27 calls each."""
    directory = tmp_path_factory.mktemp("作业 job")
    subprocess.run([build_dir / "bin" / "generate-job", "-o", directory, "--ranks-per-host=4"], check=True,
                   stdout=subprocess.DEVNULL)
    return directory


@pytest.fixture
def summary(hccl_diag):
    return lambda *arguments: json.loads(hccl_diag("summary", "--json", *arguments).stdout)


def test_summary_counts_each_ranks_ops(summary, job):
    ranks = summary(job)["ranks"]
    assert [(rank["rank"], rank["dropped"], rank["complete"]) for rank in ranks] == [(n, 0, True) for n in range(8)]
    assert ranks[0]["ops"] == {"AllGather": 20, "AllReduce": 340, "Receive": 80, "ReduceScatter": 20, "Send": 80}


def test_the_directories_of_several_hosts_are_one_job(summary, job, tmp_path):
    for host in ("node0", "node1"):
        shutil.copytree(job, tmp_path / host, ignore=lambda _, names: [name for name in names if host not in name])
    assert summary(tmp_path / "node0", tmp_path / "node1") == summary(job)
    assert summary(tmp_path / "node0")["missing_ranks"] == [4, 5, 6, 7]


def test_windows_divide_the_calls(summary, job):
    def calls(*window):
        return sum(op["calls"] for op in summary(job, *window)["ops"])

    assert 0 < calls("--until", "+1s") == calls() - calls("--since", "+1s") < calls()
    assert 0 < calls("--last", "200ms") == calls("--since=-200ms") < calls()


def test_a_truncated_capture_is_named_and_read_in_part(hccl_diag, job, tmp_path):
    segment = next(shutil.copytree(job, tmp_path / "job").glob("rank3-*"))
    with segment.open("ab") as file:
        file.write(segment.read_bytes()[:100])
    done = hccl_diag("summary", tmp_path / "job", "--json")
    assert f"{segment}: is cut short" in done.stderr
    ranks = json.loads(done.stdout)["ranks"]
    assert [(rank["calls"], rank["complete"]) for rank in ranks[2:4]] == [(540, True), (540, False)]


def test_a_trace_can_be_cut_by_rank(hccl_diag, job, tmp_path):
    result = json.loads(hccl_diag("trace", job, "--ranks", "0,4", "-o", tmp_path / "trace.json", "--json").stdout)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["args"]["name"] for event in events if event["name"] == "process_name"] == ["Rank 0", "Rank 4"]
    assert sum(event["ph"] == "X" for event in events) == result["slices"] == 2 * (540 + 20)
    assert sum(event["ph"] == "f" for event in events) == result["arrows"] == 160


def test_perfetto_loads_every_slice_and_arrow_of_a_trace(hccl_diag, generate_job, tmp_path):
    generate_job(tmp_path / "job", "--steps=2", "--tasks", "--ranks-per-host=4")
    result = json.loads(hccl_diag("trace", tmp_path / "job", "-o", tmp_path / "trace.json", "--json").stdout)
    arrows = load_trace(tmp_path / "trace.json")
    assert len(arrows) == result["arrows"]
    assert {(tail["name"], head["name"]) for tail, head in arrows} == {("Send", "Receive")}


@pytest.mark.parametrize("option, cause", [("--since=noon", '--since: "noon" is not a time'),
                                           ("--ranks=3-1", "is not a list of ranks"), ("--ranks=99", "none of --ranks"),
                                           ("--attempt=2", "there is no attempt 2"),
                                           ("--since=+1h", "outside the time")])
def test_a_selection_that_cannot_be_met_says_why(hccl_diag, job, option, cause):
    assert cause in hccl_diag("summary", job, option, status=2).stderr


def test_an_input_without_a_job_is_named(hccl_diag, tmp_path):
    assert f"{tmp_path}: holds no capture" in hccl_diag("hang", tmp_path, status=2).stderr
    assert f"{tmp_path}/absent: cannot read" in hccl_diag("summary", tmp_path / "absent", status=2).stderr
