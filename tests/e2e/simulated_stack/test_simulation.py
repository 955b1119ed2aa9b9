"""The simulation by itself, against times worked out by hand. The other tests take its times for the truth."""

import subprocess

import pytest
from simulated_jobs import concurrently

EXACT = "--jitter=0 --host-ms=0 --sync=0 --steps=4 --ops=4 --compute-ms=30 --op-ms=20"
STEP_MS = {
    "": 4 * (30 + 20),
    "--graph": 4 * (30 + 20),
    "--queue=16 --task-queue": 4 * (30 + 20),
    "--overlap": 4 * 30 + 20,
    "--fused": 4 * (30 + 20 + 20),
    "--fault=slow-card --factor=2": 4 * (60 + 20),
    "--fault=slow-link --factor=2": 4 * (30 + 40),
    # A host that runs ahead of its card hides a delay that is shorter than a step.
    "--fault=slow-host --delay-ms=40": 4 * (30 + 20) + 40 / 4,
    "--fault=slow-host --delay-ms=40 --sync=1": 4 * (30 + 20) + 40,
    "--stages=4 --op-ms=0 --compute-ms=10": (4 + 3) * 30,
    "--stages=4 --op-ms=0 --compute-ms=10 --schedule=gpipe --messages=group": (4 + 3) * 30,
}


@pytest.fixture(scope="module")
def times(jobs):
    return concurrently(lambda words, _: jobs.run(None, f"{EXACT} {words}"), STEP_MS)


@pytest.mark.parametrize("words", STEP_MS)
def test_a_job_takes_the_time_that_its_queues_imply(times, words):
    # Hosts can be late on a busy machine, and nothing can be early.
    assert 4 * STEP_MS[words] <= times[words].result() < 4 * STEP_MS[words] * 1.15


@pytest.mark.parametrize("word", ["--fault=sow-card", "--ranks=many", "--stages=3", "--ops=-1", "--oops"])
def test_a_bad_option_is_refused_by_name(jobs, word):
    done = subprocess.run([jobs.program, word], capture_output=True, text=True)
    assert done.returncode == 2 and word.split("=")[0] in done.stderr
