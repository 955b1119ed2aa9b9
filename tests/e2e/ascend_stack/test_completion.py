"""Events before and after each op, on a runtime that gives no timestamps."""

import pytest
from stand_ins import BOTH, culprits, verdict_of_waiting

FOLLOWED = {"preload": BOTH, "HCCL_DIAG_COMPLETION": 1, "STAND_IN_QUIET": 1}


def states(stack):
    return [state for state, in stack.query("SELECT state FROM ops")]


def test_it_is_off_without_record(stack):
    assert stack.run("comm:a:0:1 allreduce:5 events", preload=BOTH, STAND_IN_QUIET=1) == (
        "events made 0 alive 0 recorded 0\n")


@pytest.mark.parametrize("chip", ["950", "910B"])
@pytest.mark.parametrize("ending", ["", "destroy"], ids=["exit", "destroy"])
def test_every_op_is_seen_to_end_by_the_end_of_the_job(stack, chip, ending):
    stack.run(f"comm:a:0:4:2 each group {ending}", STAND_IN_CHIP=chip, **FOLLOWED)
    assert states(stack) == ["seen_complete"] * 18


@pytest.mark.native_only
@pytest.mark.parametrize("option, followed", [("--no-mpi", [1, 2, 3, 4, 5, 6, 7]), ("--completion=3", [1, 4, 7]),
                                              ("--completion", [1, 2, 3, 4, 5, 6, 7]), ("--completion=0", [])])
def test_record_follows_one_in_n_ops_of_each_communicator(stack, option, followed):
    words = "comm:a:0:1 comm:b:0:1 " + "use:0 allreduce:1 use:1 allreduce:1 " * 7
    stack.tool("record", option, "-o", stack.capture, "--", stack.job, *words.split(),
               env=stack.environment(capture=False))
    assert stack.query("SELECT comm, number FROM ops WHERE state = 'seen_complete' ORDER BY 1, 2") == [
        (comm, number) for comm in "ab" for number in followed]


@pytest.mark.native_only
def test_record_refuses_a_bad_rate(stack):
    assert "--completion" in stack.tool("record", "--completion=-2", "-o", stack.capture, "--", "true", status=2).stderr
    assert "write --completion=4" in stack.tool("record", "-o", stack.capture, "--completion", "4", "--", "true",
                                                status=2).stderr


def test_a_stalled_stream_uses_a_bounded_number_of_events_and_stays_open(stack):
    printed = stack.run("comm:a:0:1 stall allreduce:20000 events comm:b:0:1 allreduce:1 destroy use:0 destroy events",
                        HCCL_DIAG_ON_FULL="block", **FOLLOWED)
    assert printed == "events made 32770 alive 32770 recorded 40000\nevents made 32772 alive 0 recorded 40002\n"
    assert states(stack) == ["open"] * 16384 + ["launch_only"] * 3615 + ["open", "seen_complete"]


def test_nothing_is_recorded_into_a_graph(stack):
    stack.run("comm:a:0:1 allreduce:1 capture:1 allreduce:2 capture:0 allreduce:1", **FOLLOWED)
    assert states(stack) == ["seen_complete", "launch_only", "launch_only", "seen_complete"]
    assert stack.query("SELECT comm, number FROM ops ORDER BY begin_ns") == [
        ("a", 1), ("a (captured)", 1), ("a (captured)", 2), ("a", 2)]


def test_the_child_of_a_fork_does_not_wait_for_a_poller_that_it_lacks(stack):
    stack.run("comm:a:0:1 allreduce:1 fork allreduce:1", **FOLLOWED)
    assert states(stack) == ["seen_complete"] * 2


@pytest.mark.native_only
@pytest.mark.parametrize("every", [1, 4])
def test_hang_names_the_stuck_card_whose_host_runs_on(stack, every):
    words = [f"allreduce:10 {'stall' if rank == 2 else ''} " + "allreduce:10 sleep:20 " * 10 + "wait"
             for rank in range(4)]
    processes = stack.start_ranks(words, preload=BOTH, HCCL_DIAG_COMPLETION=every, STAND_IN_CHIP="910B")
    answer = verdict_of_waiting(stack, processes)
    assert (answer["verdict"], culprits(answer)) == ("hang", [2])
