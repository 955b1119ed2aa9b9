"""What plain `record` captures of jobs on the asynchronous simulated stack, before any verdict."""

import json

import pytest

pytestmark = pytest.mark.native_only


@pytest.fixture
def record(stack, build_dir):
    """Records a simulated job, and returns its summary."""
    def run(options, status=0):
        job = build_dir / "examples" / "simulated_stack" / "simulated-job"
        done = stack.tool("record", "-o", stack.capture, "--", job, "--steps=4", *options.split(), status=status)
        assert "hccl-diag:" not in done.stderr
        return json.loads(stack.tool("summary", stack.capture, "--json").stdout)
    return run


def calls_by_communicator(summary):
    return {comm["name"]: comm["calls"] for comm in summary["communicators"]}


@pytest.mark.parametrize("options", ["--sync=0", "--runtime=old", "--task-queue --sync-call=memcpy"])
def test_the_card_that_comes_last_has_the_shortest_ops(record, options):
    summary = record(f"--fault=slow-card --factor=4 {options}")
    assert (summary["timing"], summary["caveats"], calls_by_communicator(summary)) == (
        "device", [], {"group_name_0": 4 * 4 * 8})
    times = [rank["time_ms"] for rank in summary["ranks"]]
    assert 2 * times.pop(2) < min(times)


@pytest.mark.parametrize("runtime, timing, lack", [("untimed", "completion", "aclrtEventGetTimestamp"),
                                                   ("queryless", "launch_only", "aclrtQueryEventStatus")])
def test_the_result_says_what_the_runtime_lacked(record, runtime, timing, lack):
    summary = record(f"--runtime={runtime}")
    assert summary["timing"] == timing and lack in summary["caveats"][0]


@pytest.mark.parametrize("messages", ["batch", "group"])
def test_the_items_of_a_batch_have_their_peers_and_one_time(record, stack, messages):
    record(f"--stages=4 --messages={messages}")
    ops = stack.query("SELECT DISTINCT kind, peer, state FROM ops WHERE rank = 1 AND point_to_point ORDER BY 1, 2")
    assert ops == [(kind, peer, "completed") for kind in ("Receive", "Send") for peer in (0, 2)]
    batches = stack.query("SELECT count(*), count(DISTINCT end_ns) FROM ops WHERE rank = 1 GROUP BY begin_ns")
    assert set(batches) == {(1, 1), (2, 1)}


def test_captured_ops_have_not_run_and_each_replay_has(record, stack):
    summary = record("--graph")
    assert (summary["timing"], calls_by_communicator(summary)) == ("device", {"group_name_0 (graphs)": 4 * 4})
    ops = stack.query("SELECT comm, kind, state, count(*) FROM ops WHERE rank = 0 AND comm LIKE '%)' GROUP BY 1, 2, 3")
    assert ops == [("group_name_0 (captured)", "AllReduce", "launch_only", 8),
                   ("group_name_0 (graphs)", "GraphReplay", "completed", 4)]


def test_a_recovery_starts_the_numbering_anew(record, stack):
    record("--resume-step=2")
    assert stack.query("SELECT DISTINCT min(number), max(number), min(state), max(state) FROM ops "
                       "WHERE comm = 'group_name_0#2' GROUP BY rank") == [(1, 16, "completed", "completed")]
    assert stack.query("SELECT * FROM ops WHERE state = 'open'") == []


def test_a_handle_is_not_read_before_its_group_ends(record):
    assert calls_by_communicator(record("--create-in-group")) == {"group_name_0": 4 * 4 * 8}


def test_the_first_creation_is_recorded_while_it_blocks(record, stack):
    record("--fault=missing-first --timeout=2", status=None)
    assert stack.query("SELECT rank, comm, kind, state FROM ops") == [
        (rank, "group_name_0", "CommInit", "open") for rank in (0, 1, 3)]


def test_the_summary_states_the_cost_of_recording(record, stack):
    cost = record("")["recording_cost"]
    assert 0 < cost["wrapper_share"] < 0.5 and 0 < cost["thread_cpu_share"] < 0.5
    assert "of the job's time in our wrappers" in stack.tool("summary", stack.capture).stdout
