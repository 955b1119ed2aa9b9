"""Reading the traces of PyTorch's profiler."""

import json
import tarfile

import pytest
from profiler_traces import BASE_NS, Job, collective, event, events_of, write_job, write_trace


@pytest.fixture(scope="module")
def samples(shared_dir):
    return shared_dir / "samples" / "profiler-traces"


@pytest.fixture(scope="module")
def dlrm(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dlrm")
    with tarfile.open(samples / "dlrm_kineto.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name.split("/")[-1]).write_bytes(archive.extractfile(member).read())
    return folder


def caveats(result):
    return " ".join(result["caveats"])


def blamed(result):
    return [culprit["rank"] for culprit in result["culprits"]] + result.get("suspects", [])


@pytest.mark.parametrize("settings, rule", [
    ({"form": "numbered", "first_step": {1: 3}}, "sequence numbers"),
    ({"first_step": {1: 3}}, "position within each step"),
    ({"form": "2023", "suffix": ".json.gz", "clock_us": {3: 7_000_000}}, "position within each step"),
    ({"marks": False}, "position in the trace."),
    ({"marks": False, "first_step": {1: 3}}, "shifted")])
def test_each_rule_matches_the_same_ops_and_finds_the_slow_rank(analyse, select, tmp_path, settings, rule):
    job = write_job(tmp_path / "job", slow_forward={2: 3000}, **settings)
    result = analyse("slow", job)
    assert rule in caveats(result)
    assert blamed(result) == [2]
    sizes_of_each_op = "SELECT DISTINCT count(DISTINCT bytes), min(kind) FROM ops GROUP BY number"
    assert select(job, sizes_of_each_op) == [(1, "AllReduce")]


def test_a_call_has_its_launch_its_arrival_and_its_stream(select, tmp_path):
    job = write_job(tmp_path / "job", ranks=1, steps=1, form="2023")
    start = BASE_NS + 1_000_000_000
    assert select(job, "SELECT begin_ns, arrival_ns, end_ns, stream, bytes, step FROM ops") == [
        (start + 1_030_000, start + 3_100_000, start + 5_600_000, 20, 4000, 0)]


@pytest.mark.parametrize("fault", ["size", "time"])
def test_calls_that_contradict_each_other_are_not_matched(analyse, tmp_path, fault):
    write_job(tmp_path, ranks=2, slow_forward={1: 3000})
    events = list(events_of(Job(ranks=2), 0))
    for index, kernel in enumerate(one for one in events if one["name"].startswith("ncclDev")):
        if fault == "size":
            kernel["args"]["In msg nelems"] = 7
        else:
            kernel.update(ts=kernel["ts"] + index % 2 * 5000, dur=10)
    write_trace(tmp_path / "worker0.pt.trace.json", 0, 2, events)
    result = analyse("slow", tmp_path)
    assert "are not matched" in caveats(result)
    assert blamed(result) == []
    assert [rank["wait_ms"] for rank in analyse("summary", tmp_path)["ranks"]] == [None, None]
    assert result["verdict"] == "unknown"


def test_unnamed_streams_are_paired_by_their_ops_and_not_by_their_ids(select, tmp_path):
    for rank, streams in enumerate([(20, 21), (31, 30)]):
        write_trace(tmp_path / "job" / f"{rank}.json", rank, 2,
                    [event("kernel", f"ncclKernel_{op}_RING_LL", stream, 1000 * turn + 1, 100)
                     for turn in range(5) for op, stream in zip(("AllReduce", "AllGather"), streams)])
    assert select(tmp_path / "job", "SELECT kind, count(DISTINCT rank), count(DISTINCT comm) FROM ops GROUP BY 1") == [
        ("AllGather", 2, 1), ("AllReduce", 2, 1)]


def test_a_shortened_list_of_members_is_restored(select, tmp_path):
    members = range(1, 128, 2)
    arguments = collective("allreduce", "7", members)
    arguments["Process Group Ranks"] = str(list(members[:29]))[:-1] + ", ..., 127]"
    path = write_trace(tmp_path / "trace.json", 5, 128, [event("kernel", "hccl::allreduce", 9, 1, 5, **arguments)])
    assert select(path, "SELECT rank FROM members ORDER BY comm_rank") == [(rank,) for rank in members]


def test_times_since_1970_keep_their_nanoseconds(select, tmp_path):
    (tmp_path / "rank3.json").write_text('{"traceEvents": [{"ph": "X", "cat": "Kernel", "name": "ncclKernel_AllReduce",'
                                         '"pid": 0, "tid": "stream 7", "ts": 1712345678901234.567, "dur": 0.001}],'
                                         '"schemaVersion": 1}')
    assert select(tmp_path / "rank3.json", "SELECT rank, begin_ns, end_ns, stream FROM ops") == [
        (3, 1712345678901234567, 1712345678901234568, 7)]


@pytest.mark.parametrize("name", ['load "a", "b"', 'load {"a": "b", "c": 1}', "load\tC:\\x"])
def test_a_name_that_was_not_escaped_costs_no_event(hccl_diag, analyse, tmp_path, name):
    path = write_job(tmp_path, ranks=1, steps=900) / "worker0.pt.trace.json"
    path.write_text(path.read_text().replace("load_batch", name))
    done = hccl_diag("summary", path, "--json")
    result = json.loads(done.stdout)
    assert (done.stderr, result["ranks"][0]["calls"]) == ("", 900)
    assert result["idle_gaps"][0]["host_activity"] == name.replace("\t", " ")


def test_a_trace_that_is_cut_short_is_read_as_far_as_it_goes(hccl_diag, tmp_path):
    path = write_job(tmp_path, ranks=1) / "worker0.pt.trace.json"
    path.write_text(path.read_text().partition("ProfilerStep#5")[0])
    done = hccl_diag("summary", path, "--json")
    assert "worker0.pt.trace.json: the JSON is cut short" in done.stderr
    assert json.loads(done.stdout)["ranks"][0]["calls"] == 5


def test_the_cycles_of_a_schedule_are_attempts_and_two_jobs_are_refused(hccl_diag, analyse, tmp_path):
    write_job(tmp_path, ".1.json", steps=3)
    write_job(tmp_path, ".2.json", steps=25, first_step=dict.fromkeys(range(4), 20))
    assert [analyse("summary", tmp_path, *choice)["ranks"][0]["calls"] for choice in ([], ["--attempt", 1])] == [5, 3]
    write_job(tmp_path / "other", steps=4)
    assert "two jobs" in hccl_diag("slow", tmp_path, status=2).stderr


def test_a_trace_cannot_show_a_hang(hccl_diag, tmp_path):
    assert json.loads(hccl_diag("hang", write_job(tmp_path), "--json", status=None).stdout)["verdict"] == "unknown"


@pytest.mark.parametrize("shapes", [True, False])
def test_gloo_messages_have_a_peer_only_where_it_was_recorded(analyse, select, tmp_path, shapes):
    for rank, operator, work, peer in (0, "send", "send", "2"), (2, "recv_", "recv", "0"):
        inputs = {"Concrete Inputs": ["", "", peer, "0"]} if shapes else {}
        write_trace(tmp_path / "job" / f"{rank}.json", rank, 3,
                    [event("cpu_op", f"c10d::{operator}", 1, 10, 5, **inputs),
                     event("user_annotation", f"gloo:{work}", 1, 12, 50)])
    assert select(tmp_path / "job", "SELECT peer FROM ops") == ([(2,), (0,)] if shapes else [(None,)] * 2)
    assert ("name no peer" in caveats(analyse("summary", tmp_path / "job"))) != shapes


def test_real_traces_give_the_figures_of_holistic_trace_analysis(analyse, samples, dlrm):
    ranks = analyse("summary", dlrm)["ranks"]
    (other,) = analyse("summary", samples / "nccl_parser_config")["ranks"]
    for rank, expected in ((ranks[0], [13_009, 6419, 1034, 5798, 261]), (ranks[1], [18_749, 6428, 1246, 11_336, 280]),
                           (ranks[7], [10_967, 8308, 1059, 1746, 166]),
                           (other, [660_551, 503_051, 115_656, 46_876, 7317])):
        figures = [1000 * rank[f"{key}_ms"] for key in ("length", "idle", "compute", "communication", "overlap")]
        assert figures == pytest.approx(expected, abs=1)
    assert other["ops"] == {"AllReduce": 15, "Broadcast": 6}


def test_real_ranks_wait_as_long_as_an_independent_prototype_found(analyse, dlrm):
    waits = [1000 * rank["wait_ms"] for rank in analyse("summary", dlrm)["ranks"]]
    assert waits == pytest.approx([5580, 11_125, 3280, 9571, 6370, 6041, 3342, 1534], rel=0.02)


def test_real_traces_that_were_thinned_out_are_refused(analyse, samples):
    result = analyse("slow", samples / "trace_filter")
    assert "are not matched" in caveats(result)
    assert (result["verdict"], blamed(result)) == ("unknown", [])


@pytest.mark.parametrize("sample, rank, ops, timing", [
    ("cpu_only", 34, {"AllReduce": 10}, "completion"), ("rank_unavailable", 0, {"AllToAll": 6}, "launch_only"),
    ("distributed_info_unavailable", 0, {"AllToAll": 6}, "launch_only")])
def test_real_traces_without_a_card_or_a_rank_are_read(analyse, samples, sample, rank, ops, timing):
    result = analyse("summary", samples / sample)
    assert [(one["rank"], one["ops"]) for one in result["ranks"]] == [(rank, ops)]
    assert (result["format"], result["timing"]) == ("profiler_trace", timing)


@pytest.mark.parametrize("case", ["ddp-loader", "pp-loader"])
def test_the_slow_loader_of_a_real_gloo_job_is_named(analyse, shared_dir, case):
    assert blamed(analyse("slow", shared_dir / "cases" / "gloo" / case / "traces")) == [2]


@pytest.mark.parametrize("case", ["ddp-loader", "pp-loader"])
def test_the_dumps_of_that_job_name_the_same_rank_or_say_why_not(analyse, shared_dir, case):
    """Gloo's dumps hold only launch times, and no messages."""
    result = analyse("slow", shared_dir / "cases" / "gloo" / case / "dumps")
    assert blamed(result) in ([2], [])
    assert blamed(result) or (result["verdict"] == "unknown" and "Launch times" in caveats(result))
