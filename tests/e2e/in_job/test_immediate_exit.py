"""Ranks that end with `_exit`, as the forked workers of Python's multiprocessing do."""

import json
import os
import subprocess
import sys

import pytest

WORKERS = """
import ctypes, multiprocessing, os, sys

def work(rank):
    os.environ.update(RANK=str(rank), WORLD_SIZE="2")
    ctypes.CDLL(sys.argv[1]).run(int(sys.argv[2]))

workers = [multiprocessing.get_context("fork").Process(target=work, args=(rank,)) for rank in range(2)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
sys.exit(any(worker.exitcode for worker in workers))
"""
RANK = """
void run(int destroys) {
  HcclComm world = create("world");
  issue(world, 200, 0);
  if (destroys) hccl_diag_comm_destroy(world);
}"""


@pytest.fixture
def answer(hccl_diag, tmp_path):
    return lambda command: json.loads(hccl_diag(command, tmp_path / "job", "--json", status=None).stdout)


@pytest.mark.parametrize("destroys", [0, 1])
def test_forked_ranks_lose_nothing_and_are_healthy(hccl_diag, api_program, answer, tmp_path, destroys):
    library = api_program(RANK, name="rank.so")
    done = hccl_diag("record", "-o", tmp_path / "job", "--", sys.executable, "-c", WORKERS, library, destroys)
    assert done.stderr == ""
    assert [rank["ops"] for rank in answer("summary")["ranks"]] == [{"Barrier": 200}] * 2
    assert answer("hang")["verdict"] == "healthy" and list(tmp_path.glob("job/*.ring")) == []


def test_without_record_ranks_that_destroy_their_communicators_lose_nothing(api_program, answer, hccl_diag, tmp_path):
    subprocess.run([sys.executable, "-c", WORKERS, api_program(RANK, name="rank.so"), "1"], check=True,
                   env={**os.environ, "HCCL_DIAG_OUTPUT": str(tmp_path / "job")})
    hccl_diag("record", "-o", tmp_path / "job", "--", "true")  # This takes their rings out of shared memory.
    assert [rank["ops"] for rank in answer("summary")["ranks"]] == [{"Barrier": 200}] * 2


@pytest.mark.parametrize("ending, status, calls", [
    ("_Exit(3)", 3, 200),
    ("signal(SIGALRM, on_alarm); ualarm(50000, 0); issue(world, 1, 100000000)", 0, 201),
])
def test_a_failure_or_an_exit_inside_an_op_loses_nothing_and_keeps_the_ring(hccl_diag, api_program, read_capture,
                                                                            tmp_path, ending, status, calls):
    program = api_program("void on_alarm(int number) { _exit(0); }"
                          f'int main(void) {{ HcclComm world = create("world"); issue(world, 200, 0); {ending}; }}')
    hccl_diag("record", "-o", tmp_path / "job", "--", program, status=status)
    assert len(read_capture(tmp_path / "job")[0]["ops"]) == calls and len(list(tmp_path.glob("job/*.ring"))) == 1


@pytest.mark.parametrize("call", ["fork", "vfork"])
def test_a_child_s_exit_does_not_end_its_parent_s_capture(hccl_diag, api_program, answer, tmp_path, call):
    program = api_program(f"""
        #include <sys/wait.h>
        int main(void) {{
          HcclComm world = create("world");
          if ({call}() == 0) _exit(0);
          wait(NULL);
          issue(world, 5, 0);
        }}""")
    hccl_diag("record", "-o", tmp_path / "job", "--", program)
    assert [rank["ops"] for rank in answer("summary")["ranks"]] == [{"Barrier": 5}]
