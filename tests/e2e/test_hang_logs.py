"""`hccl-diag hang` on the logs of jobs that nobody recorded."""

import gzip
import json
import random
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from cann_logs import START, STOP, TIMEOUT, LoggedJob, watchdog_line, write_status


@pytest.fixture
def hang(hccl_diag):
    def run(*arguments):
        done = hccl_diag("hang", "--json", *arguments, status=None)
        assert done.returncode in (0, 1), done.stderr
        result = json.loads(done.stdout)
        assert done.returncode == (result["verdict"] in ("hang", "mismatch"))
        return {**result, "blamed": {culprit["rank"]: culprit["state"] for culprit in result["culprits"]}}

    return run


def stalls(job):
    job.all_wait_for(5)


def stalls_behind_other_groups(job):
    job.create(1, range(4))
    job.create(2, range(4, 8))
    for rank in (4, 6, 7):
        job.time_out(rank, group=2, peer=5)
    for rank in range(4):
        job.time_out(rank, peer=rank + 4)


def has_a_failed_kernel(job):
    job.kernel_fails(5)
    job.roce_error(1, 5, STOP + 4)
    job.kernel_fails(2, STOP + TIMEOUT - 1, "aiv_all_reduce_float")
    job.all_wait_for(5)


def dies(job):
    job.heartbeat(5, "LOST", STOP + 30)
    job.heartbeat(4, "LOST", STOP + 35, observers=range(4))
    for rank in range(4):
        job.time_out(rank)


def is_stuck_after_an_idle_time(job):
    job.heartbeat(2, "STUCK", 1300)
    job.heartbeat(5, "STUCK", STOP + 900)
    job.time_out(0)
    job.heartbeat(0, "LOST", STOP + TIMEOUT + 40)


def is_cut_off(job):
    job.heartbeat(4, "LOST", STOP + 29, observers=[5])
    job.heartbeat(5, "LOST", STOP + 30)
    job.all_wait_for(None)


def has_a_bad_port(job):
    job.roce_error(1, 5)
    job.roce_error(2, 5)


def sets_up_no_link(job):
    for rank, peer in ((0, 1), (1, 4), (4, 5), (6, 4)):
        job.link_times_out(rank, peer)


def differs(**difference):
    def fault(job):
        job.all_wait_for(5)
        job.time_out(5, **difference)
    return fault


def comes_late(job):
    job.all_wait_for(5)
    job.time_out(5, time=STOP + 2 * TIMEOUT + 60)


def waits_in_another_group(job):
    job.create(1, range(4, 8))
    job.all_wait_for(5)
    job.time_out(5, group=1)


def states_a_conflict(job):
    for rank, own, other in ((5, 8, 16), (4, 16, 8), (1, 16, 8)):
        job.error(rank, 20, f"[InitChannelStage][ParameterConflict]CMD information count check fail. local[{own}], "
                  f"remote[{other}]")


def stalls_after_a_recovery(job):
    job.kernel_fails(2, 100)
    job.all_wait_for(2, time=100 + TIMEOUT)
    for rank in job.ranks:
        job.run(rank, 2000, "HcclCommResume:success, take time:[5]us, comm[group_name_0]")
    job.all_wait_for(5)


FAULTS = [(stalls, "never_entered"), (stalls_behind_other_groups, "never_entered"),
          (has_a_failed_kernel, "card_failed"), (dies, "died_or_frozen"),
          (is_stuck_after_an_idle_time, "never_entered"), (is_cut_off, "link_failed"), (has_a_bad_port, "link_failed"),
          (sets_up_no_link, "never_entered"), (differs(count=7), "mismatched"), (differs(op="AllGather"), "mismatched"),
          (comes_late, "late"), (waits_in_another_group, "deadlocked"), (states_a_conflict, "mismatched"),
          (stalls_after_a_recovery, "never_entered")]


@pytest.mark.parametrize("fault, state", FAULTS)
def test_the_first_cause_is_named_with_its_lines(hang, tmp_path, fault, state):
    fault(LoggedJob(tmp_path))
    result = hang(tmp_path)
    assert result["blamed"] == {5: state}, result["summary"]
    assert [result["culprits"][0][key] for key in ("host", "card", "pid")] == ["10.0.0.2", 1, 4005]
    assert result["victims"] and 5 not in result["victims"] and result["evidence"]
    for quote in result["evidence"]:
        assert Path(quote["file"]).read_text().splitlines()[quote["line"] - 1] == quote["text"]


@pytest.mark.parametrize("fault", [fault for fault, _ in FAULTS])
@pytest.mark.parametrize("host", ["node0", "node1"])
def test_a_missing_host_makes_nobody_else_a_culprit(hang, tmp_path, fault, host):
    fault(LoggedJob(tmp_path))
    shutil.rmtree(tmp_path / host)
    result = hang(tmp_path)
    assert all((culprit["host"], culprit["card"]) == ("10.0.0.2", 1) for culprit in result["culprits"]), result
    assert result["verdict"] != "healthy" and len(result["missing_ranks"]) == 4


@pytest.mark.parametrize("seed", range(30))
def test_a_victim_whose_log_is_lost_or_cut_is_no_culprit(hang, tmp_path, seed):
    dice = random.Random(seed)
    job = LoggedJob(tmp_path)
    dice.choice([stalls, stalls_behind_other_groups, has_a_failed_kernel, dies])(job)
    for path in dice.sample(sorted(tmp_path.rglob("*.log")), 3):
        if path.name.startswith("plog-4005"):
            continue
        path.write_bytes(path.read_bytes()[:dice.randrange(path.stat().st_size)]) if seed % 2 else path.unlink()
    result = hang(tmp_path)
    assert {culprit["pid"] for culprit in result["culprits"]} <= {4005}, result["summary"]
    assert result["verdict"] == "hang"


def test_ranks_that_were_killed_before_their_timeout_are_only_suspects(hang, tmp_path):
    LoggedJob(tmp_path).time_out(2, peer=1)
    result = hang(tmp_path)
    assert (result["verdict"], result["blamed"], result["suspects"]) == ("hang", {}, [0, 1, 3, 4, 5, 6, 7])


def test_an_op_that_all_entered_blames_nobody(hang, tmp_path):
    LoggedJob(tmp_path).all_wait_for(None)
    result = hang(tmp_path)
    assert (result["verdict"], result["blamed"], len(result["victims"])) == ("hang", {}, 8)


@pytest.mark.parametrize("lines", [
    ['TopoDetect ERROR occur !!! fault_type[1], fault_info["Failed to connect agent[5,]"]'],
    ["[DisplayConnectionedRank]total connected num is [7],line num is [2]",
     "[DisplayConnectionedRank]connected rankinfo[LINE 0]: " + ",".join(f"[{rank:016}]" for rank in range(4)) + ";",
     "[DisplayConnectionedRank]connected rankinfo[LINE 1]: " + ",".join(f"[{rank:016}]" for rank in (4, 6, 7)) + ";"]])
def test_the_root_names_the_rank_that_did_not_join(hang, tmp_path, lines):
    job = LoggedJob(tmp_path, absent=[5])
    for line in ["topo exchange server get socket timeout! timeout[120 s]", *lines]:
        job.error(0, 125, line)
    assert [(culprit["rank"], culprit["pid"]) for culprit in hang(tmp_path)["culprits"]] == [(5, 4005)]


def test_logs_without_a_fault_prove_no_health(hang, tmp_path):
    job = LoggedJob(tmp_path)
    for rank in job.ranks:
        job.heartbeat(rank, "STUCK", 1300)
    for rank in job.ranks[1:]:
        job.heartbeat(rank, "LOST", STOP, observers=[0])
    assert [hang(tmp_path)[key] for key in ("verdict", "blamed")] == ["unknown", {}]


def test_counted_launches_give_a_suspect(hang, tmp_path):
    job = LoggedJob(tmp_path)
    for rank in job.ranks:
        for step in range(9 if rank == 5 else 10):
            job.run(rank, 10 + step, "Entry-HcclAllReduceInner: tag[AllReduce_group_name_0], count[8], dataType[int8], "
                    f"localRank[{rank}], streamId[2], deviceLogicId[{rank % 4}], capture status[0], model id[0].")
    assert [hang(tmp_path)[key] for key in ("verdict", "suspects")] == ["unknown", [5]]


@pytest.mark.parametrize("first_pid", [4000, 9000])
def test_jobs_in_one_directory_are_kept_apart(hang, tmp_path, first_pid):
    earlier = LoggedJob(tmp_path, start=START - timedelta(hours=2), first_pid=first_pid)
    earlier.kernel_fails(2)
    earlier.all_wait_for(2)
    stalls(LoggedJob(tmp_path))
    result = hang(tmp_path)
    assert (result["blamed"], result["attempt"]) == ({5: "never_entered"}, 2)
    assert hang(tmp_path, "--attempt", 1)["blamed"] == {2: "card_failed"}


def test_gzipped_logs_are_read_as_far_as_they_go(hang, tmp_path):
    has_a_failed_kernel(LoggedJob(tmp_path))
    for path in list(tmp_path.rglob("*.log")):
        path.with_suffix(".log.gz").write_bytes(gzip.compress(path.read_bytes())[:-6 if "4005" in path.name else None])
        path.unlink()
    result = hang(tmp_path)
    assert result["blamed"] == {5: "card_failed"} and any("damaged" in caveat for caveat in result["caveats"])


@pytest.mark.parametrize("prefix", ["", "[default{card}]:", "{host}: ",
                                    "[pod/worker-{host}/main] 2026-03-01T14:00:00Z ",
                                    "\x1b[36m(Worker pid={pid}, ip=10.0.0.{host})\x1b[0m ",
                                    "\x1b[1;36m(VllmWorker rank={card} pid={pid})\x1b[0;0m "])
def test_console_output_is_read_behind_any_launcher(hang, tmp_path, prefix):
    job = LoggedJob(tmp_path / "plogs")
    stalls_behind_other_groups(job)
    lines = [(line.partition("):")[2][:26], prefix.format(card=rank % 4, host=rank // 4, pid=job.pid(rank)) + line)
             for rank in job.ranks for kind in ("run", "debug") if job.path(rank, kind).exists()
             for line in job.path(rank, kind).read_text().splitlines()]
    (tmp_path / "out").write_text("".join(f"{line}\r\n" for _, line in sorted(lines, key=lambda pair: pair[0])))
    assert [(culprit["rank"], culprit["pid"]) for culprit in hang(tmp_path / "out")["culprits"]] == [(5, 4005)]


def test_error_codes_are_read_from_exceptions(hang, tmp_path):
    with (tmp_path / "out").open("w") as out:
        print("[rank2]: loading a batch", file=out)
        for rank in (0, 1, 3):
            print(f"[rank{rank}]: [PID: {70 + rank}] 2026-03-01-15:00:00.000.000 Communication_Error_Timeout(EI0002): "
                  f"A wait timed out. Waiting peer rank: 2; task information: tag[AllReduce_group_name_0];\n"
                  f"[rank{rank}]: communicator: group:[group_name_0], rankSize[4], rankId[{rank}].\n"
                  f"[rank{rank}]:         Possible Cause: any", file=out)
    result = hang(tmp_path)
    assert (result["blamed"], result["victims"]) == ({2: "never_entered"}, [0, 1, 3])


def test_a_watchdogs_rank_is_not_taken_for_the_global_one(hang, tmp_path):
    (tmp_path / "out").write_text("".join(f"{watchdog_line(rank)}\n" for rank in (0, 1, 3)))
    result = hang(tmp_path)
    assert (result["verdict"], result["blamed"], result["victims"]) == ("hang", {}, [])
    assert len(result["unranked_victims"]) == 3

    (tmp_path / "out").write_text("".join(f"[rank{rank}]:{'step 7' if rank == 6 else watchdog_line(rank % 4)}\n"
                                          for rank in range(8)))
    assert hang(tmp_path)["blamed"] == {6: "never_entered"}


def test_status_files_lead_to_the_rank_that_is_behind(hang, tmp_path):
    for rank in range(4):
        first = rank // 2 * 2
        pair = (1 + first, [first, first + 1], 6 if rank == 3 else 7, "start" if rank == 2 else "end")
        write_status(tmp_path, rank, 4, [(0, [], 4, "start") if rank < 2 else (0, [], 3, "end"), pair])
    result = hang(tmp_path)
    assert (result["blamed"], result["victims"]) == ({3: "never_entered"}, [0, 1, 2])


def test_logs_add_to_a_capture_of_the_same_job_only(hang, build_dir, hccl_diag, tmp_path):
    program = build_dir / "examples" / "simulated_stack" / "simulated-job"
    if not program.exists():
        pytest.skip("needs the simulated job")
    hccl_diag("record", "-o", tmp_path / "job", "--", program, "--fault=stuck-card", "--fault-rank=2", "--timeout=1",
              status=None)
    names = [path.name.split("-") for path in (tmp_path / "job").glob("*.capture")]
    pids = {int(name[0][4:]): int(name[-2]) for name in names}

    class SameJob(LoggedJob):
        def pid(self, rank):
            return pids[rank]

    SameJob(tmp_path / "same", hosts=1, start=START.now()).kernel_fails(2, 20)
    result = hang(tmp_path / "job", tmp_path / "same")
    assert (result["format"], result["blamed"]) == ("capture", {2: "card_failed"}) and result["evidence"]

    LoggedJob(tmp_path / "other", hosts=1, start=START.now(), first_pid=5_000_000).kernel_fails(1, 20)
    result = hang(tmp_path / "job", tmp_path / "other")
    assert 1 not in result["blamed"] and any("another job" in caveat for caveat in result["caveats"])


def test_other_commands_say_what_reads_logs(hccl_diag, tmp_path):
    stalls(LoggedJob(tmp_path))
    assert "`hccl-diag hang` reads them" in hccl_diag("slow", tmp_path, status=2).stderr


@pytest.mark.parametrize("case, rank, card, pid, host", [("link-timeout", 9, 1, 114652, "worker-1"),
                                                         ("aicpu-notify", None, 11, 1382, "worker-0")])
def test_huaweis_cases_get_their_known_answers(hang, shared_dir, case, rank, card, pid, host):
    directory = shared_dir / "samples" / "ascend-logs" / case
    assert [(one["rank"], one["card"], one["pid"]) for one in hang(directory)["culprits"]] == [(rank, card, pid)]
    assert [culprit["pid"] for culprit in hang(directory / host)["culprits"]] == [pid]
    result = hang(*(other for other in directory.iterdir() if other.name != host))
    assert (result["verdict"], result["culprits"]) == ("hang", []) and "missing" in result["summary"]


@pytest.mark.parametrize("case", ["roce-error", "eight-ranks-2023"])
def test_huaweis_older_cases_are_read(hang, shared_dir, case):
    result = hang(shared_dir / "samples" / "ascend-logs" / case)
    assert result["verdict"] == "hang" and result["evidence"]
