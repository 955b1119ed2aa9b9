"""The libraries send libprofapi what HCCL's own code sent it."""

import json
from pathlib import Path

import pytest
from compare_records import first_difference

GOLDENS = Path(__file__).resolve().parents[2] / "data" / "hccl"


def scenarios_of(side):
    paths = [path for path in sorted(GOLDENS.glob("[0-9]*.scenario.jsonl"))
             if json.loads(path.read_text().splitlines()[0])["side"] == side]
    assert paths
    return pytest.mark.parametrize("scenario", paths, ids=lambda path: path.name.split(".")[0])


@scenarios_of("host")
def test_host_matches_hccl(run_replay, scenario, threads):
    assert first_difference(scenario, run_replay(scenario, settings=threads).stdout.splitlines()) is None


@scenarios_of("device")
def test_device_matches_hccl(run_replay, scenario):
    assert first_difference(scenario, run_replay(scenario).stdout.splitlines()) is None


def test_a_capture_changes_nothing_for_msprof(run_replay, tmp_path):
    scenario = GOLDENS / "04_offload_replay.scenario.jsonl"
    done = run_replay(scenario, settings={"HCCL_DIAG_OUTPUT": str(tmp_path)})
    assert first_difference(scenario, done.stdout.splitlines()) is None
    assert any(tmp_path.iterdir())


def test_the_comparison_sees_one_wrong_field(run_replay):
    scenario = GOLDENS / "01_eager_all_on.scenario.jsonl"
    lines = run_replay(scenario).stdout.replace('"notifyID":105', '"notifyID":106').splitlines()
    assert "106" in first_difference(scenario, lines)
