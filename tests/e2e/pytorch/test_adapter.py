"""What the adapter records of real PyTorch, and that the job does not notice it."""

import pytest
from torch_jobs import JOBS, ONE_RANK

WAITING = 2
COMPLETED, FAILED, SEEN_COMPLETE = 0, 1, 3


@pytest.fixture(scope="module")
def ranks(torchrun, read_capture, tmp_path_factory):
    capture = tmp_path_factory.mktemp("every_op")
    torchrun.record(capture, script="every_op.py", ranks=3)
    return read_capture(capture)


def op_of(process, kind, count):
    (op,) = [op for op in process["ops"] if (op["kind"], op["count"]) == (kind, count)]
    return op


def test_the_ranks_are_recorded_and_torchrun_is_not(ranks):
    assert [process["rank"] for process in ranks] == [0, 1, 2]


def test_every_op_ends(ranks):
    assert {op["end"] and op["end"]["outcome"] for process in ranks for op in process["ops"]} == {COMPLETED,
                                                                                                  SEEN_COMPLETE}


def test_collectives_keep_their_sizes_and_roots(ranks):
    assert [(op["kind"], op["count"], op["bytes"], op["root"]) for op in ranks[2]["ops"]][:16] == [
        ("AllReduce", 1, 4, None), ("AllReduce", 2, 16, None), ("Broadcast", 3, 12, 1), ("Reduce", 4, 16, 2),
        ("AllGather", 5, 20, None), ("AllGather", 6, 24, None), ("ReduceScatter", 7, 28, None),
        ("AllToAll", 8, 32, None), ("AllToAllV", 9, 36, None), ("Gather", 9, 36, 0), ("Scatter", 10, 40, 0),
        ("Barrier", 0, 0, None), ("Barrier", 0, 0, None), ("AllReduce", 11, 44, None), ("ReduceScatter", 12, 48, None),
        ("Broadcast", 13, 52, 1)]
    assert [(op["type"], op["reduce"]) for op in ranks[0]["ops"][:2]] == [("FP32", "SUM"), ("INT64", "MAX")]


def test_groups_have_their_members(ranks):
    assert ranks[2]["comms"] == {"group_name_0": {"rank": 2, "members": [0, 1, 2]},
                                 "group_name_1": {"rank": 1, "members": [0, 2]}}
    assert list(ranks[1]["comms"]) == ["group_name_0"]


def test_a_batch_is_messages_with_peers_and_waits(ranks):
    for kind, peer in ("Send", 2), ("Receive", 0):
        op = op_of(ranks[1], kind, 14)
        assert (op["peer"], op["tag"], op["blocking"], op["marks"]) == (peer, 5, False, [WAITING])


def test_a_functional_collective_without_a_future_ends_in_its_wait(ranks):
    assert op_of(ranks[0], "ReduceScatter", 12)["marks"] == [WAITING]


def test_an_end_is_exact_only_if_the_wait_blocked(ranks):
    awaited, found = op_of(ranks[1], "Receive", 15), op_of(ranks[1], "Receive", 16)
    assert (awaited["peer"], awaited["end"]["peer"], awaited["end"]["outcome"]) == (None, 0, COMPLETED)
    assert found["end"]["outcome"] == SEEN_COMPLETE


def test_workers_forks_and_the_compiler_are_left_alone(torchrun, read_capture, answer, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("OWNER = 'the job'\n")
    job = torchrun.launch(tmp_path / "job", torchrun.python, JOBS / "bystanders.py",
                          env={**ONE_RANK, "PYTHONPATH": str(tmp_path)}).wait(status=3)
    assert "hccl" not in job.output().replace(str(JOBS), ""), job.output()
    (process,) = read_capture(tmp_path / "job")
    assert sum((op["kind"], op["count"]) == ("AllReduce", 20) for op in process["ops"]) == 6
    assert op_of(process, "AllReduce", 17)["end"]["outcome"] in (COMPLETED, SEEN_COMPLETE)
    assert process["ops"][-1]["end"]["outcome"] == FAILED


def test_a_rank_that_ends_with_an_op_running_still_exits(torchrun, tmp_path):
    torchrun.start(tmp_path, script="unawaited.py", ranks=2).wait(timeout=120)
