"""A disk that stalls, vanishes or fills does not hold up the job, and what it loses is counted."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from needs import lacks

# Obeys one line of its input after another, and answers each.
JOB = """
#include <pthread.h>
#include <string.h>
#include <unistd.h>
int main(void) {
  HcclComm world = create("world");
  char line[64];
  for (puts("ready"), fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
    long answer = 0;
    HcclDiagLoss loss = HCCL_DIAG_LOSS_INIT;
    hccl_diag_get_loss(&loss);
    if (!strcmp(line, "child\\n")) answer = system("true");
    else if (!strcmp(line, "flush\\n")) answer = hccl_diag_flush();
    else if (!strcmp(line, "unwritten\\n")) answer = loss.unwritten_events;
    else if (!strcmp(line, "kill\\n")) raise(SIGKILL);
    else if (!strcmp(line, "fail\\n")) _exit(1);
    else if (!strcmp(line, "cancelled\\n")) pthread_cancel(pthread_self()), _exit(0);
    else issue(world, atoi(line), 0);
    printf("%ld\\n", answer);
  }
}"""
# A simulated stall: while the file $STALL exists, a write to a segment blocks, and so does listing its directory.
STALLING_DISK = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
static void stall(void) {
  while (access(getenv("STALL"), F_OK) == 0) usleep(10000);
}
ssize_t pwrite(int file, const void* bytes, size_t size, off_t at) {
  stall();
  return syscall(SYS_pwrite64, file, bytes, size, at);
}
void* readdir(void* directory) {
  stall();
  return ((void* (*)(void*))dlsym(RTLD_NEXT, "readdir"))(directory);
}"""
TIMEOUT = 9  # HCCL_E_TIMEOUT


class Rank:
    def __init__(self, command, env):
        self.process = subprocess.Popen(command, env={**os.environ, "HCCL_DIAG_ON_FULL": "block", **env}, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert self.process.stdout.readline() == "ready\n"

    def do(self, line):
        print(line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline() or -1)

    def end(self, status=0):
        """Returns its standard error."""
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == status, errors
        return errors


@pytest.fixture
def start(api_program, build_dir, tmp_path):
    program, ranks = api_program(JOB), []

    def run(directory=tmp_path / "job", under_record=False, **env):
        record = [build_dir / "bin" / "hccl-diag", "record", "-o", directory, "--"] if under_record else []
        ranks.append(Rank([*record, program], {"HCCL_DIAG_OUTPUT": str(directory), **env}))
        return ranks[-1]

    yield run
    for rank in ranks:
        rank.process.kill()
    for ring in rings_of(tmp_path):
        ring.unlink()


@pytest.fixture
def stall(compile_c, tmp_path):
    """The file that stalls the disk, and the variables for a process that is to feel it."""
    path = tmp_path / "stall"
    return path, {"STALL": str(path), "LD_PRELOAD": str(compile_c("stalling_disk.so", STALLING_DISK))}


@pytest.fixture
def summary(hccl_diag, tmp_path):
    return lambda: json.loads(hccl_diag("summary", tmp_path / "job", "--json").stdout)["ranks"]


def rings_of(directory):
    def names_it(ring):
        try:
            return bytes(directory) + b"/" in ring.read_bytes()[:8192]
        except OSError:
            return False

    return list(filter(names_it, Path("/dev/shm").glob("hccl-diag-*.ring")))


def test_a_rank_whose_disk_stalls_stays_alive_and_loses_nothing(start, stall, hccl_diag, summary, tmp_path):
    ranks = [start(RANK="0", WORLD_SIZE="2"), start(RANK="1", WORLD_SIZE="2", **stall[1])]
    stall[0].touch()
    for rank in ranks:
        rank.do(5000)
    time.sleep(5)
    assert json.loads(hccl_diag("hang", tmp_path / "job", "--stall", "10m", "--json").stdout)["verdict"] == "healthy"
    assert ranks[1].do("flush") == TIMEOUT

    stall[0].unlink()
    while ranks[1].do("flush") != 0:
        time.sleep(0.01)
    assert [rank.end() for rank in ranks] == ["", ""]
    assert [rank["ops"] for rank in summary()] == [{"Barrier": 5000}] * 2


def test_what_outgrows_the_memory_during_a_stall_is_counted(start, stall, summary):
    rank = start(**stall[1])
    stall[0].touch()
    rank.do(100_000)
    assert rank.do("flush") == TIMEOUT
    unwritten = rank.do("unwritten")
    stall[0].unlink()
    while rank.do("flush") != 0:
        time.sleep(0.01)
    assert rank.end().count("the disk has made no progress") == 1
    (result,) = summary()
    assert result["loss"]["unwritten_events"] == unwritten > 0
    # Each op is two events, and the queue may have filled between those of one op.
    assert result["ops"]["Barrier"] == 100_000 - unwritten // 2


def test_a_job_and_record_end_while_the_disk_stalls(start, stall, hccl_diag, summary, tmp_path):
    rank = start(under_record=True, **stall[1])
    stall[0].touch()
    rank.do(100)
    assert rank.do("flush") == TIMEOUT
    errors = rank.end()
    assert "gave up on a disk that has stalled or is too slow; 200 events were not written" in errors
    assert "the disk has not answered for 5 s" in errors
    # The crash ring has the count, and shows that the rank did not die.
    assert summary()[0]["loss"]["unwritten_events"] == 200
    assert json.loads(hccl_diag("hang", tmp_path / "job", "--json").stdout)["verdict"] == "healthy"


def test_what_is_queued_when_a_failing_rank_calls__exit_is_counted(start, stall, summary):
    rank = start(under_record=True, **stall[1])
    stall[0].touch()
    rank.do(100)
    _, errors = rank.process.communicate("fail\n", timeout=60)
    assert "200 events were not written" in errors
    assert summary()[0]["loss"]["unwritten_events"] == 200


def test_a_pending_cancellation_does_not_keep__exit_from_ending_the_capture(start, stall, summary):
    rank = start(under_record=True, **stall[1])
    rank.process.communicate("cancelled\n", timeout=60)
    assert rank.process.returncode == 0
    assert summary()[0]["exit_status"] == 0


def test_no_child_inherits_a_segment_that_is_being_written(start, stall):
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 9):
        pytest.skip("needs Linux 5.9")
    rank = start(**stall[1])
    stall[0].touch()
    rank.do(1)

    def open_segments(pattern):
        links = Path(f"/proc/{rank.process.pid}").glob(pattern)
        return [link for link in links if os.path.realpath(link).endswith(".capture")]

    while not open_segments("task/*/fd/*"):
        time.sleep(0.01)
    assert open_segments("fd/*") == []


@pytest.fixture
def fuse(tmp_path):
    """A real FUSE file system at mnt, and its server."""
    if not shutil.which("unionfs") or not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("needs unionfs-fuse and /dev/fuse")
    for name in ("back", "mnt"):
        (tmp_path / name).mkdir()
    server = subprocess.Popen(["unionfs", "-f", f"{tmp_path}/back=RW", tmp_path / "mnt"])
    while not os.path.ismount(tmp_path / "mnt"):
        if server.poll() is not None:
            pytest.skip("needs the right to mount FUSE")
        time.sleep(0.01)
    yield server
    server.send_signal(signal.SIGCONT)
    server.terminate()
    server.wait()


def test_a_stopped_fuse_server_holds_up_neither_children_nor_the_exit(start, fuse, tmp_path):
    rank = start(tmp_path / "mnt" / "job")
    fuse.send_signal(signal.SIGSTOP)
    os.waitpid(fuse.pid, os.WUNTRACED)
    rank.do(10)
    assert rank.do("child") == 0
    assert "20 events were not written" in rank.end()


@pytest.mark.parametrize("fate", ["deleted", "moved"])
def test_recording_goes_on_when_the_directory_vanishes(start, summary, tmp_path, fate):
    rank = start(under_record=True)
    rank.do(3), rank.do("flush")
    (tmp_path / "job").rename(tmp_path / "old")
    if fate == "deleted":
        shutil.rmtree(tmp_path / "old")
    for barriers in (5, 7):
        rank.do(barriers), rank.do("flush")
    (warning,) = rank.end().splitlines()
    assert "deleted or moved" in warning
    (result,) = summary()
    assert 2 * result["ops"]["Barrier"] + result["loss"]["unwritten_events"] == 2 * (5 + 7)


def test_the_ring_of_a_killed_rank_is_collected_although_its_directory_was_moved(start, summary, tmp_path):
    rank = start(under_record=True)
    rank.do(3), rank.do("flush")
    (tmp_path / "job").rename(tmp_path / "old")
    rank.do("kill")
    errors = rank.end(-signal.SIGKILL)
    assert "nothing was recorded" not in errors and rings_of(tmp_path) == []
    assert summary()[0]["ops"] == {"Barrier": 3}


def test_a_crash_ring_that_cannot_grow_is_warned_of_once(api_program, build_dir, tmp_path):
    program = api_program("int main(void) { for (int i = 0; i < 30; ++i) issue(create(\"group\"), 1, 0); }")
    small_shared_memory = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64k x /dev/shm && "$@"', "sh"]
    if subprocess.run([*small_shared_memory, "true"]).returncode != 0:
        lacks("a mount namespace")
    record = [build_dir / "bin" / "hccl-diag", "record", "-o", tmp_path / "job", "--", program]
    done = subprocess.run([*small_shared_memory, *record], capture_output=True, text=True, check=True)
    (warning,) = done.stderr.splitlines()
    assert "cannot grow the crash ring: No space left on device" in warning
