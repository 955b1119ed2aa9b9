"""The device library, beyond the scenarios that were run through HCCL."""

import pytest
from scenarios import comm, register, start, step, stop, task

OPS, TASKS = 0x8, 0x10
SWITCH_ON = [start(OPS | TASKS), step("features", mask=OPS | TASKS)]


def thread(stream=5):
    return step("thread", comm="a", stream=stream)


def kernel(*tasks):
    return [register(stream=5), step("kernel_start", comm="a", stream=5), *tasks,
            step("kernel_end", comm="a", stream=5), step("device_op", comm="a")]


def tasks_in(output, at=None):
    return [one for record in output.records("dev_tasks", at=at) for one in record["data"]]


@pytest.mark.parametrize("backend, single, for_tasks", [
    ("msprof", "MsprofReportAdditionalInfo", "MsprofReportBatchAdditionalInfo"),
    ("msprof_and_adprof", "MsprofReportAdditionalInfo", "MsprofReportBatchAdditionalInfo"),
    ("adprof_batch", "AdprofReportAdditionalInfo", "AdprofReportBatchAdditionalInfo"),
    ("adprof", "AdprofReportAdditionalInfo", "AdprofReportAdditionalInfo"),
    ("msprof_single_and_adprof", "AdprofReportAdditionalInfo", "AdprofReportAdditionalInfo"),
    ("msprof_single", "MsprofReportAdditionalInfo", "MsprofReportAdditionalInfo"),
])
def test_the_symbols_that_exist_choose_the_functions(replay, backend, single, for_tasks):
    output = replay(comm(), thread(), *SWITCH_ON, *kernel(task()), side="device", backend=backend)
    assert [line["fn"] for line in output.lines if "fn" in line] == [single, single, for_tasks, single]
    assert output.kinds() == ["dev_flag", "dev_flag", "dev_tasks", "dev_op_info"]


def test_without_a_profiler_no_communicator_can_be_made(replay):
    assert replay(comm(), step("device_op", comm="a"), side="device", backend="none").codes() == [17, 0]


def test_records_carry_the_labels_of_their_own_communicator(golden):
    output = golden("defect_device_labels")
    [sent] = tasks_in(output)
    assert [sent[key] for key in ("groupName", "localRank", "remoteRank", "rankSize")] == ["first", 1, 4, 8]
    assert (output.field("dev_op_info", "groupName"), output.field("dev_op_info", "ranksize")) == (["first"], [8])


def test_polling_sees_profiling_start(golden):
    assert golden("defect_device_adprof_off").kinds() == ["dev_flag", "dev_flag", "dev_tasks", "dev_op_info"]


def test_a_full_queue_is_reported_alone_in_batches_of_512(replay):
    output = replay(comm(), thread(5), thread(6), *SWITCH_ON, register(stream=5), task(stream=6, task=9000),
                    task(repeat=2177), step("device_op", comm="a"), side="device")
    assert [(line["step"], line["batch"]) for line in output.lines if "batch" in line] == [
        (8, 512), (8, 512), (8, 64), (9, 1), (9, 1)]
    assert [one["taskId"] for one in tasks_in(output)] == [*range(1, 2178), 9000]


def test_a_task_belongs_to_the_op_that_was_current_when_it_was_queued(replay):
    output = replay(comm(), thread(), *SWITCH_ON, task(), register(stream=5, opType=0x106, dataType=0x103), task(),
                    register(stream=5, opType=100, dataType=13), task(), step("device_op", comm="a"), side="device")
    assert [(one["cclTag"], one["dataType"]) for one in tasks_in(output)] == [
        (2**64 - 1, 0), ("OpType::ALLGATHER", 3), (2**64 - 1, 19)]


@pytest.mark.parametrize("kind, size, notify, reduce", [
    ("UB", 64, 7, 0), ("REDUCE_INLINE", 64, 7, 3), ("RDMA", 64, 2**64 - 1, 0), ("NOTIFY_RECORD", 0, 7, 0),
    ("REDUCE_TBE", 0, 2**64 - 1, 0)])
def test_a_task_fills_the_fields_of_its_type(replay, kind, size, notify, reduce):
    [sent] = tasks_in(replay(comm(), thread(), *SWITCH_ON, *kernel(task(type=kind, size=64, notify=7, reduce=3)),
                             side="device"))
    assert (sent["dataSize"], sent["notifyID"], sent["opType"]) == (size, notify, reduce)


def test_a_kernel_id_beyond_32_bits_costs_only_the_records_that_hold_it(replay):
    output = replay(comm(), thread(), *SWITCH_ON, step("kernel_ids", task=2**32), *kernel(task()), side="device")
    assert output.kinds() == ["dev_tasks"]
    assert set(output.codes()) == {0}


def test_names_are_hashed_anew_for_each_start(replay):
    session = [step("dictionary", on=True), start(TASKS), *kernel(task()), stop(), step("dictionary", on=False)]
    output = replay(comm(), thread(), *session * 2, side="device")
    assert [(one["itemId"], one["cclTag"]) for one in tasks_in(output)] == [("Notify_Wait", "OpType::ALLREDUCE")] * 2


def test_records_carry_the_thread_that_made_the_first_communicator(replay):
    output = replay(comm(tid=2), thread(), *SWITCH_ON, *kernel(task()), side="device")
    assert {record["threadId"] for record in output.records()} == {2}
