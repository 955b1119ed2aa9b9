"""Ascend profiles as they really come. In each generated job, rank 5 is slow."""

import json

import pytest
from ascend_profiles import Job, timeline, write_job, write_json


@pytest.fixture
def slow(hccl_diag):
    def run(job):
        done = hccl_diag("slow", job, "--json")
        result = json.loads(done.stdout)
        return [culprit["rank"] for culprit in result["culprits"]], done.stderr + " ".join(result["caveats"])

    return run


@pytest.fixture
def calls(hccl_diag):
    return lambda job: [rank["calls"] for rank in json.loads(hccl_diag("summary", job, "--json").stdout)["ranks"]]


def test_a_timeline_that_begins_with_a_comma_is_read_with_a_warning(slow, tmp_path):
    for path in write_job(tmp_path, "level0").rglob("trace_view.json"):
        path.write_text("," + path.read_text()[1:])
    culprits, remarks = slow(tmp_path)
    assert culprits == [5] and "trace_view.json: begins with a comma" in remarks


@pytest.mark.parametrize("devices_per_folder, stamp", [(1, ""), (8, "_20230101120000")])
def test_a_file_for_each_iteration_gives_all_that_every_rank_has(slow, calls, tmp_path, devices_per_folder, stamp):
    for rank in range(8):
        device = tmp_path / f"PROF_00000{rank // devices_per_folder}_20230101120000000_ABCDEFGH" / f"device_{rank}"
        write_json(device / f"info.json.{rank}", {"rank_id": rank, "devices": str(rank)})
        events = list(timeline(Job(name_format="Default/AllReduce-op1_0"), rank, with_tasks=False))
        names = [one for one in events if one["ph"] == "M"]
        for iteration, op in enumerate((one for one in events if "AllReduce" in one["name"]), 1):
            if (rank, iteration) != (3, 2):
                write_json(device / "timeline" / f"msprof_{rank}_0_{iteration}{stamp}.json", names + [op])
    culprits, remarks = slow(tmp_path)
    assert culprits == [5] and "left out 1 iteration" in remarks and "raw data" not in remarks
    assert calls(tmp_path) == [19] * 8


@pytest.mark.parametrize("ranks, ops, start",
                         [(range(8), range(10, 20), 0), ([2], range(4, 9), 0), ([0, 5], [0], 12.5)])
@pytest.mark.parametrize("name_format", ["hcom_allReduce__612_{}_1", "hcom_allReduce__612_0_{}"])
def test_ops_with_impossible_times_are_left_out(slow, calls, tmp_path, ranks, ops, start, name_format):
    write_job(tmp_path, name_format=name_format)
    for rank in ranks:
        (path,) = tmp_path.glob(f"rank{rank}_*/*/communication.json")
        content = json.loads(path.read_text())
        stored = list(content["step1"]["collective"].values())
        for index in ops:
            stored[index]["Communication Time Info"]["Start Timestamp(us)"] = start
        write_json(path, content)
    culprits, remarks = slow(tmp_path)
    assert culprits == [5] and "impossible" in remarks
    assert calls(tmp_path) == [20 - len(ops) * (rank in ranks) for rank in range(8)]


@pytest.mark.parametrize("folders", [("a/host_1{}_20260301120000000", "b/host_2{}_20260301120001000"),
                                     ("host_1{}_20260301115959000", "host_2{}_20260301120001000"), ("a/{}", "b/{}")])
@pytest.mark.parametrize("command", ["slow", "cluster"])
def test_two_jobs_in_one_directory_are_refused(hccl_diag, tmp_path, folders, command):
    for folder in folders:
        for rank, path in enumerate(sorted(write_job(tmp_path / "new", ranks=2).iterdir())):
            target = tmp_path / f"{folder.format(rank)}_ascend_pt"
            target.parent.mkdir(exist_ok=True)
            path.rename(target)
    assert "two jobs" in hccl_diag(command, tmp_path, status=2).stderr


@pytest.mark.parametrize("case, culprit", [("leading-comma", 1), ("per-iteration-files", 1), ("zero-times", 2),
                                           ("two-jobs", 2)])
def test_the_reported_cases_name_their_rank(slow, shared_dir, case, culprit):
    profiles = shared_dir / "cases" / "verdicts" / f"profile-{case}" / "profiles"
    assert slow(profiles / "prefill" if case == "two-jobs" else profiles)[0] == [culprit]
