"""What the MPI adapter records for each call of every_call/every_call.cpp."""

from collections import Counter

import pytest

SCENARIOS = ["collectives", "immediate_collectives", "wildcards", "send_and_receive", "persistent", "probes",
             "many_requests", "odd_endings", "threads", "neighbors", "communicators", "file"]
LAUNCHED, WAITING, WAITING_ANY, RESUMED = 1, 2, 3, 4
COMPLETED, FAILED, CANCELLED, SEEN_COMPLETE, RELEASED = range(5)


@pytest.fixture(scope="module")
def ranks(mpirun, build_dir, read_capture, tmp_path_factory):
    directory = tmp_path_factory.mktemp("every_call")
    # Of Open MPI's two implementations of files, this one makes MPI calls of its own.
    mpirun.record(directory / "job", 4, build_dir / "tests/bin/every_call", cwd=directory,
                  env={"OMPI_MCA_io": "^ompio"})
    return read_capture(directory / "job")


def comm_of(scenario):
    return f"world.dup{SCENARIOS.index(scenario) + 1}"


def ops_of(process, scenario):
    return [op for op in process["ops"] if op["comm"] == comm_of(scenario)]


def fields(ops, *names):
    return [tuple(op[name] for name in names) for op in ops]


def test_every_op_ends_and_was_called_from_the_program(ranks):
    assert [process["rank"] for process in ranks] == [0, 1, 2, 3]
    for process in ranks:
        assert all(op["end"] for op in process["ops"])
        assert {op["module"].rsplit("/", 1)[-1] for op in process["ops"]} == {"every_call"}


def test_the_world_ends_with_finalize(ranks):
    kinds = [op["kind"] for op in ranks[2]["ops"] if op["comm"] == "world"]
    assert kinds == ["CommDup"] * len(SCENARIOS) + ["Finalize"]


@pytest.mark.parametrize("rank", [0, 2])
def test_collectives_keep_their_sizes_and_roots(ranks, rank):
    own = rank + 1
    scattered = 10 if rank == 0 else own
    assert fields(ops_of(ranks[rank], "collectives"), "kind", "count", "bytes", "root") == [
        ("AllReduce", 1, 8, None), ("Broadcast", 5, 20, 2), ("Reduce", 3, 12, 1), ("Gather", 2, 8, 0),
        ("GatherV", own, 4 * own, 0), ("Scatter", 2, 8, 3), ("ScatterV", scattered, 4 * scattered, 0),
        ("AllGather", 6, 24, None), ("AllGatherV", own, 4 * own, None), ("AllToAll", 7, 28, None),
        ("AllToAllV", 10, 40, None), ("AllToAllV", 20, 20, None), ("ReduceScatterV", 10, 40, None),
        ("ReduceScatter", 2, 8, None), ("Scan", 1, 4, None), ("ExclusiveScan", 1, 4, None), ("Broadcast", 24, 24, 0),
        ("Barrier", 0, 0, None)]


def test_reductions_keep_their_type_and_operator(ranks):
    ops = ops_of(ranks[1], "collectives")
    assert fields([ops[0], ops[13], ops[15]], "type", "reduce") == [("FP64", "MAX"), ("INT32", "SUM"), ("INT32", "MIN")]


def test_immediate_collectives_say_how_they_were_completed(ranks):
    waited, polled = ops_of(ranks[1], "immediate_collectives")
    assert (waited["blocking"], waited["marks"], waited["end"]["outcome"]) == (False, [LAUNCHED, WAITING], COMPLETED)
    assert polled["kind"] == "Barrier"
    # Its polls are a wait only if they went on for long enough.
    assert (polled["marks"][:2], polled["end"]["outcome"]) in (
        ([LAUNCHED], SEEN_COMPLETE), ([LAUNCHED, WAITING_ANY], COMPLETED), ([LAUNCHED, WAITING_ANY], SEEN_COMPLETE))


def test_wildcard_receives_end_with_what_arrived(ranks):
    ops = ops_of(ranks[2], "wildcards")
    assert fields(ops, "kind", "peer") == [("Receive", None), ("Send", 3), ("Send", 3), ("Receive", None)]
    assert fields([ops[0]["end"], ops[3]["end"]], "peer", "tag", "bytes") == [(1, 41, 12), (1, 9, 20)]


def test_sendrecv_is_one_send_and_one_receive(ranks):
    assert fields(ops_of(ranks[0], "send_and_receive"), "kind", "peer", "tag") == [
        ("Send", 1, 1), ("Receive", 3, 1), ("Send", 1, 2), ("Receive", 3, 2)]


def test_a_persistent_request_is_an_op_each_time_it_starts(ranks):
    ops = ops_of(ranks[0], "persistent")
    assert fields(ops, "kind", "marks") == [("Receive", [LAUNCHED, WAITING]), ("Send", [LAUNCHED, WAITING])] * 3


def test_matched_messages_are_received_from_their_sender(ranks):
    # Polls with Improbe are a probe of their own if they go on for long enough.
    ops = [op for op in ops_of(ranks[1], "probes")[3:] if op["blocking"] or op["kind"] != "Probe"]
    assert [(op["kind"], op["end"]["peer"], op["end"]["bytes"]) for op in ops] == [
        ("Probe", 0, 4), ("Receive", 0, 4), ("Probe", 0, 8), ("Receive", 0, 8), ("Receive", 0, 12)]


def test_a_probe_of_any_source_is_not_counted_as_a_receive(ranks):
    assert [op["pair_number"] for op in ops_of(ranks[1], "probes") if op["kind"] == "Receive"] == [1, 2, 3]


def test_every_way_of_completing_many_requests_ends_each_once(ranks):
    ops = ops_of(ranks[3], "many_requests")
    assert Counter(op["kind"] for op in ops) == {"Send": 200, "Receive": 200}
    assert {op["end"]["outcome"] for op in ops} <= {COMPLETED, SEEN_COMPLETE}
    assert all(op["end"]["tag"] == op["tag"] for op in ops if op["kind"] == "Receive")


def test_cancelled_freed_and_failed_ops_say_so(ranks):
    ops = ops_of(ranks[0], "odd_endings")
    assert [op["end"]["outcome"] for op in ops] == [CANCELLED, COMPLETED, RELEASED, FAILED]
    assert ops[0]["marks"] == [LAUNCHED, WAITING_ANY, RESUMED, WAITING]


def test_threads_never_end_each_other_s_requests(ranks):
    for process in ranks:
        receives = [op for op in ops_of(process, "threads") if op["kind"] == "Receive"]
        assert Counter((op["tag"], op["end"]["tag"]) for op in receives) == {(0, 0): 100, (1, 1): 100, (2, 2): 100}


def test_a_neighbor_exchange_counts_all_that_it_sends(ranks):
    ops = [op for op in ranks[0]["ops"] if op["comm"] == comm_of("neighbors") + ".cart1@0"]
    assert fields(ops, "kind", "count") == [("NeighborExchange", 6), ("NeighborExchange", 4)]


def test_each_communicator_has_one_name_on_all_its_ranks(ranks):
    for process in ranks:
        barriers = Counter(op["comm"] for op in process["ops"] if op["kind"] == "Barrier")
        assert set(barriers.values()) == {1}
        assert len(barriers) == 2 + [42, 41, 43, 41][process["rank"]]
        for name, comm in process["comms"].items():
            assert comm["members"][comm["rank"]] == process["rank"]
            assert [other["rank"] for other in ranks if name in other["comms"]] == sorted(comm["members"])
            assert all(ranks[member]["comms"][name]["members"] == comm["members"] for member in comm["members"])


def test_peers_across_an_intercommunicator_are_the_right_processes(ranks):
    for process in ranks:
        (send,) = [op for op in process["ops"] if op["comm"].startswith("inter-") and op["kind"] == "Send"]
        assert process["comms"][send["comm"]]["members"][send["peer"]] == process["rank"] ^ 1


def test_what_mpi_calls_on_its_own_behalf_is_left_out(ranks):
    assert [op["kind"] for op in ranks[0]["ops"] if op["comm"].startswith(comm_of("file"))] == [
        "FileOpen", "FileWrite", "FileClose"]
