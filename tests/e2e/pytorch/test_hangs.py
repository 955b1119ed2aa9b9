"""`hang`, `watch`, `snapshot` and `report` on real jobs of four ranks, recorded with no option."""

import json
import os
import signal
import subprocess
import time

from mpi_jobs import children_of


def functions(stack):
    return [frame["function"] for frame in stack]


def stacks_of_culprits(hang):
    return {culprit["rank"]: functions(culprit["stack"]) for culprit in hang["culprits"]}


def await_culprit(answer, capture):
    """A mismatch is named at once, which may be before the ranks' next samples."""
    deadline = time.monotonic() + 90
    while not (hang := answer("hang", capture))["culprits"] or (hang["culprits"][0]["quiet_ms"] or 0) < 3000:
        assert time.monotonic() < deadline, hang
        time.sleep(0.5)
    return hang


def kill_ranks(job):
    """As the kernel or a scheduler does, which leaves them no last word."""
    (launcher,) = [child for child in children_of(job.process.pid)
                   if b"torchrun" in open(f"/proc/{child}/cmdline", "rb").read()]
    for rank in children_of(launcher):
        os.kill(rank, signal.SIGKILL)
    job.wait(status=None)


def assert_stuck_in(hang, function):
    assert stacks_of_culprits(hang) == {2: [function, "train", "main", "<module>"]}, hang
    assert hang["victims"] == [0, 1, 3]
    assert [(group["ranks"], group["stack"][0]["function"]) for group in hang["stacks"]] == [([2], function),
                                                                                             ([0, 1, 3], "backward")]


def test_a_rank_stuck_in_python_is_named_live_and_afterwards(torchrun, answer, hccl_diag, browser, tmp_path):
    capture = tmp_path / "job"
    job = torchrun.start(capture, "--fault", "stuck").wait_for("stuck\n")
    assert_stuck_in(await_culprit(answer, capture), "wait_for_data")
    text = hccl_diag("hang", capture, status=1).stdout
    assert "wait_for_data (train.py:" in text and "Ranks 0-1, 3 were last in" in text

    with subprocess.Popen([torchrun.tool, "watch", capture, "--stall", "2s"], stdout=subprocess.PIPE) as watch:
        try:
            status = next(status for status in map(json.loads, watch.stdout) if status["culprits"])
        finally:
            watch.terminate()
    assert stacks_of_culprits(status)[2][0] == "wait_for_data"
    hccl_diag("snapshot", capture, "-o", tmp_path / "node.tar.gz")

    kill_ranks(job)
    assert_stuck_in(answer("hang", capture), "wait_for_data")
    assert_stuck_in(answer("hang", tmp_path / "node.tar.gz"), "wait_for_data")
    hccl_diag("report", capture, "-o", tmp_path / "report.html", status=None)
    assert "wait_for_data (train.py:" in browser(tmp_path / "report.html").find_element("id", "stacks").text


def test_a_rank_stuck_with_the_gil_is_named_live(torchrun, py_spy, answer, hccl_diag, tmp_path):
    job = torchrun.start(tmp_path / "job", "--fault", "stuck-gil").wait_for("stuck\n")
    assert_stuck_in(await_culprit(answer, tmp_path / "job"), "decode_image")
    hccl_diag("snapshot", tmp_path / "job", "-o", tmp_path / "node.tar.gz")
    kill_ranks(job)
    assert_stuck_in(answer("hang", tmp_path / "node.tar.gz"), "decode_image")


def test_a_rank_stuck_with_the_gil_is_named_though_nobody_looked_while_it_lived(torchrun, py_spy, answer, tmp_path):
    job = torchrun.start(tmp_path, "--fault", "stuck-gil", "--timeout", 20).wait_for("stuck\n")
    job.wait(status=1)
    hang = answer("hang", tmp_path)
    assert stacks_of_culprits(hang) == {2: ["decode_image", "train", "main", "<module>"]}, hang


def test_a_rank_that_raises_is_named_with_the_line(torchrun, answer, tmp_path):
    torchrun.start(tmp_path, "--fault", "raise").wait(status=1)
    hang = answer("hang", tmp_path)
    assert stacks_of_culprits(hang) == {2: ["check_batch", "train", "main", "<module>"]}, hang
    assert hang["stacks"][0]["raised"]


def test_a_rank_that_makes_an_extra_collective_is_named(torchrun, answer, tmp_path):
    job = torchrun.start(tmp_path, "--fault", "extra-collective").wait_for("stuck\n")
    assert stacks_of_culprits(await_culprit(answer, tmp_path))[2][:2] == ["barrier", "log_metrics"]
    job.stop()
    assert list(stacks_of_culprits(answer("hang", tmp_path))) == [2]
