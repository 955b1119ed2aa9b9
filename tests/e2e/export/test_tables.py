"""`export --format sqlite` and `csv`."""

import csv
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from scripted_capture import HCCS, op, task

TABLES = ["ops", "tasks", "members", "ranks", "breakdown", "kernels", "idle_gaps"]
ODD_NAME = "a,\"b\"'); DROP TABLE ops; --\nc"


@pytest.fixture
def job(record_rank):
    return record_rank(
        op(task("Memcpy", 0, 10, peer=1, link=HCCS, bytes=5 << 30)), op(kind=4, peer=1, comm=ODD_NAME, step=12),
        op(type=255, ends="never"), comms=[("world", 2, [0, 1, 2, 3], 6), (ODD_NAME, 0, [2, 3], 6)])


@pytest.fixture
def database(job, hccl_diag, tmp_path):
    hccl_diag("export", job, "--format", "sqlite", "-o", tmp_path / "job.db")
    with closing(sqlite3.connect(tmp_path / "job.db")) as connection:
        yield connection


def test_ops_have_global_ranks_and_null_for_what_is_unknown(database):
    assert database.execute("SELECT rank, comm, point_to_point, number, kind, state, duration_ns = end_ns - begin_ns,"
                            " data_type, peer, comm_peer, step FROM ops").fetchall() == [
        (2, "world", 0, 1, "AllReduce", "completed", 1, "FP32", None, None, None),
        (2, ODD_NAME, 1, 1, "Send", "completed", 1, "FP32", 3, 1, 12),
        (2, "world", 0, 2, "AllReduce", "open", None, None, None, None, 12)]


def test_tasks_join_their_op(database):
    assert database.execute("SELECT kind, type, tasks.bytes, link, tasks.peer, source, notify FROM tasks"
                            " JOIN ops USING (rank, comm, point_to_point, number)").fetchall() == [
        ("AllReduce", "Memcpy", 5 << 30, "HCCS", 1, "0x8000000000000010", None)]


def test_members_and_ranks_describe_the_job(database):
    assert database.execute("SELECT comm_rank, rank FROM members WHERE size = 2").fetchall() == [(0, 2), (1, 3)]
    assert database.execute("SELECT rank, exit_status, lost, damaged FROM ranks").fetchall() == [(2, 0, 0, 0)]


def test_csv_has_the_same_tables(job, database, hccl_diag, tmp_path):
    hccl_diag("export", job, "--format", "csv", "-o", tmp_path / "tables")
    for table in TABLES:
        rows = database.execute(f"SELECT * FROM {table}")
        expected = [[column[0] for column in rows.description],
                    *(["" if value is None else str(value) for value in row] for row in rows)]
        with open(tmp_path / "tables" / f"{table}.csv", newline="") as file:
            assert list(csv.reader(file)) == expected


def test_the_manual_describes_every_column_and_its_queries_run(database):
    manual = (Path(__file__).resolve().parents[3] / "docs" / "export.md").read_text()
    for table in TABLES:
        section = manual.split(f"### `{table}`")[1].split("\n#")[0]
        columns = [column[0] for column in database.execute(f"SELECT * FROM {table}").description]
        assert [column for column in columns if f"`{column}`" not in section] == []
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert queries and all(database.execute(query).fetchall() for query in queries)


@pytest.mark.parametrize("name, stored", [("a\udcff", "a\ufffd"), ("通\udce4\udcbf", "通\ufffd\ufffd")])
def test_every_database_holds_utf8_whatever_bytes_a_name_has(record_rank, hccl_diag, tmp_path, name, stored):
    job = record_rank(op(task("Memcpy", 0, 10), comm=name), comms=[(name, 0, [0], 0)])
    out = tmp_path / "out"
    for form, path in (("sqlite", "job.db"), ("csv", "tables"), ("ascend-pt", "profiles")):
        hccl_diag("export", job, "--format", form, "-o", out / path)
    holders = set()
    for path in out.rglob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            for [table] in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                if any(stored in row for row in database.execute(f"SELECT * FROM {table}").fetchall()):
                    holders.add(table)
    assert holders == {"ops", "tasks", "members", "STRING_IDS"}
    with open(out / "tables" / "ops.csv", encoding="utf-8", newline="") as file:
        assert [row["comm"] for row in csv.DictReader(file)] == [stored]
