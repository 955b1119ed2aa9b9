"""`watch`, `ctl` and `snapshot` on real MPI jobs, whose ranks write into a directory per pair, as hosts would."""

import json
import shutil
import subprocess
import time

import pytest

ENDLESS = "--steps=100000000"


def eventually(probe):
    deadline = time.monotonic() + 120
    while not (result := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


@pytest.fixture
def start(mpirun, tmp_path):
    """Starts four ranks that write into job/host0 and job/host1, and returns once each has written."""
    jobs = []
    (tmp_path / "job").mkdir()

    def writers():
        return {path.name.split(".")[0] for path in tmp_path.glob("job/*/*.capture")}

    def run(*options, **env):
        by_host = 'HCCL_DIAG_OUTPUT="$HCCL_DIAG_OUTPUT/host$((OMPI_COMM_WORLD_RANK / 2))" exec "$@"'
        jobs.append(mpirun.start(tmp_path / "job", 4, "sh", "-c", by_host, "sh", mpirun.faulty_job, *options, env=env))
        eventually(lambda: len(writers()) == 4 * len(jobs))
        return jobs[-1]

    yield run
    for job in jobs:
        job.stop()
    for stem in writers():
        (tmp_path / "/dev/shm" / f"hccl-diag-{stem}.ring").unlink(missing_ok=True)


@pytest.fixture
def watch(build_dir, tmp_path):
    """Starts a watch, and returns a function that waits for a line with the given members."""
    processes = []

    def run(*arguments):
        path = tmp_path / f"watch{len(processes)}.jsonl"
        with path.open("w") as output:
            processes.append(subprocess.Popen([build_dir / "bin" / "hccl-diag", "watch", *arguments], stdout=output))

        def line_with(**members):
            def lines():
                return map(json.loads, path.read_text().split("\n")[:-1])

            return eventually(lambda: next((line for line in lines() if members.items() <= line.items()), None))

        return line_with

    yield run
    for process in processes:
        process.terminate()
    assert [process.wait() for process in processes] == [0] * len(processes)


@pytest.fixture
def analyse(hccl_diag):
    return lambda *arguments: json.loads(hccl_diag(*arguments, "--json", status=None).stdout)


def blamed(result):
    return {culprit["rank"]: culprit["state"] for culprit in result["culprits"]}


def test_a_stalled_rank_is_named_soon_after_the_threshold_while_segments_rotate(start, watch, tmp_path):
    line_with = watch(tmp_path / "job", "--stall", "4s", "--prometheus", tmp_path / "job.prom")
    start("--fault=stall", "--rank=2", "--at=4000", "--work-us=100", "--pattern=grid", ENDLESS,
          HCCL_DIAG_MAX_BYTES="64K")
    line = line_with(verdict="hang")
    assert blamed(line) == {2: "never_entered"}
    assert 4000 <= line["culprits"][0]["quiet_ms"] < 9000
    assert not list(tmp_path.glob("job/*/*.000000.capture"))
    assert 'rank="2"' in (tmp_path / "job.prom").read_text()


def test_a_watch_follows_a_restart_and_says_which_host_it_lacks(start, watch, tmp_path):
    line_with = watch(tmp_path / "job")
    start("--fault=die", "--rank=3", "--at=500", ENDLESS).wait(status=None)
    assert blamed(line_with(attempt=1, verdict="hang")) == {3: "died"}
    start(ENDLESS, "--work-us=20000")
    assert line_with(attempt=2, verdict="healthy")["world_size"] == 4
    assert watch(tmp_path / "job" / "host0")(attempt=2, verdict="unknown")["missing_ranks"] == [2, 3]


def test_ctl_leaves_a_gap_that_is_no_hang_and_ends_by_itself(start, hccl_diag, analyse, tmp_path):
    capture = tmp_path / "job"
    start(ENDLESS, "--work-us=20000")
    assert "off on ranks 0-3" in hccl_diag("ctl", capture, "off").stdout
    time.sleep(3)
    shutil.copytree(capture, tmp_path / "copy")
    assert analyse("hang", tmp_path / "copy", "--stall", "2s")["verdict"] == "unknown"
    assert analyse("hang", capture, "--stall", "2s")["verdict"] == "healthy", "the crash ring stays on"

    hccl_diag("ctl", capture, "tasks", "--for", "1s")
    eventually(lambda: "Capturing was off on ranks 0-3, 2 times" in hccl_diag("summary", capture).stdout)


def test_ctl_reaches_idle_ranks_but_not_a_later_run(start, hccl_diag, analyse, tmp_path):
    capture = tmp_path / "job"
    job = start("--fault=stall", "--at=5").wait_for("fault:")
    (capture / "host0" / "hccl-diag.control").write_bytes(b"off\0" * 1000)
    job.wait_for("hccl-diag.control: is damaged")
    assert "off on ranks 0-3" in hccl_diag("ctl", capture, "off").stdout
    eventually(lambda: blamed(analyse("hang", capture, "--stall", "2s")) == {1: "never_entered"})
    job.stop()

    start("--steps=100", "--work-us=25000").wait()
    summary = analyse("summary", capture)
    assert [rank["ops"]["AllReduce"] for rank in summary["ranks"]] == [100] * 4
    assert summary["caveats"] == []
    assert "its job has ended" in hccl_diag("ctl", capture, "ops", status=2).stderr


def test_snapshots_of_a_living_job_tell_frozen_from_dead(start, hccl_diag, analyse, tmp_path):
    start("--fault=freeze", "--rank=2", "--pattern=ring").wait_for("fault:")
    eventually(lambda: blamed(analyse("hang", tmp_path / "job")) == {2: "frozen"})
    archives = [tmp_path / f"host{host}.tar.gz" for host in range(2)]
    for host, archive in enumerate(archives):
        hccl_diag("snapshot", tmp_path / "job" / f"host{host}", "-o", archive)
    assert blamed(analyse("hang", *archives)) == {2: "frozen"}
    assert blamed(analyse("hang", tmp_path / "job" / "host0", archives[1])) == {2: "frozen"}
    assert analyse("hang", archives[0])["missing_ranks"] == [2, 3]


def test_snapshots_of_a_busy_job_are_whole_and_healthy(start, hccl_diag, analyse, tmp_path):
    start(ENDLESS, "--work-us=100", HCCL_DIAG_MAX_BYTES="64K")
    eventually(lambda: not list(tmp_path.glob("job/*/*.000000.capture")))
    for host in range(2):
        hccl_diag("snapshot", tmp_path / "job" / f"host{host}", "-o", tmp_path / "taken" / f"host{host}")
    done = hccl_diag("hang", tmp_path / "taken", "--json")
    assert (json.loads(done.stdout)["verdict"], done.stderr) == ("healthy", "")
