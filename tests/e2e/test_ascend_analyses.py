"""The analyses of collectives, on Ascend profiles."""

import json
import shutil

import pytest
from ascend_profiles import write_job

FORMS = ["text", "database", "msprof-text", "msprof-database", "timeline", "level0"]


@pytest.fixture
def analyse(hccl_diag):
    return lambda command, *args: json.loads(hccl_diag(command, *args, "--json").stdout)


def culprits(result):
    return sorted(culprit["rank"] for culprit in result["culprits"])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ops_and_the_same_late_rank(analyse, tmp_path, form):
    job = write_job(tmp_path, form)
    assert [rank["ops"] for rank in analyse("summary", job)["ranks"]] == [{"AllReduce": 20}] * 8
    assert culprits(analyse("slow", job)) == [5]


@pytest.mark.parametrize("form, transport", [("text", "RDMA"), ("msprof-text", "UB"), ("timeline", "HCCS")])
def test_a_slow_link_is_named_and_no_rank_is_blamed(analyse, tmp_path, form, transport):
    result = analyse("slow", write_job(tmp_path, form, transport=transport, late_ranks=(), slow_senders={2: 3}))
    assert [(link["from"], link["to"]) for link in result["slow_links"]] == [(2, 3)]
    assert culprits(result) == []


def test_what_could_not_be_known_is_said(analyse, tmp_path):
    shutil.rmtree(write_job(tmp_path, "level0") / "rank3_ascend_pt")
    result = analyse("slow", tmp_path)
    assert result["missing_ranks"] == [3]
    assert any("Level0" in caveat for caveat in result["caveats"])


def test_a_rank_whose_figures_are_corrupt_is_read_from_its_timeline(hccl_diag, tmp_path):
    next(write_job(tmp_path, "msprof-text").glob("PROF_000005*/analyze/communication.json")).write_text("[")
    done = hccl_diag("slow", tmp_path, "--json")
    assert "communication.json: the JSON is cut short" in done.stderr
    assert culprits(json.loads(done.stdout)) == [5]


def test_diff_tells_a_slower_profile_from_the_same_one_in_another_form(hccl_diag, tmp_path):
    before = write_job(tmp_path / "before", "text")
    hccl_diag("diff", before, write_job(tmp_path / "same", "database"))
    slower = write_job(tmp_path / "slower", "text", slow_senders={2: 3})
    assert "AllReduce" in hccl_diag("diff", before, slower, status=1).stdout


def test_the_trace_has_the_ops_and_their_tasks(hccl_diag, tmp_path):
    hccl_diag("trace", write_job(tmp_path / "job", "database"), "-o", tmp_path / "trace.json")
    names = [event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]]
    assert names.count("Notify_Wait") == 8 * 20
    assert sum("AllReduce" in name for name in names) == 8 * 20


def test_a_real_pipeline_job_has_its_groups_and_ops(analyse, shared_dir):
    result = analyse("summary", shared_dir / "samples" / "ascend" / "pp2dp2-4rank")
    assert result["ranks"][0]["ops"] == {"AllReduce": 7, "AllGather": 3, "ReduceScatter": 2, "BatchSendRecv": 3}
    assert "dp_cp:group_name_5" in json.dumps(result)
