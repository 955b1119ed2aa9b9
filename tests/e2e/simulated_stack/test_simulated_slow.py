"""`slow` on asynchronous jobs. A fault's true cost is the time that the same job wins without it."""

import pytest
from simulated_jobs import MANY_OPS, concurrently, culprits

PIPELINE = "--stages=4 --steps=10 --compute-ms=6"
JOBS = {
    "in_step": "",
    "rank_0_synchronises_more": "--sync=1,4",
    "never_synchronises": "--sync=0",
    "overlap": "--overlap --op-ms=3",
    "overlap_and_rank_0_synchronises_more": "--overlap --op-ms=3 --sync=1,4",
    "many_ops": f"{MANY_OPS} --steps=10",
    "far_ahead": f"{MANY_OPS} --steps=10 --sync=0 --queue=60000",
    "full_queue": "--sync=0 --queue=64",
    "events": "--sync=2,3,1,0 --sync-call=event",
    "device": "--sync=4,1 --sync-call=device",
    "memcpy": "--sync=1,4 --sync-call=memcpy",
    "timeout": "--sync=1,4 --sync-call=timeout",
    "task_queue": "--task-queue --compute-ms=8",
    "old_runtime": "--runtime=old --sync=1,4",
    "pipeline": PIPELINE,
    "gpipe": f"{PIPELINE} --schedule=gpipe --messages=group --sync=0,0,0,1",
    "data_parallel_pipeline": f"{PIPELINE} --ranks=8 --messages=plain",
    "graph": "--graph",
    "resume": "--resume-step=5",
    "no_launcher": "--launcher=none --pairs",
}
FAULTS = {"card": "--fault=slow-card --factor=2", "host": "--fault=slow-host --delay-ms=120"}
SLOW = [(name, "card") for name in JOBS if name not in ("device", "timeout", "graph")] + [
    (name, "host") for name in ("in_step", "rank_0_synchronises_more", "never_synchronises", "overlap", "many_ops",
                                "memcpy", "task_queue", "pipeline", "data_parallel_pipeline")]
WITHOUT_CARD_TIMES = {
    "launch_only": "--completion=0 --sync=1,4",
    "launch_only_card": "--completion=0 --sync=1,4 --fault=slow-card",
    "launch_only_card_in_step": "--completion=0 --fault=slow-card",
    "launch_only_host": "--completion=0 --fault=slow-host",
    "queryless_card": "--runtime=queryless --sync=1,4 --fault=slow-card",
}
OTHERS = {
    "untimed_card": "--runtime=untimed --sync=1,4 --fault=slow-card",
    "graph_card": "--graph --fault=slow-card",
    "fused_card": "--fused --fault=slow-card",
    "link": "--fault=slow-link --factor=3",
}


@pytest.fixture(scope="module")
def runs(jobs):
    def run(name, words):
        return jobs.run(name, words), jobs.ask("slow", name)

    faulty = {f"{name}_{where}": f"{JOBS[name]} {FAULTS[where]}" for name, where in SLOW}
    return concurrently(run, JOBS | faulty | WITHOUT_CARD_TIMES | OTHERS)


@pytest.mark.parametrize("name", JOBS)
def test_a_healthy_job_is_healthy_however_it_synchronises(jobs, runs, name):
    _, result = runs[name].result()
    assert (result["verdict"], culprits(result), result["suspects"]) == ("healthy", [], [])
    assert jobs.ask("hang", name)["verdict"] == "healthy"


@pytest.mark.parametrize("name, where", SLOW)
def test_a_slow_card_or_host_is_named_alone(runs, name, where):
    _, result = runs[f"{name}_{where}"].result()
    assert [(culprit["rank"], culprit["where"]) for culprit in result["culprits"]] == [(2, where)]


@pytest.mark.parametrize("name, where", SLOW)
def test_its_cost_is_the_time_that_the_job_wins_without_it(runs, name, where):
    (healthy_ms, _), (faulty_ms, result) = runs[name].result(), runs[f"{name}_{where}"].result()
    assert result["culprits"][0]["cost_ms"] == pytest.approx(faulty_ms - healthy_ms, rel=0.15)


@pytest.mark.parametrize("name", WITHOUT_CARD_TIMES)
def test_launch_times_alone_give_no_culprit_and_no_cost(runs, name):
    _, result = runs[name].result()
    assert (result["verdict"], result["culprits"], result["findings"]) == ("unknown", [], [])


def test_launch_times_make_a_late_host_a_suspect_and_name_the_option_that_settles_it(jobs, runs):
    assert runs["launch_only_host"].result()[1]["suspects"] == [2]
    assert "--completion" in jobs.tool("slow", jobs.folder / "launch_only_host", status=None).stdout


@pytest.mark.parametrize("name", ["untimed_card", "graph_card", "fused_card"])
def test_a_slow_card_that_is_hard_to_see_puts_no_blame_on_another(runs, name):
    assert culprits(runs[name].result()[1]) in ([], [2])


def test_an_op_that_is_long_for_all_is_no_rank_s_fault(runs):
    assert culprits(runs["link"].result()[1]) == []
