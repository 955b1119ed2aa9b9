"""`slow` and `diff` on generated captures and on Ascend profiles."""

import json
import re

import pytest
from ascend_profiles import write_job

SKEWED_CLOCKS = ("--clock-offset", 12, "--clock-drift", 100)
SIXTY_FOUR_RANKS = ("--tensor", 4, "--data", 4, "--pipeline", 4, "--steps", 12)


@pytest.fixture
def slow(hccl_diag):
    return lambda *arguments: json.loads(hccl_diag("slow", *arguments, "--json").stdout)


@pytest.fixture(scope="module")
def slow_from_step_20(generate_job, tmp_path_factory):
    """Steps take about 50 ms, so rank 3 gets slow after a second."""
    job = tmp_path_factory.mktemp("job")
    generate_job(job, "--pipeline", 1, "--steps", 40, "--no-step-marks", "--fault", "straggler,rank=3,step=20,factor=2")
    return job


def culprits(result):
    return [culprit["rank"] for culprit in result["culprits"]]


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_seeded_fault_is_blamed_on_its_rank_and_a_healthy_job_on_none(generate_job, slow, tmp_path, seed):
    job = (*SIXTY_FOUR_RANKS, *SKEWED_CLOCKS, "--seed", seed, *(["--launch-only"] if seed > 4 else []))
    truth = generate_job(tmp_path / "faulty", *job, "--fault", ("straggler", "stutter")[seed % 2])
    generate_job(tmp_path / "healthy", *job)
    faulty, healthy, named = slow(tmp_path / "faulty"), slow(tmp_path / "healthy"), [truth["faults"][0]["rank"]]
    assert (culprits(faulty), faulty["suspects"]) == (([], named) if seed > 4 else (named, []))
    assert (healthy["verdict"], healthy["suspects"]) == ("unknown" if seed > 4 else "healthy", [])
    if seed <= 4:
        assert faulty["findings"] == [{"kind": "rank", "ranks": named, "gain_ms": faulty["culprits"][0]["cost_ms"]}]
        assert faulty["findings"][0]["gain_ms"] == pytest.approx(truth["cost_ms"], rel=0.05)


def test_skewed_clocks_leave_the_verdict_unchanged(generate_job, slow, hccl_diag, tmp_path):
    generate_job(tmp_path / "true", *SIXTY_FOUR_RANKS, "--fault", "straggler")
    generate_job(tmp_path / "skewed", *SIXTY_FOUR_RANKS, *SKEWED_CLOCKS, "--fault", "straggler")
    true, skewed = slow(tmp_path / "true"), slow(tmp_path / "skewed")
    assert (culprits(skewed), skewed["victims"]) == (culprits(true), true["victims"])
    assert skewed["culprits"][0]["cost_ms"] == pytest.approx(true["culprits"][0]["cost_ms"], rel=0.01)
    assert 0 < skewed["clock_error_ms"] < 10
    shown = hccl_diag("slow", tmp_path / "skewed").stdout
    assert "Aligned 8 clocks from the ops to within" in shown
    assert float(re.search(r"on 8 hosts, ([\d.]+) s", shown)[1]) == pytest.approx(true["duration_ms"] / 1e3, rel=0.1)


def test_tasks_name_the_slow_link_of_a_ring(generate_job, slow, tmp_path):
    generate_job(tmp_path, "--tensor", 8, "--data", 1, "--pipeline", 1, "--tasks", "--fault", "slow-link,rank=5,peer=6")
    result = slow(tmp_path)
    assert (result["verdict"], result["culprits"]) == ("slow_link", [])
    assert [(link["from"], link["to"], link["link"]) for link in result["slow_links"]] == [(5, 6, "HCCS")]


def test_a_missing_rank_makes_the_verdict_unknown(generate_job, slow, tmp_path):
    generate_job(tmp_path, "--fault", "straggler,rank=6")
    for file in tmp_path.glob("rank6-*"):
        file.unlink()
    result = slow(tmp_path)
    assert (result["verdict"], result["culprits"], result["missing_ranks"]) == ("unknown", [], [6])


def test_ranks_that_were_left_out_make_the_verdict_unknown(slow, slow_from_step_20):
    assert slow(slow_from_step_20, "--ranks", "0-2")["verdict"] == "unknown"
    assert culprits(slow(slow_from_step_20, "--ranks", "1-3")) == [3]


def test_the_beginning_of_a_slowdown_is_found_from_inferred_steps(slow, hccl_diag, slow_from_step_20):
    result = slow(slow_from_step_20)
    assert result["steps_inferred"] and (result["slowdown"]["first_step"], result["slowdown"]["ranks"]) == (20, [3])
    assert "at inferred step 20" in hccl_diag("slow", slow_from_step_20).stdout
    assert slow(slow_from_step_20, "--until", "+900ms")["verdict"] == "healthy"
    assert culprits(slow(slow_from_step_20, "--last", "1s")) == [3]


def test_diff_compares_a_window_with_the_time_before_it(hccl_diag, slow_from_step_20):
    result = json.loads(hccl_diag("diff", slow_from_step_20, "--since", "+1.2s", "--json", status=1).stdout)
    assert result["new_culprits"] == [3]
    assert ("AllReduce", "tp1", "wait") in [(op["op"], op["communicator"], op["cause"]) for op in result["regressions"]]
    assert result["after"]["step_ms"] > 1.5 * result["before"]["step_ms"]

    early = ("--baseline-until", "+400ms", "--since", "+500ms", "--until", "+1s")
    assert "compare equal" in hccl_diag("diff", slow_from_step_20, *early).stdout
    assert "no earlier time" in hccl_diag("diff", slow_from_step_20, "--last", "1h", status=2).stderr
    assert "--since or --last" in hccl_diag("diff", slow_from_step_20, status=2).stderr


def test_diff_names_op_size_and_communicator_and_exits_with_1(generate_job, hccl_diag, tmp_path):
    generate_job(tmp_path / "a")
    generate_job(tmp_path / "b", "--seed", 2)
    generate_job(tmp_path / "c", "--seed", 3, "--fault", "slow-link,rank=4,peer=6")
    assert "compare equal" in hccl_diag("diff", tmp_path / "a", tmp_path / "b").stdout
    worst = json.loads(hccl_diag("diff", tmp_path / "a", tmp_path / "c", "--json", status=1).stdout)["regressions"][0]
    assert worst["op"] in ("AllGather", "ReduceScatter")
    assert (worst["bytes"], worst["communicator"], worst["cause"]) == (128 << 20, "dp2", "transfer")


@pytest.mark.parametrize("form", ["text", "level0", "database", "msprof-text"])
@pytest.mark.parametrize("ranks, late", [(8, (5,)), (8, (2, 5)), (8, ()), (2, (1,)), (3, (0,))])
def test_late_ranks_of_an_ascend_profile(slow, tmp_path, form, ranks, late):
    result = slow(write_job(tmp_path, form, ranks=ranks, late_ranks=late))
    assert (sorted(culprits(result)), result["slow_links"]) == (list(late), [])


@pytest.mark.parametrize("form", ["text", "timeline", "database"])
def test_a_slow_link_of_an_ascend_profile_is_no_late_rank(slow, hccl_diag, tmp_path, form):
    result = slow(write_job(tmp_path / "b", form, late_ranks=(), slow_senders={3: 4}))
    assert (result["verdict"], result["culprits"]) == ("slow_link", [])
    assert [link["ranks"] for link in result["slow_links"]] == [[3, 4]]
    hccl_diag("diff", write_job(tmp_path / "a", form, late_ranks=()), tmp_path / "b", status=1)


def test_a_real_pipeline_profile_has_uneven_stages_but_no_straggler(slow, shared_dir):
    result = slow(shared_dir / "samples" / "ascend" / "pp2dp2-4rank")
    assert (result["verdict"], result["culprits"]) == ("imbalance", [])
    assert [(finding["kind"], finding["ranks"]) for finding in result["findings"]] == [("stage", [2, 3])]
