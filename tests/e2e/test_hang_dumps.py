"""`hccl-diag hang` on flight-recorder dumps."""

import gzip
import json
import os
import pickle
import shutil

import pytest
from flight_dumps import Dumps, GlooDumps, NpuDumps, TorchCommsDumps

EVERYONE = [0, 1, 2, 3]


@pytest.fixture
def diagnose(hccl_diag):
    def run(directory, status=1):
        result = json.loads(hccl_diag("hang", directory, "--json", status=status).stdout)
        return {**result, "blamed": {culprit["rank"]: culprit["state"] for culprit in result["culprits"]}}

    return run


def started_job(kind=Dumps, **options):
    job = kind({"0": EVERYONE, "1": [0, 1], "2": [2, 3]}, **options)
    for group, ranks in job.groups.items():
        job.add(ranks, group)
    return job


@pytest.fixture
def dumps():
    return started_job()


@pytest.mark.parametrize("case, blamed", [("gpu_error_1st", {12: "never_finished", 14: "never_finished"}),
                                          ("lock_gil_2nd", {10: "never_entered", 15: "never_entered"})])
def test_real_hangs_name_exactly_the_injected_ranks(diagnose, shared_dir, tmp_path, case, blamed):
    directory = shared_dir / "samples" / "flight-recorder" / case
    result = diagnose(directory)
    assert (result["verdict"], result["blamed"]) == ("hang", blamed)
    assert result["victims"] == sorted(set(range(16)) - set(blamed))

    for lost in blamed:
        copy = shutil.copytree(directory, tmp_path / str(lost), ignore=shutil.ignore_patterns(f"_dump_{lost}"))
        result = diagnose(copy)
        assert set(result["blamed"]) == set(blamed) - {lost}
        assert result["suspects"] == [lost], "without its dump, it may be a victim of the other"


@pytest.mark.parametrize("only_unfinished", [False, True])
@pytest.mark.parametrize("form", ["pickle2", "pickle5", "json"])
def test_waits_are_followed_to_the_rank_that_stopped_issuing(diagnose, dumps, tmp_path, form, only_unfinished):
    dumps.add([2], "2", state="scheduled")
    dumps.add([0, 1, 2], "0", state="scheduled")
    assert diagnose(dumps.write(tmp_path, form, only_unfinished))["blamed"] == {3: "never_entered"}


@pytest.mark.parametrize("only_unfinished", [False, True])
def test_a_device_that_lags_behind_what_others_finished_is_named(diagnose, dumps, tmp_path, only_unfinished):
    dumps.add([0], "1")
    dumps.add([1], "1", state="scheduled")
    dumps.add(EVERYONE, "0", state="scheduled")
    assert diagnose(dumps.write(tmp_path, only_unfinished=only_unfinished))["blamed"] == {1: "never_finished"}


def test_a_device_that_never_started_the_op_is_named(diagnose, dumps, tmp_path):
    dumps.add([0, 1, 3], "0", state="started")
    dumps.add([2], "0", state="scheduled")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {2: "never_finished"}


def test_sizes_must_agree_except_in_all_to_all(diagnose, dumps, tmp_path):
    for rank in EVERYONE:
        dumps.add([rank], "0", "all_to_all", size=10 + rank)
    assert diagnose(dumps.write(tmp_path), status=0)["verdict"] == "healthy"
    for rank in EVERYONE:
        dumps.add([rank], "0", state="scheduled", size=32 if rank == 2 else 64)
    result = diagnose(dumps.write(tmp_path))
    assert (result["verdict"], result["mismatches"][0]["field"], list(result["blamed"])) == ("mismatch", "count", [2])


@pytest.mark.parametrize("only_unfinished", [False, True])
def test_messages_of_a_finished_batch_are_not_taken_for_waits(diagnose, dumps, tmp_path, only_unfinished):
    for rank, name in ((0, "send 0->1"), (1, "recv 1<-0")):
        dumps.add([rank], "1", name, "scheduled")
        dumps.add([rank], "1", "coalesced", same_batch=True)
    assert diagnose(dumps.write(tmp_path, only_unfinished=only_unfinished), status=0)["verdict"] == "healthy"


def test_finished_batches_of_one_message_are_not_taken_for_waits(diagnose, dumps, tmp_path):
    for rank, name in ((0, "send 0->1"), (1, "recv 1<-0")):
        dumps.add([rank], "1", name, "scheduled")
        dumps.add([rank], "1", "coalesced", same_batch=True)
    dumps.add([0], "1", "send 0->1", "scheduled")
    dumps.add([0], "1", "coalesced", "scheduled", same_batch=True)
    result = diagnose(dumps.write(tmp_path, only_unfinished=True))
    assert [(wait["op"], wait["number"]) for wait in result["waits"] if 0 in wait["waiting"]] == [("Send", 2)]


def test_a_second_culprit_is_named_though_only_queued_ops_wait_for_it(diagnose, tmp_path):
    dumps = Dumps({"1": [0, 1], "2": [2, 3], "3": [0, 2]})
    dumps.add([0], "1", state="scheduled")
    dumps.add([0, 2], "3", state="scheduled")
    dumps.add([2], "2", state="scheduled")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {1: "never_entered", 3: "never_entered"}


def test_torch_npu_ops_are_known_by_their_stacks(diagnose, tmp_path):
    dumps = started_job(NpuDumps)
    for rank in EVERYONE:
        dumps.add([rank], "0", "all_gather", size=10 + rank)
    for rank in EVERYONE:
        dumps.add([rank], "0", "broadcast" if rank == 1 else "all_reduce", "scheduled")
    result = diagnose(dumps.write(tmp_path))
    assert (result["verdict"], result["mismatches"][0]["field"], list(result["blamed"])) == ("mismatch", "op", [1])


def test_a_torch_npu_message_waits_whatever_the_counts_of_collectives_say(diagnose, tmp_path):
    dumps = started_job(NpuDumps)
    dumps.add([0], "1", "recv", "scheduled")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {1: "never_entered"}


@pytest.mark.parametrize("form", ["pickle2", "json"])
def test_torch_npu_batches_are_not_matched_as_collectives(diagnose, tmp_path, form):
    dumps = NpuDumps({"0": [0, 1, 2], "1": [0, 1, 2]})
    for _ in range(5):
        dumps.add([0, 1, 1, 2], "1", "batch_isend_irecv")
    assert diagnose(dumps.write(tmp_path, form), status=0)["verdict"] == "healthy"
    dumps.add([0, 2], "1", "batch_isend_irecv", "scheduled")
    assert diagnose(dumps.write(tmp_path, form))["blamed"] == {1: "never_entered"}

    dumps.add([1], "1", "batch_isend_irecv", "scheduled")
    result = diagnose(dumps.write(tmp_path, form))
    assert (result["blamed"], result["suspects"]) == ({}, [0, 1, 2]), "without peers, a cycle is a guess"


def test_a_hang_in_a_collective_that_torch_npu_does_not_list_is_found(diagnose, tmp_path):
    dumps = started_job(NpuDumps)
    dumps.add([0, 1, 3], "0", "_coalescing_manager", "scheduled")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {2: "never_entered"}


@pytest.mark.parametrize("buffer_size", [1, 2000])
@pytest.mark.parametrize("form", ["pickle2", "json"])
def test_a_torch_npu_buffer_may_hold_fewer_ops_than_are_unfinished(diagnose, tmp_path, form, buffer_size):
    dumps = started_job(NpuDumps, buffer_size=buffer_size)
    dumps.add([0], "1")
    dumps.add([1], "1", state="scheduled")
    dumps.add([0, 1], "1", state="scheduled")
    dumps.add([0, 1], "1", state="scheduled")
    result = diagnose(dumps.write(tmp_path, form))
    assert (result["blamed"], result["victims"]) == ({1: "never_finished"}, [0])


def test_a_lagging_device_does_not_hide_behind_a_missing_dump(diagnose, dumps, tmp_path):
    dumps.add([0, 1, 3], "0")
    dumps.add([2], "0", state="scheduled")
    (dumps.write(tmp_path) / "hccl_trace_rank_3").unlink()
    assert diagnose(tmp_path)["blamed"] == {2: "never_finished"}


def test_a_gloo_op_that_timed_out_has_not_finished(diagnose, tmp_path):
    dumps = started_job(GlooDumps)
    assert diagnose(dumps.write(tmp_path), status=0)["verdict"] == "healthy"
    dumps.add([2], "2")
    dumps.add([0, 1], "0")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {3: "never_entered"}


def test_a_number_that_is_not_the_rank_is_refused(hccl_diag, dumps, tmp_path):
    (dumps.write(tmp_path) / "hccl_trace_rank_3").rename(tmp_path / "hccl_trace_rank_4711")
    assert "none of its groups has a rank 4711" in hccl_diag("hang", tmp_path).stderr


def test_a_missing_dump_is_never_health(diagnose, dumps, tmp_path):
    (dumps.write(tmp_path) / "hccl_trace_rank_3").unlink()
    assert diagnose(tmp_path, status=0)["verdict"] == "unknown"


def test_a_damaged_dump_is_named_and_the_others_are_read(hccl_diag, dumps, tmp_path):
    dumps.add([0, 1, 2], "0", state="scheduled")
    dumps.write(tmp_path)
    cut, empty, zipped = (tmp_path / f"hccl_trace_rank_{rank}" for rank in (0, 1, 2))
    cut.write_bytes(cut.read_bytes()[:200])
    empty.write_bytes(b"")
    zipped.write_bytes(gzip.compress(zipped.read_bytes()))
    done = hccl_diag("hang", tmp_path, status=1)
    assert f"{cut}: is cut short" in done.stderr and f"{empty}: is empty" in done.stderr
    assert "rank 3 never entered AllReduce #2" in done.stdout


def test_a_pickle_is_never_run(hccl_diag, tmp_path):
    class MakesDirectory:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "trace_0").write_bytes(pickle.dumps({"entries": [MakesDirectory()]}))
    assert "would import or call Python code" in hccl_diag("hang", tmp_path, status=2).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("case, verdict, blamed, suspects", [
    ("after-abort", "hang", [1], []), ("batched-messages", "hang", [2], []), ("gloo-missing-rank", "unknown", [], [2]),
    ("no-data", "unknown", [], []), ("pickled-twice", "hang", [1], []), ("rank-in-name", "hang", [3], []),
    ("pid-in-name", "hang", [1], []), ("torchcomms", "hang", [1], []), ("gloo-ddp-stuck", "hang", [2], []),
    ("gloo-ddp-loader", "healthy", [], []), ("gloo-ddp-conditional", "unknown", [], [0, 2]),
    ("gloo-pp-loader", "unknown", [], []), ("gloo-pp-stuck", "unknown", [], [])])
def test_dumps_as_they_really_come(diagnose, data_dir, case, verdict, blamed, suspects):
    result = diagnose(data_dir / "dumps" / case, status=int(verdict == "hang"))
    assert (result["verdict"], list(result["blamed"]), result["suspects"]) == (verdict, blamed, suspects)


def test_the_result_says_what_the_dumps_hold_and_lack(diagnose, hccl_diag, data_dir):
    assert diagnose(data_dir / "dumps" / "gloo-ddp-stuck")["waits"][0]["bytes"] == 4 * 8320
    assert "the dumps hold nothing" in hccl_diag("hang", data_dir / "dumps" / "no-data").stdout
    assert "no sends or receives" in hccl_diag("hang", data_dir / "dumps" / "gloo-pp-stuck").stdout
    slow = hccl_diag("slow", data_dir / "dumps" / "gloo-ddp-loader", "--json", status=None)
    assert json.loads(slow.stdout)["timing"] == "launch_only"


@pytest.mark.parametrize("case, guilty", [("gpu_error_1st", {12, 14}), ("lock_gil_2nd", {10, 15})])
def test_a_victim_whose_dump_is_lost_is_not_blamed(diagnose, shared_dir, tmp_path, case, guilty):
    for lost in set(range(16)) - guilty:
        copy = shutil.copytree(shared_dir / "samples" / "flight-recorder" / case, tmp_path / str(lost),
                               ignore=shutil.ignore_patterns(f"_dump_{lost}"))
        assert set(diagnose(copy)["blamed"]) <= guilty, f"without rank {lost}"


@pytest.mark.parametrize("name", ["node{host}/worker_{rank}_{pid}", "rank{rank}/trace_0", "local_rank{card}.{rank}"])
def test_the_rank_is_the_number_that_tells_the_dumps_apart(diagnose, tmp_path, name):
    dumps = started_job(GlooDumps)
    dumps.add([0, 1, 3], "0", state="scheduled")
    for rank in EVERYONE:
        path = tmp_path / name.format(rank=rank, host=rank // 2, card=rank % 2, pid=900 - rank)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(dumps.dump_of(rank)))
    assert diagnose(tmp_path)["blamed"] == {2: "never_entered"}


@pytest.mark.parametrize("buffer_size", [4, 2000])
def test_torchcomms_ranks_count_the_ops_of_different_groups(diagnose, tmp_path, buffer_size):
    dumps = started_job(TorchCommsDumps, buffer_size=buffer_size)
    for _ in range(3):
        dumps.add([0, 1], "1", size=8)
        dumps.add(EVERYONE, "0")
    assert diagnose(dumps.write(tmp_path), status=0)["verdict"] == "healthy"
    dumps.add([0, 2, 3], "0", state="scheduled")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {1: "never_entered"}


def test_a_coalesced_entry_of_torch_npu_is_a_batch_with_unknown_peers(diagnose, tmp_path):
    dumps = started_job(NpuDumps)
    dumps.add([0, 1, 1, 2, 3], "0", "send_coalesced")
    dumps.add(EVERYONE, "0")
    assert diagnose(dumps.write(tmp_path), status=0)["verdict"] == "healthy"
    dumps.add([0, 1, 3], "0", "send_coalesced", "scheduled")
    assert diagnose(dumps.write(tmp_path))["blamed"] == {2: "never_entered"}
    dumps.add([2], "0", "send_coalesced", "scheduled")
    result = diagnose(dumps.write(tmp_path))
    assert (result["blamed"], result["suspects"]) == ({}, EVERYONE)
