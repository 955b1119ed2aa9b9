"""Where HCCL's host code is wrong, we send the right value."""

from scenarios import (ALL_GATHER, API, GATHER, GRAPH, TASK_TIME, ccu_task, comm, register, report, start, step, stop,
                       task)


def test_a_size_keeps_all_64_bits(replay):
    output = replay(comm(), start(), register(), task(type="SDMA", size=5 << 30), report())
    assert output.field("hccl_info", "dataSize") == [5 << 30]


def test_gather_has_a_name_of_its_own(replay):
    output = replay(comm(), start(), register(opType=GATHER), report())
    assert [record["itemId"] for record in output.records("acl_api", "node_api")] == ["hcom_gather_"] * 2


def test_a_task_without_an_op_costs_only_its_own_details(golden):
    output = golden("defect_fields")
    assert [record["itemId"] for record in output.records("task_api", at=12)] == ["AivKernel", "Notify_Wait"]
    assert output.field("hccl_info", "itemId", at=12) == ["Notify_Wait"]


def test_replayed_details_keep_the_thread_and_time_of_their_report(replay):
    output = replay(comm(), register(opMode=GRAPH), ccu_task(), report(tid=3), start(tid=2))
    assert {record["threadId"] for record in output.records(at=5)} == {3}
    assert [record["timeStamp"] for record in output.records("ccu_task", "ccu_wait", "ccu_group")] == [4000] * 3


def test_a_start_replays_each_record_once(golden):
    output = golden("defect_replay")
    assert sorted(output.kinds(at=5)) == ["ccu_task", "hccl_info", "op_info", "task_api"]
    assert output.kinds(at=7) == ["op_info"]


def test_communicators_on_one_stream_keep_their_own_tasks(replay):
    output = replay(comm("eager"), comm("graph"), register("eager"), register("graph", opMode=GRAPH),
                    task("graph", notify=7), task("eager", notify=8), report("eager"), report("graph"), start())
    assert [(data["groupName"], data["notifyID"]) for data in (r["data"] for r in output.records("hccl_info"))] == [
        ("graph", 7)]


def test_every_start_discards_the_tasks_left_from_before_it(replay):
    off_then_on = [register(), task(notify=1), start(), register(), task(notify=2), report(), stop()]
    assert replay(comm(), *off_then_on * 3).field("hccl_info", "notifyID") == [2, 2, 2]


def test_a_long_graph_op_is_replayed_whole(replay):
    output = replay(comm(), register(opMode=GRAPH), task(repeat=2050), report(), start())
    assert [record["endTime"] for record in output.records("task_api", at=5)] == list(range(20, 2070))
    assert len(output.records("hccl_info", at=5)) == 2050


def test_refused_records_fail_no_call(replay):
    kernel = step("aicpu_kernel", comm="a", name="kernel")
    output = replay(comm(), start(), step("backend_fail", on=True), register(opMode=GRAPH), kernel, task(repeat=2050),
                    report(), step("mc2", comm="a", streams=[1]), start(), step("backend_fail", on=False),
                    register(), report())
    assert output.codes() == [0] * 12
    assert output.kinds() == ["op_info", "acl_api", "node_api", "node_basic"]


def test_devices_0_to_64_work_and_65_is_refused(replay):
    def op_on(device):
        name = f"on{device}"
        return [comm(name, device=device), register(name), step("dpu_task", comm=name, type="DPU_NOTIFY_WAIT"),
                report(name)]

    output = replay(comm(), start(), *op_on(0), *op_on(32), *op_on(64), comm("beyond", device=65))
    assert output.field("dpu_track", "npuDevId") == [0, 32, 64]
    assert output.codes() == [0] * 14 + [1]


def test_unused_bytes_are_zero(replay):
    output = replay(comm(), start(), register(), task(type="SDMA", src=2**64 - 1, size=2**64 - 1), ccu_task(), report(),
                    step("dpu_task", comm="a", type="DPU_NOTIFY_WAIT"), report(),
                    step("mc2", comm="a", streams=list(range(1, 10))), hex=True)
    assert len(output.records("dpu_track")[0]["hex"]) <= 2 * (24 + 112)
    assert output.records("mc2")[1]["hex"].endswith("01000000" + "09")


def test_a_destroyed_communicator_is_refused(replay):
    output = replay(comm(), step("destroy", comm="a"), comm("next"), report(), step("aiv_kernel", comm="a"),
                    step("aicpu_kernel", comm="a", name="kernel"), task(), step("destroy", comm="a"), register())
    assert output.codes() == [0, 0, 0, 2, 2, 2, 2, 2, 6]


def test_an_algorithm_tag_without_an_end_is_read_no_further_than_its_field(replay, tmp_path):
    capture = tmp_path / "capture"
    replay(comm(), register(algTag="x" * 288, engine=ord("x")), report(), settings={"HCCL_DIAG_OUTPUT": str(capture)})
    written = b"".join(path.read_bytes() for path in capture.glob("*.capture"))
    assert b"x" * 288 in written and b"x" * 289 not in written


def test_the_clock_works_before_the_first_communicator(replay):
    assert replay(step("time")).lines == [{"step": 1, "value": 1000}]


def test_names_are_hashed_anew_for_each_start(replay):
    session = [step("dictionary", on=True), start(), stop(), step("dictionary", on=False)]
    output = replay(step("dictionary", on=False), comm(), register(opMode=GRAPH), task(), report(), *session * 2)
    names = [(data["itemId"], data["cclTag"], data["groupName"])
             for data in (record["data"] for record in output.records("hccl_info"))]
    assert names == [("Notify_Wait", "OpType::ALLREDUCE", "a")] * 2


def test_a_call_is_judged_by_the_switches_of_its_own_moment(replay, threads):
    def op(count):
        return [register(opType=ALL_GATHER, dataCount=count), task(end=count), report()]

    steps = [comm()]
    for first in range(0, 300, 3):
        steps += [*op(first), start(TASK_TIME), *op(first + 1), start(API), *op(first + 2), stop()]
    output = replay(*steps, settle=False, settings=threads)
    assert output.field("op_info", "count") == list(range(2, 300, 3))
    assert [record["endTime"] for record in output.records("task_api")] == [n for n in range(300) if n % 3]
