import csv
import gzip
import json
import math
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from ascend_profiles import GROUP_ID, GROUP_NAME, write_job, write_tables

ALL_RANKS = "(0, 1, 2, 3, 4, 5, 6, 7)"
TOTAL = f"Total Op Info@{GROUP_ID}"


@pytest.fixture
def cluster(hccl_diag, tmp_path):
    """Runs the command, and returns its output folder and what it printed to standard error."""

    def run(profiles, *options, name="out"):
        done = hccl_diag("cluster", profiles, "-o", tmp_path / name, *options)
        return tmp_path / name / "cluster_analysis_output", done.stderr

    return run


def query(folder, sql):
    with closing(sqlite3.connect(f"file:{folder}/cluster_analysis.db?immutable=1", uri=True)) as database:
        return database.execute(sql).fetchall()


def load(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


class Near(float):
    """Sums may differ in their last bits."""

    def __eq__(self, other):
        return math.isclose(self, other, rel_tol=1e-12) if abs(self) < 1e12 else float(self) == other

    def __repr__(self):
        return f"{self:.6g}"


def comparable(value):
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [comparable(item) for item in value]
    return Near(value) if isinstance(value, (int, float)) else value


def unordered(rows):
    return sorted(comparable(rows), key=str)


def content_of(folder):
    content = {}
    for path in folder.iterdir():
        if path.suffix == ".csv":
            headings, *rows = csv.reader(path.read_text().splitlines())
            content[path.name] = headings, sorted(rows)
        elif path.name == "communication_group.json":
            content[path.name] = {key: unordered(rows) for key, rows in load(folder, path.stem).items()}
        elif path.suffix == ".json":
            content[path.name] = comparable(load(folder, path.stem))
        else:
            for (table,) in query(folder, "SELECT name FROM sqlite_master WHERE type = 'table'"):
                columns = [f'"{name}"' for (name,) in query(folder, f"SELECT name FROM pragma_table_info('{table}')")]
                compared = ", ".join(name for name in columns if name != '"profilePath"')
                content[table] = columns, unordered(query(folder, f"SELECT {compared} FROM {table}"))
    return content


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("case", ["pp2dp2-4rank.text", "pp2dp2-4rank.db", "ddp-text-level1", "ddp-db-level1",
                                  "ddp-text-level0"])
def test_real_profiles_give_the_results_of_msprof_analyze(cluster, shared_dir, tmp_path, case):
    samples = shared_dir / "samples" / "ascend"
    profiles = samples / case.split(".")[0]
    if case.endswith(".text"):
        profiles = shutil.copytree(profiles, tmp_path / "text", ignore=shutil.ignore_patterns("*.db"))
    assert content_of(cluster(profiles)[0]) == content_of(samples / "expected" / case)


@pytest.mark.parametrize("form, step", [("text", "step1"), ("msprof-text", "step"), ("timeline", "step")])
def test_text_totals_add_up_times_and_traffic(cluster, tmp_path, form, step):
    out, warnings = cluster(write_job(tmp_path / "job", form))
    ops = load(out, "cluster_communication")[ALL_RANKS][step]
    total = comparable(ops[TOTAL]["0"])
    assert len(ops) == 21 and not warnings
    assert total["Communication Time Info"].items() >= {
        "Elapse Time(ms)": 54, "Transit Time(ms)": 44, "Wait Time(ms)": 10, "Wait Time Ratio": 0.1852}.items()
    assert total["Communication Bandwidth Info"]["HCCS"] == {
        "Transit Size(MB)": 800, "Transit Time(ms)": 44, "Bandwidth(GB/s)": 18.1818,
        "Size Distribution": {"40.0": [20, 44]}}
    assert load(out, "cluster_communication_matrix")[ALL_RANKS][step][TOTAL]["7-0"]["Bandwidth(GB/s)"] == 18.1818


@pytest.mark.parametrize("form", ["database", "msprof-database"])
def test_database_totals_add_up_and_the_input_stays_as_it_was(cluster, tmp_path, form):
    before = files_in(write_job(tmp_path / "job", form))
    out, _ = cluster(tmp_path / "job")

    def totals(table, columns, condition):
        return query(out, f"SELECT {columns} FROM ClusterCommunication{table} "
                          f"WHERE hccl_op_name = 'Total Op Info' AND {condition}")

    assert totals("Time", "elapsed_time, wait_time_ratio", "rank_id = 0") == [(54, 0.1852)]
    assert totals("Bandwidth", "band_type, transit_size, count", "rank_id = 0") == [("HCCS", 800, 20), ("SDMA", 800, 0)]
    assert totals("Matrix", "transit_time", "src_rank = 7 AND dst_rank = 0") == [(44,)]
    assert query(out, "SELECT * FROM HostInfo") == [("0", "node0"), ("1", "node1")]
    assert files_in(tmp_path / "job") == before


def test_msprof_links_per_op_become_statistics_and_its_timeline_step_times(cluster, tmp_path):
    out, _ = cluster(write_job(tmp_path / "job", "msprof-text"))
    matrix = load(out, "cluster_communication_matrix")[ALL_RANKS]["step"]
    assert matrix[f"allreduce-top1@{GROUP_ID}"]["0-1"]["Bandwidth(GB/s)"] == 20
    assert matrix[f"allreduce-bottom1@{GROUP_ID}"]["0-1"]["Op Name"] == "hcom_allReduce__612_7_1"
    steps = (out / "cluster_step_trace_time.csv").read_text().splitlines()
    assert steps[1] == ",rank,0,2000.0,54000.0,0.0,54000.0,0.0,56000.0,0.0,54000.0,0.0"


def test_rdma_and_older_names_pass_through_unchanged(cluster, tmp_path):
    job = write_job(tmp_path / "job", transport="RDMA", name_format="hcom_allReduce__612_{}")
    ops = load(cluster(job)[0], "cluster_communication")[ALL_RANKS]["step1"]
    stored = load(job / "rank3_ascend_pt" / "ASCEND_PROFILER_OUTPUT", "communication")["step1"]["collective"]
    assert {key: ranks["3"] for key, ranks in ops.items() if key != TOTAL} == stored
    assert ops[TOTAL]["3"]["Communication Bandwidth Info"]["RDMA"]["Transit Size(MB)"] == 800


@pytest.mark.parametrize("form", ["text", "database"])
def test_slow_rank_votes_for_the_late_rank(cluster, tmp_path, form):
    out, _ = cluster(write_job(tmp_path / "job", form), "-m", "slow_rank")
    assert query(out, "SELECT * FROM SlowRank") == [(5, 20)]
    assert query(out, "SELECT SlowRank, OpName, Count, MeanNs, round(StdNs, 2), Q1Ns FROM SlowOpStats") == [
        ("5", f"hcom_allReduce__612_{index}_1", 8, 2466.25 + longer, 189.88, 2507.5 + longer)
        for index, longer in enumerate([0] * 7 + [4000] + [0] * 12)]


def test_slow_link_reports_the_uneven_bucket_beside_earlier_tables(cluster, tmp_path):
    cluster(write_job(tmp_path / "job", "database"))
    out, _ = cluster(tmp_path / "job", "-m", "slow_link")
    columns = "opTypeRelatedRanksDataSize, Count, MeanNs, round(StdNs, 2), round(offsetRatio, 4)"
    assert query(out, f"SELECT {columns} FROM SlowLinkSum") == [
        ("hcom_allReduce_8_40000000", 160, 2_200_000, 874_516.94, 4.3453)]
    assert query(out, "SELECT count(*) FROM SlowLinkOps") == [(160,)]
    assert query(out, "SELECT count(*) FROM ClusterCommunicationTime") == [(168,)]


def test_a_mode_writes_its_files_and_removes_those_of_an_earlier_run(hccl_diag, tmp_path):
    job = write_job(tmp_path / "job")
    for mode, name in ("communication_time", "cluster_communication.json"), ("communication_matrix",
                                                                             "cluster_communication_matrix.json"):
        hccl_diag("cluster", "-d", job, "-m", mode)
        assert {path.name for path in (job / "cluster_analysis_output").iterdir()} == {
            name, "communication_group.json", "cluster_step_trace_time.csv"}


@pytest.mark.parametrize("form", ["text", "database", "msprof-text"])
def test_gzipped_files_give_the_same_result(cluster, tmp_path, form):
    plain = content_of(cluster(write_job(tmp_path / "job", form), name="plain")[0])
    for path, content in files_in(tmp_path / "job").items():
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(content))
        path.unlink()
    assert content_of(cluster(tmp_path / "job")[0]) == plain


def test_files_saved_on_windows_give_the_same_result(cluster, tmp_path):
    plain = content_of(cluster(write_job(tmp_path / "job"), name="plain")[0])
    for path, content in files_in(tmp_path / "job").items():
        text = content.decode()
        if path.suffix == ".csv":
            text = text.replace(",", ";").replace(".", ",").upper()
        else:
            text = json.dumps(json.loads(text), indent=1)
        path.write_text(text, encoding="utf-16", newline="\r\n")
    assert content_of(cluster(tmp_path / "job")[0]) == plain


@pytest.mark.parametrize("damage, cause", [
    (lambda content: content[:5000], "the JSON is cut short"),
    (lambda content: b'{"name": "a package"}', "is not a communication file"),
    (lambda content: content.replace(b"6.0", b'"six"'), '"Transit Time(ms)" is not a number'),
    (lambda content: b"[" * 100_000 + b"]" * 100_000, "is nested deeper than the limit of 64"),
    (lambda content: gzip.compress(content)[:-100], "the gzip data is cut short"),
    (lambda content: b"", "is empty"),
])
def test_a_bad_file_is_named_and_the_other_ranks_are_analysed(cluster, tmp_path, damage, cause):
    path = write_job(tmp_path / "job") / "rank2_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "communication.json"
    path.write_bytes(damage(path.read_bytes()))
    out, warnings = cluster(tmp_path / "job")
    assert f"{path}: {cause}" in warnings
    assert list(load(out, "cluster_communication")[ALL_RANKS]["step1"][TOTAL]) == list("0134567")


def test_a_damaged_database_is_named_and_the_text_beside_it_is_used(cluster, tmp_path):
    write_job(tmp_path / "job", "text")
    path = write_job(tmp_path / "job", "database") / "rank2_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "analysis.db"
    path.write_bytes(path.read_bytes()[:6000])
    out, warnings = cluster(tmp_path / "job")
    assert f"{path}: database disk image is malformed" in warnings
    assert query(out, "SELECT count(*) FROM ClusterCommunicationTime WHERE rank_id = 2") == [(21,)]


def test_a_file_past_the_limit_is_refused_unread(cluster, tmp_path):
    path = write_job(tmp_path / "job") / "rank2_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "communication.json"
    with path.open("ab") as file:
        file.truncate(2 << 30)
    assert f"{path}: holds more than 1024 MiB" in cluster(tmp_path / "job")[1]


def test_a_missing_rank_is_stated_and_its_links_are_left_out(hccl_diag, tmp_path):
    shutil.rmtree(write_job(tmp_path) / "rank3_ascend_pt")
    assert "no profile of rank 3" in hccl_diag("cluster", tmp_path).stdout
    matrix = load(tmp_path / "cluster_analysis_output", "cluster_communication_matrix")
    links = matrix["(0, 1, 2, 4, 5, 6, 7)"]["step1"][TOTAL]
    assert "1-2" in links and "2-3" not in links


def test_members_listed_in_the_databases_place_ranks_that_have_no_profile_or_link_to_themselves(cluster, tmp_path):
    job = write_job(tmp_path / "job", "database", ranks=3)
    shutil.rmtree(job / "rank2_ascend_pt")
    groups = {GROUP_NAME: {"group_name": "dp", "global_ranks": [0, 1, 9]}}
    for rank in 0, 1:
        output = job / f"rank{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
        write_tables(output / f"ascend_pytorch_profiler_{rank}.db",
                     META_DATA=[{"name": "parallel_group_info", "value": json.dumps(groups)}])
        with closing(sqlite3.connect(output / "analysis.db")) as database, database:
            database.execute("DELETE FROM CommAnalyzerMatrix WHERE src_rank = dst_rank")
    out, warnings = cluster(job)
    assert not warnings
    assert query(out, "SELECT src_rank, dst_rank FROM ClusterCommunicationMatrix "
                      "WHERE hccl_op_name = 'Total Op Info'") == [(0, 1), (1, 9)]


def test_links_from_the_database_of_msprof_are_filed_under_the_whole_type(cluster, tmp_path):
    out, _ = cluster(write_job(tmp_path / "job", "msprof-database", name_format="hcom_reduceScatter__612_{}_1"))
    assert query(out, "SELECT DISTINCT hccl_op_name FROM ClusterCommunicationMatrix "
                      "WHERE hccl_op_name LIKE '%-total'") == [("hcom_reduceScatter-total",)]


def test_a_total_over_older_links_per_op_has_the_transport_of_the_last(cluster, tmp_path):
    path = write_job(tmp_path / "job", ranks=1) / "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/communication_matrix.json"
    links = {f"hcom_allReduce__612_{index}@{GROUP_ID}": {"0-0": {"Transport Type": transport, "Transit Size(MB)": 2}}
             for index, transport in enumerate(("LOCAL", "HCCS"))}
    path.write_text(json.dumps({"step1": {"collective": links}}))
    total = load(cluster(tmp_path / "job")[0], "cluster_communication_matrix")["(0,)"]["step1"][TOTAL]["0-0"]
    assert (total["Transport Type"], total["Transit Size(MB)"]) == ("HCCS", 4)


def test_a_row_of_units_is_no_step(cluster, tmp_path):
    path = write_job(tmp_path / "job", ranks=1) / "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/step_trace_time.csv"
    path.write_text("Step,Computing\n-,-\n1,7\n")
    steps = (cluster(tmp_path / "job")[0] / "cluster_step_trace_time.csv").read_text().splitlines()
    assert steps[1:] == ["1,rank,0,7.0"]


def test_a_folder_that_msprof_has_not_exported_is_named_once(hccl_diag, tmp_path):
    shutil.rmtree(next(write_job(tmp_path, "msprof-database", ranks=1).glob("*/analyze")))
    next(tmp_path.glob("*/msprof_*.db")).unlink()
    assert hccl_diag("cluster", tmp_path, status=2).stderr.count("holds only raw data") == 1


def test_a_directory_without_profiles_is_an_error_and_nothing_is_written(hccl_diag, tmp_path):
    assert "holds no capture, Ascend profile" in hccl_diag("cluster", tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_capture_and_its_export_give_the_same_four_files(hccl_diag, cluster, build_dir, tmp_path):
    generator = build_dir / "bin" / "generate-job"
    subprocess.run([generator, "-o", tmp_path / "job", "--tensor=2", "--data=2", "--pipeline=2", "--steps=2"],
                   check=True, capture_output=True)
    hccl_diag("export", tmp_path / "job", "--format", "ascend-pt", "-o", tmp_path / "profiles")
    direct, warnings = cluster(tmp_path / "job", name="direct")
    assert len(content_of(direct)) == 4 and not warnings
    assert [0, 1] in load(direct, "communication_group")["collective"]
    assert content_of(cluster(tmp_path / "profiles")[0]) == content_of(direct)
