"""HCCL_DIAG_SWITCHES=documented follows the table in HCCL's documentation instead of its source."""

from collections import Counter

import pytest
from scenarios import API, CCU, DETAILS, TASK_TIME, ccu_task, comm, register, report, start, step

OP_API = ("task_api", "hcom_allReduce_")
CCU_RECORDS = ["ccu_task", "ccu_wait", "ccu_group"]


@pytest.fixture
def records_under(replay):
    def run(mask, switches="documented"):
        output = replay(comm(), start(mask), register(), ccu_task(), report(), step("mc2", comm="a", streams=[1]),
                        settings={"HCCL_DIAG_SWITCHES": switches})
        for record in output.records("task_api"):
            if record["itemId"] == OP_API[1]:
                assert [record[key] for key in ("level", "type", "beginTime", "endTime")] == [5500, 0x010001, 5, 5000]
        return Counter((record["rec"], record["itemId"]) if record["rec"] == "task_api" else record["rec"]
                       for record in output.records())

    return run


def test_0x1_gives_the_host_api_records(records_under):
    assert records_under(API) == Counter(["acl_api", "node_api", OP_API, "op_info", "mc2"])


def test_0x800_gives_the_op_level_record_alone(records_under):
    assert records_under(TASK_TIME) == Counter([OP_API])


def test_0x2_gives_tasks_and_their_details_without_ccu_records(records_under):
    assert records_under(DETAILS) == Counter([("task_api", "Ccu"), "hccl_info", "node_basic"])


def test_0x2000_gives_the_ccu_records(records_under):
    assert records_under(CCU) == Counter(CCU_RECORDS)


def test_all_four_give_each_record_once(records_under):
    assert records_under(API | TASK_TIME | DETAILS | CCU) == Counter(
        ["acl_api", "node_api", OP_API, "op_info", "mc2", ("task_api", "Ccu"), "hccl_info", "node_basic", *CCU_RECORDS])


def test_the_default_follows_the_source(records_under):
    assert records_under(CCU, switches="") == Counter()
    assert records_under(TASK_TIME, switches="") == Counter([("task_api", "Ccu")])
