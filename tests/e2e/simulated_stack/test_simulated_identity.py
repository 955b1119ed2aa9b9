"""Which job and rank a process is, when its launcher does not say or misleads."""

import json
import subprocess

import pytest
from simulated_jobs import concurrently, culprits

# Cards are in the reverse order of the ranks, so only a communicator gives the true numbers.
LAUNCHED = {launcher: f"--launcher={launcher} --pairs --reverse-cards"
            for launcher in ("none", "slurm-task", "slurm-steps", "mindcluster", "msrun", "msrun-hosts")} | {
    "other_name": "--launcher=none --pairs --reverse-cards --world-name=group_name_7",
    "no_name": "--launcher=slurm-task --reverse-cards --world-name=unnamed",
    "by_card": "--launcher=none --stages=2 --world-name=absent",
}
EXIT = "--fault=exit --fault-rank=1"


@pytest.fixture(scope="module")
def hangs(jobs):
    return concurrently(lambda name, words: jobs.hang(name, f"{words} {EXIT}"), LAUNCHED)


@pytest.mark.parametrize("name", LAUNCHED)
def test_workers_are_one_job_with_their_true_ranks(jobs, hangs, name):
    assert culprits(hangs[name].result()) == [1]
    summary = jobs.ask("summary", name)
    assert [rank["rank"] for rank in summary["ranks"]] == [0, 1, 2, 3]
    assert (summary["world_size"], [attempt["processes"] for attempt in summary["attempts"]]) == (4, [4])


def test_the_result_says_how_ranks_were_numbered_and_takes_them_as_options(jobs, hangs):
    assert any("group_name_0" in caveat for caveat in hangs["slurm-task"].result()["caveats"])
    assert any("host and card" in caveat for caveat in hangs["by_card"].result()["caveats"])
    chosen = jobs.ask("summary", "slurm-task", "--ranks=2-3")
    assert ([rank["rank"] for rank in chosen["ranks"]], chosen["missing_ranks"]) == ([2, 3], [])


def test_watch_and_snapshot_number_them_alike(jobs):
    folder = jobs.folder / "live"
    folder.mkdir()
    watch = subprocess.Popen(["timeout", "30", jobs.hccl_diag, "watch", folder, "--stall=1s", "--json"],
                             stdout=subprocess.PIPE, text=True)
    try:
        with jobs.running("live", f"{LAUNCHED['none']} --fault=exit --fault-rank=3 --fault-step=20 --steps=30"):
            alarm = next(line for line in map(json.loads, watch.stdout) if line["culprits"])
            jobs.tool("snapshot", folder, "-o", jobs.folder / "live.tar.gz")
    finally:
        watch.terminate()
        watch.communicate()
    assert (culprits(alarm), alarm["world_size"], alarm["attempt"]) == ([3], 4, 1)
    assert culprits(jobs.ask("hang", "live.tar.gz")) == [3]


def test_a_restart_is_still_an_attempt(jobs):
    for steps in (2, 3):
        jobs.run("restarted", f"{LAUNCHED['none']} --steps={steps}")
    summary = jobs.ask("summary", "restarted")
    assert [(attempt["job"], attempt["processes"]) for attempt in summary["attempts"]] == [(1, 4), (1, 4)]
    assert [rank["ops"] for rank in summary["ranks"]] == [{"AllReduce": 3 * 9}] * 4


def test_workers_that_share_no_communicator_are_separate_jobs_and_no_restarts(jobs):
    jobs.run("instances", "--launcher=none --pairs --world-name=absent --steps=10")
    result = jobs.ask("hang", "instances")
    assert [(attempt["job"], attempt["processes"]) for attempt in result["attempts"]] == [(1, 2), (2, 2)]
    assert result["previous_attempt"] is None and any("2 separate jobs" in caveat for caveat in result["caveats"])


@pytest.mark.parametrize("launcher", ["none", "torchrun"])
def test_jobs_that_write_into_one_directory_at_once_are_not_mixed(jobs, launcher):
    name = f"two_{launcher}"
    runs = concurrently(lambda _, ops: jobs.run(name, f"--launcher={launcher} --ops={ops}"), {"a": 8, "b": 9})
    assert all(run.result() for run in runs.values())
    counts = [[rank["ops"]["AllReduce"] for rank in jobs.ask("summary", name, "--attempt", attempt)["ranks"]]
              for attempt in (1, 2)]
    assert sorted(counts) == [[160] * 4, [180] * 4]
