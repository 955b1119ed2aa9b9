"""`export --format msprof`. msprof itself is not packaged, so msprof_reader.py applies its rules."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from msprof_reader import analyse, read_ops, transfers_of
from scripted_capture import HCCS, ROCE, UB, UBOE, UNKNOWN, op, task

ALL_REDUCE, SEND, SCAN = 2, 4, 128
LAUNCH_ONLY = 2


@pytest.fixture
def export(hccl_diag, tmp_path):
    def run(job, *options, **popen):
        run.done = hccl_diag("export", job, "--format", "msprof", "-o", tmp_path / "out", *options, **popen)
        return sorted((tmp_path / "out").iterdir())

    return run


@pytest.fixture
def recorded(hccl_diag, tmp_path):
    """Asks the capture itself."""

    def query(sql):
        hccl_diag("export", tmp_path / "job", "--format", "sqlite", "-o", tmp_path / "job.db")
        with closing(sqlite3.connect(tmp_path / "job.db")) as connection:
            return connection.execute(sql).fetchall()

    return query


def test_without_tasks_each_rank_gets_the_host_lane_with_true_times(record_rank, export, recorded):
    for rank in range(2):
        job = record_rank(op(duration=500), op(kind=SCAN), op(kind=SEND, peer=0), comms=[("world", rank, [0, 1], rank)])
    directories = export(job)
    assert "no task times" in export.done.stdout and len(directories) == 2
    for rank, directory in enumerate(directories):
        assert re.fullmatch(r"PROF_\d{6}_\d{17}_\d+[A-R]{8}", directory.name) and not list(directory.glob("device*"))
        assert json.loads((directory / "host/info.json").read_text())["rank_id"] == rank
        ops = read_ops(directory)
        assert [one.name for one in ops] == ["hcom_allReduce_", "hcom_scan_", "hcom_send_"]
        assert [(one.begin, one.end) for one in ops] == recorded(f"SELECT begin_ns, end_ns FROM ops WHERE rank={rank}")


def test_an_op_that_real_msprof_analysed_gives_the_same_figures(record_rank, export):
    rdma = {"peer": 2, "link": ROCE}
    [directory] = export(record_rank(op(
        task("Notify_Wait", 0, 100, peer=3), task("Memcpy", 110, 20, bytes=4_000_000),
        task("Memcpy", 140, 2000, peer=1, bytes=40_000_000, link=HCCS), task("Notify_Wait", 2150, 50, peer=3),
        task("RDMASend", 2210, 5, bytes=1_000_000, **rdma), task("RDMASend", 2220, 5, bytes=4, **rdma),
        task("Notify_Wait", 2230, 60, **rdma), task("RDMASend", 2295, 5, bytes=4, **rdma),
        task("Notify_Wait", 2305, 5, **rdma),
        task("Reduce_Inline", 140, 500, peer=3, bytes=8_000_000, link=HCCS, stream=2, main=False),
        comm="group_name_0", duration=3000), comms=[("group_name_0", 0, [0, 1, 2, 3], 5)]))
    [one] = read_ops(directory)
    assert analyse(one) == pytest.approx((2.31, 2.1, 0.15), rel=0.01)
    assert (one.group_id, one.count, one.data_type) == (5862276093215481612, 1024, 4)
    assert [(each.device, each.rank, each.peer, each.size, each.bytes) for each in one.tasks[1:4]] == [
        (5, 0, 0, 4, 4_000_000), (5, 0, 1, 4, 40_000_000), (5, 0, 3, 4, 8_000_000)]
    for label in (export.done.stdout, (directory / "README.txt").read_text()):
        assert "derived from host times" in label and "RDMA_Padding" not in label and "link type" not in label
    assert len(one.tasks) == 10


def test_msprof_counts_all_traffic_between_hosts(generate_job, export, recorded, tmp_path):
    generate_job(tmp_path / "job", "--tensor=1", "--data=2", "--pipeline=1", "--ranks-per-host=1", "--steps=1",
                 "--microbatches=1", "--layers=1", "--tasks")
    directories = export(tmp_path / "job")
    assert len(directories) == 2
    for rank, directory in enumerate(directories):
        sent = recorded(f"SELECT comm_peer, 'RDMA', bytes, duration_ns FROM tasks WHERE rank={rank} ORDER BY begin_ns")
        assert len(sent) == 3 and [each for one in read_ops(directory) for each in transfers_of(one)] == sent
        assert "RDMA_Padding were added behind 3 RDMA payloads" in (directory / "README.txt").read_text()
    assert "behind 6 RDMA payloads" in export.done.stdout


@pytest.mark.parametrize("kind", [ALL_REDUCE, SEND])
def test_a_payload_without_a_handshake_swallows_no_other_task(record_rank, export, recorded, kind):
    def payload(start, peer, **fields):
        return task("RDMASend", start, 50, peer=peer, link=ROCE, bytes=1000 + start + peer, **fields)

    [directory] = export(record_rank(op(
        payload(0, 1), payload(0, 2), payload(10, 1, stream=2, main=False),
        task("Memcpy", 20, 5, peer=3, link=HCCS, bytes=64), payload(100, 1),
        *[task("Notify_Wait", 200 + 100 * n, 100, peer=1) for n in range(4)], payload(700, 3), kind=kind, peer=1)))
    [one] = read_ops(directory)
    expected = recorded("SELECT comm_peer, replace(link, 'ROCE', 'RDMA'), bytes, duration_ns FROM tasks"
                        " WHERE bytes ORDER BY bytes")
    assert sorted(transfers_of(one), key=lambda transfer: transfer[2]) == [
        (*transfer, pytest.approx(time, abs=10)) for *transfer, time in expected]
    assert analyse(one)[2] == recorded("SELECT sum(duration_ns) / 1e6 FROM tasks WHERE type = 'Notify_Wait'")[0][0]


@pytest.mark.parametrize("name, link, transport, is_made_up", [
    ("Memcpy", UNKNOWN, "HCCS", True), ("Reduce_Inline", UNKNOWN, "HCCS", True), ("Ub_Write_Or_Read", UB, "HCCS", True),
    ("Ub_Write_Or_Read", UBOE, "RDMA", True), ("Dpu_Write_With_Notify", ROCE, "RDMA", False),
    ("Memcpy", ROCE, "RDMA", False), ("RDMASend", UNKNOWN, "RDMA", False), ("Memcpy", HCCS, "HCCS", False)])
def test_every_transfer_has_a_link_that_msprof_can_name(record_rank, export, name, link, transport, is_made_up):
    [directory] = export(record_rank(op(task("Dpu_Notify_Record", 0, 5, peer=1, link=ROCE, bytes=4096),
                                        task(name, 10, 5, peer=1, link=link, bytes=4096))))
    assert [transfer[:3] for one in read_ops(directory) for transfer in transfers_of(one)] == [(1, transport, 4096)]
    for label in (export.done.stdout, (directory / "README.txt").read_text()):
        assert ("The link type of 1 transfer" in label) == is_made_up


@pytest.mark.parametrize("flags, ends, timing", [(0, "now", "completion"), (LAUNCH_ONLY, "never", "launch_only")])
def test_what_msprof_makes_of_an_export_is_not_taken_for_device_times(record_rank, export, hccl_diag, tmp_path, flags,
                                                                      ends, timing):
    for rank in range(2):
        copy = task("Memcpy", 0, 100, peer=1 - rank, link=HCCS, bytes=4096)
        job = record_rank(*[op(copy, duration=200, flags=flags, ends=ends)] * 3, comms=[("world", rank, [0, 1], rank)])
    for directory in export(job):
        (directory / "analyze").mkdir()
        (directory / "analyze" / "communication.json").write_text(json.dumps({
            f"{one.name}_{one.group_id % 1000:03}_{index}_1@{one.group_id}": {"Communication Time Info": {
                "Start Timestamp(us)": one.begin / 1000, "Elapse Time(ms)": analyse(one)[0]}}
            for index, one in enumerate(read_ops(directory))}))
    assert json.loads(hccl_diag("summary", tmp_path / "out", "--json").stdout)["timing"] == timing
    for command in ("summary", "slow"):
        text = " ".join(hccl_diag(command, tmp_path / "out", status=None).stdout.split())
        assert "derived from host times" in text and "device's own" not in text


def test_tasks_that_do_not_nest_keep_their_times_on_the_device(record_rank, export, recorded):
    awkward = [task("Notify_Wait", -50, 10), task("Memcpy", 0, 0), task("Memcpy", 0, 0), task("Ccu", 0, 900),
               task("Notify_Record", 5, 1, stream=70000, main=False), task("Memcpy", 5000, 10)]
    [directory] = export(record_rank(op(*awkward), op(*awkward, ends="never"), op(task("Memcpy", None, 0))))
    times = sorted((each.start, each.stop) for one in read_ops(directory) for each in one.tasks)
    assert times == recorded("SELECT begin_ns, max(end_ns, begin_ns + 1) FROM tasks WHERE begin_ns ORDER BY 1, 2")
    assert len(times) == 12 and "left out 1 task" in export.done.stderr


def test_ops_that_overlap_move_to_threads_of_their_own(record_rank, export):
    [directory] = export(record_rank(*[op(task("Memcpy", 1, 1), count=count, ends="late") for count in range(4)]))
    ops = read_ops(directory)
    assert [(one.count, len(one.tasks)) for one in ops] == [(count, 1) for count in range(4)]
    assert len({one.thread for one in ops}) == 4


def test_more_tasks_than_a_stream_can_number_fill_several_slices(record_rank, export):
    [directory] = export(record_rank(op(task("Memcpy", 0, 0.5, repeat=66000))))
    assert [len(one.tasks) for one in read_ops(directory)] == [66000]
    assert (directory / "host/data/unaging.additional.hccl_info.slice_8").exists()


def test_unified_bus_transfers_count_as_transit(record_rank, export):
    [directory] = export(record_rank(op(task("Ub_Write_Or_Read", 0, 1000, peer=1, link=UB, bytes=4096))))
    assert [analyse(one)[1] for one in read_ops(directory)] == [pytest.approx(1, rel=0.01)]


def test_an_op_with_no_main_stream_task_still_has_a_master(record_rank, export):
    [directory] = export(record_rank(op(task("AicpuKernel", 0, 10, main=False))))
    assert [(each.name, each.kind) for one in read_ops(directory) for each in one.tasks] == [
        ("AicpuKernel", "master")]


def test_each_device_gets_a_folder_and_a_name_stays_one_line(record_rank, export):
    comms = [("a\n1:b", 0, [0], 0), ("通信", 0, [0], 64)]
    [directory] = export(record_rank(*[op(task("Memcpy", 0, 1), comm=comm[0]) for comm in comms], comms=comms))
    first, second = read_ops(directory)
    assert [(one.group, one.tasks[0].device) for one in (first, second)] == [("a 1:b", 0), ("通信", 1)]


def test_exporting_again_removes_what_would_stop_msprof_from_parsing(record_rank, export):
    job = record_rank(op())
    [directory] = export(job)
    (directory / "host/data/all_file.complete").touch()
    assert export(job, umask=0) == [directory] and not (directory / "host/data/all_file.complete").exists()
    assert [path for path in [directory, *directory.rglob("*")] if path.stat().st_mode & 0o022] == []


def test_a_capture_without_ops_is_refused(record_rank, hccl_diag, tmp_path):
    done = hccl_diag("export", record_rank(), "--format", "msprof", "-o", tmp_path / "out", status=2)
    assert "nothing to export" in done.stderr and not (tmp_path / "out").exists()
