"""libhccl_diag.so in front of a real libhcomm."""

import json

import pytest
from stand_ins import EACH, HOST, culprits, from_python, verdict_of_waiting

JOB = "comm:world:1:4:3 each wrong group destroy"
# HCCL registers its Barrier as an AllReduce.
KINDS = [*EACH[:-1], "AllReduce", "Send", "Receive"]

WAYS_IN = {
    "preloaded": lambda stack: {"preload": HOST},
    "preloaded into python": lambda stack: {"preload": HOST, "command": from_python()},
    "opened globally by python": lambda stack: {
        "command": from_python(f"ctypes.CDLL('{HOST[0]}', ctypes.RTLD_GLOBAL)")},
    "linked before hccl": lambda stack: {"command": [stack.folder / "ascend-job-linked-before"]},
    "linked after hccl": lambda stack: {"command": [stack.folder / "ascend-job-linked-after"]},
    "named libhcomm": lambda stack: {"release": "shim"},
}


@pytest.mark.parametrize("way", [pytest.param(way, marks=[pytest.mark.native_only] if "python" in way else [])
                                 for way in WAYS_IN])
def test_hccl_gets_the_same_calls_and_the_job_the_same_results(stack, way):
    alone = stack.run(JOB)
    assert "HcclProfilingReportOp" in alone and "fallback" not in alone and not stack.capture.exists()
    assert stack.run(JOB, **WAYS_IN[way](stack)) == alone
    assert stack.query("SELECT kind FROM ops") == [(kind,) for kind in KINDS]


def test_the_capture_has_what_hccl_registered(stack):
    stack.run("comm:tp:1:4:3 each", preload=HOST, RANK=9)
    assert stack.query("SELECT rank, comm, comm_rank, device, count, bytes, data_type, reduce, algorithm, engine, state"
                       " FROM ops LIMIT 1") == [
        (9, "tp", 1, 3, 1024, 4096, "FP32", "MAX", "Mesh1D", "AICPU_TS", "launch_only")]
    assert stack.query("SELECT type, kernel, stream, task_id FROM tasks WHERE number IN (1, 4) AND NOT point_to_point"
                       ) == [("AicpuKernel", "HcclLaunchAicpuKernel", 5, 1), ("AivKernel", None, 5, 4)]


@pytest.mark.parametrize("clock", [{}, {"STAND_IN_NO_CLOCK": 1}], ids=["its clock", "no clock"])
def test_times_are_right_whatever_clock_hccl_has(stack, clock):
    stack.run("comm:world:0:1 allreduce:1 sleep:300 allreduce:1", preload=HOST, **clock)
    (first, first_end), (second, _) = stack.query("SELECT begin_ns, end_ns FROM ops")
    assert 0.29e9 < second - first < 3e9
    [(kernel, kernel_end)] = stack.query("SELECT begin_ns, end_ns FROM tasks WHERE number = 1")
    assert first <= kernel <= kernel_end <= first_end


def test_libprofapi_is_left_to_hccl(stack):
    # This one crashes if it is called, and the loader says if it is even opened.
    profapi = stack.lib / "hccl-diag/replay/msprof"
    environment = stack.environment()
    process = stack.start(JOB, preload=HOST, LD_LIBRARY_PATH=f"{environment['LD_LIBRARY_PATH']}:{profapi}",
                          LD_DEBUG="files")
    _, loader = process.communicate()
    assert (profapi / "libprofapi.so").exists() and "libhcomm.so" in loader
    assert process.returncode == 0 and "libprofapi" not in loader


def test_a_communicator_is_looked_up_once(stack):
    printed = stack.run("comm:a:0:2 allreduce:1 lookups allreduce:500 thread:0:5 lookups", preload=HOST,
                        STAND_IN_QUIET=1)
    assert printed == "lookups 4\nlookups 4\n"


def test_without_a_capture_calls_are_only_forwarded(stack):
    assert stack.run(f"{JOB} lookups", preload=HOST, capture=False) == stack.run(f"{JOB} lookups")


@pytest.mark.parametrize("destroy, variables", [
    ("destroy", {}), ("destroy-by-dlsym", {}), ("destroy", {"STAND_IN_NO_STATE_CALLBACK": 1})])
def test_a_new_communicator_at_an_old_address_is_not_taken_for_the_old(stack, destroy, variables):
    stack.run(f"comm:a:0:2 allreduce:2 {destroy} comm:b:1:4 allreduce:1 {destroy} comm:a:2:3 allreduce:1", preload=HOST,
              RANK=0, **variables)
    assert stack.query("SELECT substr(comm, 1, 1), comm_rank, number FROM ops") == [
        ("a", 0, 1), ("a", 0, 2), ("b", 1, 1), ("a", 2, 1)]


def test_one_name_on_two_devices_is_two_communicators(stack):
    stack.run("comm:world:0:2:0 comm:world:1:2:1 thread:0:1 thread:1:2 use:0 allreduce:1 use:1 allreduce:1",
              preload=HOST)
    assert stack.query("SELECT rank, device, count(*) FROM ops GROUP BY 1, 2") == [(0, 0, 2), (1, 1, 3)]


def test_without_a_launcher_the_first_communicator_gives_the_global_rank(stack):
    stack.run("comm:world:5:8 allreduce:1 comm:tp:1:2 allreduce:1", preload=HOST)
    assert stack.query("SELECT rank, comm_rank FROM ops") == [(5, 5), (5, 1)]


def test_the_child_of_a_fork_leaves_the_capture_alone(stack):
    assert "child 0" in stack.run("comm:world:0:1 allreduce:1 fork allreduce:1", preload=HOST)
    assert stack.query("SELECT number FROM ops") == [(1,), (2,)]


def test_summary_counts_each_rank(stack):
    for process in stack.start_ranks(["allreduce:30 broadcast destroy"] * 3, preload=HOST):
        stack.finish(process)
    ranks = json.loads(stack.tool("summary", stack.capture, "--json").stdout)["ranks"]
    assert [(rank["rank"], rank["ops"], rank["dropped"], rank["complete"]) for rank in ranks] == [
        (rank, {"AllReduce": 30, "Broadcast": 1}, 0, True) for rank in range(3)]


@pytest.mark.native_only
def test_slow_suspects_the_rank_that_launches_late(stack):
    words = [f"sleep:{40 if rank == 2 else 2} allreduce:1 meet " * 30 for rank in range(4)]
    for process in stack.start_ranks(words, preload=HOST):
        stack.finish(process)
    result = json.loads(stack.tool("slow", stack.capture, "--json").stdout)
    # A busy machine may make another rank late too.
    assert culprits(result) == [] and result["suspects"] == [2]


@pytest.mark.native_only
def test_hang_suspects_the_rank_that_never_launches(stack):
    processes = stack.start_ranks([f"allreduce:{5 if rank == 1 else 6} wait" for rank in range(4)], preload=HOST)
    answer = verdict_of_waiting(stack, processes)
    assert (answer["verdict"], culprits(answer), answer["suspects"]) == ("hang", [], [1])


@pytest.mark.native_only
def test_hang_names_the_rank_that_launches_something_else(stack):
    words = [f"allreduce:5 {'broadcast' if rank == 3 else 'allreduce:1'} wait" for rank in range(4)]
    answer = verdict_of_waiting(stack, stack.start_ranks(words, preload=HOST))
    assert (answer["verdict"], culprits(answer)) == ("mismatch", [3])
