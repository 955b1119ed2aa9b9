"""`hang` on asynchronous jobs, while they hang."""

import time

import pytest
from simulated_jobs import MANY_OPS, concurrently, culprits

DEEP = f"{MANY_OPS} --fault-op=249"
NAMED = {
    "card": "--fault=stuck-card",
    "card_rank_0_synchronises_more": "--fault=stuck-card --sync=1,4 --fault-step=5",
    "card_never_synchronises": "--fault=stuck-card --sync=0",
    "card_overlap": "--fault=stuck-card --overlap --fault-op=3",
    "card_many_ops": f"--fault=stuck-card {DEEP}",
    "card_thousands_ahead": f"--fault=stuck-card {DEEP} --sync=0 --queue=60000",
    "card_full_queue": f"--fault=stuck-card {DEEP} --sync=0 --task-queue",
    "card_old_runtime": "--fault=stuck-card --runtime=old --sync=1,4",
    "card_untimed_runtime": "--fault=stuck-card --runtime=untimed --sync=1,4",
    "card_in_pipeline": "--fault=stuck-card --stages=4 --fault-op=3",
    "card_in_grouped_pipeline": "--fault=stuck-card --stages=4 --ranks=8 --messages=group --fault-op=3",
    "card_between_replays": "--fault=stuck-card --graph",
    "card_after_resume": "--fault=stuck-card --resume-step=2 --fault-step=6",
    "failed_card": "--fault=failed-card",
    "failed_card_many_ops": f"--fault=failed-card {DEEP} --sync=1,4",
    "host": "--fault=stuck-host",
    "host_rank_0_synchronises_more": "--fault=stuck-host --sync=1,4 --fault-step=5 --sync-call=event",
    "host_many_ops": f"--fault=stuck-host {DEEP} --task-queue",
    "host_stops_replaying": "--fault=stuck-host --graph",
    "host_after_resume": "--fault=stuck-host --resume-step=2 --fault-step=6",
    "stage_batches": "--fault=stuck-host --stages=4",
    "stage_groups": "--fault=stuck-host --stages=4 --messages=group --fault-op=3",
    "stage_plain_gpipe": "--fault=stuck-host --stages=4 --messages=plain --schedule=gpipe --sync=0",
    "stage_data_parallel": "--fault=stuck-host --stages=2 --fault-op=2",
    "exit": "--fault=exit",
    "exit_launch_only": "--fault=exit --completion=0",
    "first_creation": "--fault=missing-first",
    "first_creation_unnamed": "--fault=missing-first --world-name=unnamed",
    "first_creation_in_group": "--fault=missing-first --create-in-group",
    "later_creation": "--fault=missing-later",
    "later_creation_many_ops": f"--fault=missing-later {MANY_OPS} --sync=0",
}
UNSEEN = {
    "launch_only_card": "--completion=0 --fault=stuck-card",
    "launch_only_card_rank_0_synchronises_more": "--completion=0 --fault=stuck-card --sync=1,4 --fault-step=5",
    "launch_only_host": "--completion=0 --fault=stuck-host",
    "queryless_card": "--runtime=queryless --fault=stuck-card --sync=1,4 --fault-step=5",
    "fused_card": "--fused --fault=stuck-card",
}
RUNNING = {
    "rank_0_synchronises_more": "--sync=1,4",
    "host_far_ahead": "--sync=0 --queue=60000",
    "pipeline": "--stages=4",
    "replays": "--graph",
    "resumed": "--resume-step=2",
    "created_in_group": "--create-in-group",
    "fused": "--fused",
}


@pytest.fixture(scope="module")
def results(jobs):
    def diagnose(name, words):
        if name in NAMED:
            return jobs.hang(name, words)
        with jobs.running(name, f"--steps=2000 {words}"):
            time.sleep(3.5)
            return jobs.ask("hang", name, "--stall=1s" if name in UNSEEN else "--stall=2s")

    return concurrently(diagnose, NAMED | UNSEEN | RUNNING)


@pytest.mark.parametrize("name", NAMED)
def test_the_rank_that_stopped_is_named_alone(results, name):
    result = results[name].result()
    assert culprits(result) == [2], result["summary"]


def test_a_failed_card_s_code_and_its_meaning_are_reported_also_once_the_job_is_killed(jobs, results):
    for result in (results["failed_card"].result(), jobs.ask("hang", "failed_card")):
        assert culprits(result) == [2] and "507015" in result["summary"] and "AI core" in result["summary"]


def test_a_stuck_card_and_a_stuck_host_are_told_apart(results):
    card, host = (results[name].result()["culprits"][0]["state"] for name in ("card", "host"))
    assert card != host


@pytest.mark.parametrize("name", UNSEEN)
def test_without_evidence_from_the_cards_there_is_no_culprit(results, name):
    result = results[name].result()
    assert culprits(result) == [] and result["verdict"] != "healthy", result["summary"]


def test_launch_times_make_the_silent_rank_a_suspect_and_name_the_option_that_settles_it(jobs, results):
    assert results["launch_only_host"].result()["suspects"] == [2]
    assert "--completion" in jobs.tool("hang", jobs.folder / "launch_only_host", status=None).stdout


def test_the_traffic_of_fused_operators_is_said_to_be_unseen(results):
    assert any("fused" in caveat.lower() for caveat in results["fused_card"].result()["caveats"])


@pytest.mark.parametrize("name", RUNNING)
def test_a_running_job_is_healthy(results, name):
    result = results[name].result()
    assert (result["verdict"], culprits(result), result["suspects"]) == ("healthy", [], []), result["summary"]
