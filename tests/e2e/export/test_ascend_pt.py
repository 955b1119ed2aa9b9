"""`export --format ascend-pt`. msprof-analyze is not packaged, so these tests ask the databases what it asks them."""

import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from scripted_capture import ROCE, UNKNOWN, op, task

RANKS = range(8)
OPS_AS_RECIPES_READ_THEM = """
    SELECT rankId, comm.value, name.value, kind.value, type.name, count, op.endNs - op.startNs
    FROM COMMUNICATION_OP op CROSS JOIN RANK_DEVICE_MAP
    JOIN STRING_IDS comm ON comm.id = groupName JOIN STRING_IDS name ON name.id = opName
    JOIN STRING_IDS kind ON kind.id = opType JOIN ENUM_HCCL_DATA_TYPE type ON type.id = dataType
    JOIN CANN_API launch USING (connectionId)"""


def query(path, sql):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def results_of(profiles, rank):
    return profiles / f"rank{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"


def profiler_db(profiles, rank):
    return results_of(profiles, rank) / f"ascend_pytorch_profiler_{rank}.db"


@pytest.fixture(scope="module")
def exported(generate_job, hccl_diag, tmp_path_factory):
    """A generated job in which rank 5 is late, with its export and its tables."""
    root = tmp_path_factory.mktemp("exported")
    generate_job(root / "job", "--tensor=1", "--data=8", "--pipeline=1", "--ranks-per-host=4", "--steps=4", "--tasks",
                 "--fault=straggler,rank=5")
    hccl_diag("export", root / "job", "--format", "ascend-pt", "-o", root / "profiles")
    hccl_diag("export", root / "job", "--format", "sqlite", "-o", root / "job.db")
    return root


def test_the_recipes_find_every_op_once_and_the_late_rank_waits_least(exported):
    rows = [row for rank in RANKS for row in query(profiler_db(exported / "profiles", rank), OPS_AS_RECIPES_READ_THEM)]
    assert sorted((rank, comm, *rest) for rank, comm, _, _, *rest in rows) == sorted(
        query(exported / "job.db", "SELECT rank, comm, data_type, count, duration_ns FROM ops"))
    durations = defaultdict(list)
    for rank, comm, name, kind, _, _, duration in rows:
        assert name.startswith(kind) and kind in ("hcom_allReduce_", "hcom_allGather_", "hcom_reduceScatter_")
        durations[comm, name].append((duration, rank))
    assert {len(of_op) for of_op in durations.values()} == {len(RANKS)}
    votes = Counter(first[1] for first, second, *_ in map(sorted, durations.values()) if 2 * first[0] < second[0])
    assert set(votes) == {5}


def test_steps_hosts_and_groups_are_in_the_profilers_database(exported):
    for rank in RANKS:
        path = profiler_db(exported / "profiles", rank)
        assert query(path, "SELECT id, count(*) FROM STEP_TIME step JOIN CANN_API launch"
                           " ON launch.startNs BETWEEN step.startNs AND step.endNs GROUP BY id") == query(
            exported / "job.db", f"SELECT step, count(*) FROM ops WHERE rank = {rank} GROUP BY step")
        assert query(path, "SELECT * FROM RANK_DEVICE_MAP") == [(rank, rank % 4)]
        assert query(path, "SELECT hostName FROM HOST_INFO") == [(f"node{rank // 4}",)]
        [(name, value)] = query(path, "SELECT * FROM META_DATA")
        assert {name: json.loads(value)} == json.loads((path.parents[1] / "profiler_metadata.json").read_text())


def test_analysis_db_has_the_figures_of_the_text_form(exported):
    for rank in RANKS:
        folder = results_of(exported / "profiles", rank)

        def entries(name):
            return {(step, section, key): entry for step, sections in json.loads((folder / name).read_text()).items()
                    for section, by_key in sections.items() for key, entry in by_key.items()}

        def stored(columns, table):
            return set(query(folder / "analysis.db",
                             f"SELECT step, type, hccl_op_name || '@' || group_name, {columns} FROM {table}"))

        ops = entries("communication.json")
        assert ops and stored("elapse_time, transit_time, wait_time", "CommAnalyzerTime") == {
            (*key, *(one["Communication Time Info"][f"{name} Time(ms)"] for name in ("Elapse", "Transit", "Wait")))
            for key, one in ops.items()}
        assert stored("transport_type, transit_size, transit_time", "CommAnalyzerBandwidth") == {
            (*key, transport, moved["Transit Size(MB)"], moved["Transit Time(ms)"]) for key, one in ops.items()
            for transport, moved in one["Communication Bandwidth Info"].items() if moved["Transit Size(MB)"]}
        assert stored("src_rank || '-' || dst_rank, transport_type, transit_size", "CommAnalyzerMatrix") == {
            (*key, ranks, link["Transport Type"], link["Transit Size(MB)"])
            for key, links in entries("communication_matrix.json").items() for ranks, link in links.items()}
        _, *steps = (line.split(",") for line in (folder / "step_trace_time.csv").read_text().splitlines())
        assert query(folder / "analysis.db", "SELECT * FROM StepTraceTime") == [
            (step, *map(float, values)) for step, *values in steps]


def test_our_own_readers_take_each_op_once_and_as_the_hosts(exported, hccl_diag, tmp_path):
    hccl_diag("export", exported / "profiles", "--format", "sqlite", "-o", tmp_path / "again.db")
    ops = "SELECT rank, kind, bytes, begin_ns, end_ns FROM ops ORDER BY rank, begin_ns"
    assert query(tmp_path / "again.db", ops) == query(exported / "job.db", ops)
    slow = json.loads(hccl_diag("slow", exported / "profiles", "--json", status=None).stdout)
    assert [culprit["rank"] for culprit in slow["culprits"]] == [5] and slow["timing"] == "completion"
    assert any("derived from host times" in caveat for caveat in slow["caveats"])


def test_a_pipeline_has_the_same_findings_after_an_export(generate_job, hccl_diag, tmp_path):
    generate_job(tmp_path / "job", "--tensor=2", "--data=4", "--pipeline=2", "--steps=4", "--tasks",
                 "--fault=straggler,rank=5")
    hccl_diag("export", tmp_path / "job", "--format", "ascend-pt", "-o", tmp_path / "profiles")
    for source in ("job", "profiles"):
        slow = json.loads(hccl_diag("slow", tmp_path / source, "--json", status=None).stdout)
        assert [(finding["kind"], finding["ranks"]) for finding in slow["findings"]] == [("rank", [5])]


def test_launch_times_come_back_as_launch_times(generate_job, hccl_diag, tmp_path):
    generate_job(tmp_path / "job", "--steps=2", "--launch-only")
    hccl_diag("export", tmp_path / "job", "--format", "ascend-pt", "-o", tmp_path / "profiles")
    assert "Times are launch-only" in hccl_diag("summary", tmp_path / "profiles").stdout


@pytest.mark.parametrize("tasks, transport", [
    ([task("Dpu_Notify_Record", 0, 5, peer=1, link=ROCE, bytes=4096),
      task("Dpu_Write_With_Notify", 10, 5, peer=1, link=ROCE, bytes=4096)], "RDMA"),
    ([task("RDMASend", 0, 5, peer=1, bytes=4096), task("RDMASend", 10, 5, peer=1, bytes=4)], "RDMA"),
    ([task("Memcpy", 0, 5, peer=1, link=UNKNOWN, bytes=4096)], "SDMA")])
def test_only_data_counts_as_traffic(record_rank, hccl_diag, tmp_path, tasks, transport):
    hccl_diag("export", record_rank(op(*tasks)), "--format", "ascend-pt", "-o", tmp_path / "profiles")
    assert query(results_of(tmp_path / "profiles", 0) / "analysis.db",
                 "SELECT transport_type, transit_size FROM CommAnalyzerBandwidth") == [(transport, 0.004096)]
