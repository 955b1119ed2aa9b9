"""The replay program itself."""

import pytest
from scenarios import comm, register, report, start, step, task

pytestmark = pytest.mark.native_only

HEADER = '{"side": "host"}\n'


def test_each_step_runs_on_the_thread_that_it_names(replay):
    output = replay(comm(), start(), register(tid=2), task(tid=3), report(tid=4), report(tid=2), report())
    assert [record["threadId"] for record in output.records("op_info")] == [4, 2, 1]


def test_numbers_keep_all_64_bits(replay):
    output = replay(comm(), start(), register(dataCount=2**64 - 2, engine=-1), report())
    assert output.field("op_info", "count") == [2**64 - 2]


def test_destroy_reports_the_pending_tasks(replay):
    output = replay(comm(), start(), register(), task(), step("destroy", comm="a", tid=2))
    assert [(record["rec"], record["step"], record["threadId"]) for record in output.records()] == [
        ("task_api", 5, 2), ("hccl_info", 5, 2)]


def test_tasks_that_are_pending_at_the_end_are_not_printed(replay):
    assert replay(comm(), start(), register(), task()).records() == []


def test_blank_lines_and_windows_line_ends_are_no_steps(run_replay, tmp_path):
    path = tmp_path / "saved.jsonl"
    path.write_bytes(b'\xef\xbb\xbf{"side": "host"}\r\n\r\n{"do": "time"}\r\n\r\n')
    assert run_replay(path).stdout == '{"step":1,"value":1000}\n'


@pytest.mark.parametrize("content, message", [
    ("", ": not a scenario"),
    ('{"do": "time"}\n', ": not a scenario"),
    (HEADER + '{"do": ', ":2: not valid JSON"),
    (HEADER + "[]", ":2: expected a JSON object"),
    (HEADER + '{"do": "dance", "tid": 2}', ':2: this side has no step "dance"'),
    (HEADER + '{"do": "report_op", "begin": 1.5}', ':2: "begin" must be an integer'),
    (HEADER + '{"do": "task", "type": "WALK"}', ':2: unknown task type "WALK"'),
    ('{"side": "host", "backend": "other"}', ':1: unknown backend "other"'),
])
def test_a_bad_scenario_is_named_with_its_line(run_replay, tmp_path, content, message):
    path = tmp_path / "bad.jsonl"
    path.write_text(content)
    assert f"{path}{message}" in run_replay(path, status=2).stderr


def test_a_missing_file_is_named(run_replay, tmp_path):
    assert "absent.jsonl: cannot read" in run_replay(tmp_path / "absent.jsonl", status=2).stderr
