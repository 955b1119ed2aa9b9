"""The analyses of collectives, on Ascend profiles."""

import json
import shutil
import subprocess

import pytest
from ascend_profiles import GROUP_ID, Job, ops_of, stored_op, write_job, write_json, write_rank

FORMS = ["text", "database", "msprof-text", "msprof-database", "timeline", "level0"]


def communication_file(job, rank):
    return job / f"rank{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "communication.json"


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


def test_without_a_timeline_a_block_is_what_was_moved_per_peer(select, tmp_path):
    job = write_job(tmp_path / "job", ranks=5, name_format="hcom_allGather__612_{}_1")
    assert select(job, "SELECT DISTINCT bytes FROM ops") == [(10_000_000,)]


def test_a_capture_keeps_its_sizes_through_an_export(hccl_diag, select, build_dir, tmp_path):
    subprocess.run([build_dir / "bin" / "generate-job", "-o", tmp_path / "job", "--tensor=4", "--data=4",
                    "--pipeline=1", "--steps=1"], check=True, capture_output=True)
    hccl_diag("export", tmp_path / "job", "--format", "ascend-pt", "-o", tmp_path / "profiles")
    sizes = "SELECT DISTINCT kind, bytes FROM ops ORDER BY 1, 2"
    assert "AllGather" in dict(select(tmp_path / "job", sizes))
    assert select(tmp_path / "profiles", sizes) == select(tmp_path / "job", sizes)


def test_in_a_communicator_of_two_the_peer_is_the_other_rank(select, tmp_path):
    for rank, kind in enumerate(("send", "receive")):
        write_rank(tmp_path / "job", "text", Job(ranks=2, name_format=f"hcom_{kind}__612_{{}}_1"), rank)
    assert select(tmp_path / "job", "SELECT DISTINCT rank, kind, peer FROM ops") == [(0, "Send", 1), (1, "Receive", 0)]


def test_copies_over_an_unnamed_link_count_beside_rdma(select, tmp_path):
    path = communication_file(write_job(tmp_path / "job", ranks=1, ops=1, transport="RDMA"), 0)
    content = json.loads(path.read_text())
    (op,) = content["step1"]["collective"].values()
    op["Communication Bandwidth Info"]["SDMA"] = {"Transit Size(MB)": 2, "Transit Time(ms)": 1}
    write_json(path, content)
    assert select(tmp_path / "job", "SELECT bytes FROM ops") == [(42_000_000,)]


@pytest.mark.parametrize("layout", ["nested", "indented", "flat", "commas in keys", "trailing comma"])
def test_a_long_file_gives_each_op_once_and_in_its_step(select, tmp_path, layout):
    job = Job(ranks=1, ops=900)
    write_rank(tmp_path / "job", "text", job, 0)
    group = "a,{b" if layout == "commas in keys" else GROUP_ID
    ops = [(f"{op.name}@{group}", stored_op(job, op)) for op in ops_of(job, 0)]
    steps = {f"step{step}": {"p2p": {}, "collective": dict(ops[300 * step:300 * step + 300])} for step in range(3)}
    text = json.dumps(dict(ops) if layout == "flat" else steps, indent=2 if layout == "indented" else None)
    communication_file(tmp_path / "job", 0).write_text(text[:-1] + ",}" if layout == "trailing comma" else text)
    assert select(tmp_path / "job", "SELECT number, step, bytes FROM ops") == [
        (index + 1, None if layout == "flat" else index // 300, 40_000_000) for index in range(900)]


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
    assert [rank["ops"] for rank in result["ranks"]] == [
        {"AllReduce": count, "AllGather": 3, "ReduceScatter": 2, "BatchSendRecv": 3} for count in (7, 7, 15, 15)]
    assert "dp_cp:group_name_5" in json.dumps(result)
