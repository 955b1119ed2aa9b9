"""Waits in file and window calls and in loops of polls, under each MPI that is recorded."""

import json
import shutil
import time

import pytest
from conda_environments import find_or_install
from needs import lacks

PACKAGES = {"mpich": ["mpich"], "openmpi5": ["openmpi=5", "mpi4py", "python"]}

PROGRAM = """
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static void compute(double seconds) {
  for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;) {}
}
int main(int argc, char** argv) {
  int rank, size, x = 0, done = 0;
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_File file;
  MPI_Win window;
  MPI_Request request;
  void* base;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  %s
  MPI_Finalize();
}
"""
OPEN = 'MPI_File_open(world, "out.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);'
WRITE = "MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);"
WINDOW = "MPI_Win_allocate(64, 1, MPI_INFO_NULL, world, &base, &window);"
STALL = 'if (rank == 2) { puts("fault:"); fflush(stdout); sleep(600); }'
PROBE = "for (done = 0; !done; usleep(100)) MPI_Iprobe(2, 0, world, &done, MPI_STATUS_IGNORE);"
RECEIVE = "MPI_Irecv(&x, 1, MPI_INT, %d, 0, world, &request);"
TEST = "MPI_Test(&request, &done, MPI_STATUS_IGNORE);"


@pytest.fixture
def start(mpirun, compile_c, tmp_path):
    def run(body, ranks=4, mpi=None):
        if mpi is None:
            program = compile_c("app", PROGRAM % body, compiler="mpicc")
            return mpirun.start(tmp_path / "job", ranks, program, cwd=tmp_path)
        prefix = environment(mpi)
        program = compile_c("app", PROGRAM % body, f"-I{prefix}/include", f"-L{prefix}/lib", "-lmpi",
                            f"-Wl,-rpath,{prefix}/lib,--allow-shlib-undefined")
        return record_under(mpirun, mpi, tmp_path, ranks, program)

    return run


def environment(name):
    return find_or_install(name, *PACKAGES[name]) or lacks(f"micromamba, to install {name}")


def record_under(mpirun, mpi, directory, ranks, *program):
    options = ["-launcher", "fork", "-hosts", "127.0.0.1"] if mpi == "mpich" else ["--oversubscribe"]
    # The settings of scripts/on-loopback are those of Open MPI 4.
    unset = [f"-uOMPI_MCA_{name}" for name in ("plm", "btl", "btl_vader_single_copy_mechanism")]
    return mpirun.launch("env", *unset, mpirun.tool, "record", "-o", directory / "job", "--",
                         environment(mpi) / "bin" / "mpiexec", *options, "-n", ranks, *program, cwd=directory)


@pytest.fixture
def finding(hccl_diag, tmp_path):
    def wait(stall="2s"):
        deadline = time.monotonic() + 120
        while (done := hccl_diag("hang", "--json", f"--stall={stall}", tmp_path / "job", status=None)).returncode != 1:
            assert time.monotonic() < deadline, done.stdout + done.stderr
            time.sleep(0.5)
        return json.loads(done.stdout)

    return wait


def culprits_of(result):
    return [culprit["rank"] for culprit in result["culprits"]]


@pytest.mark.parametrize("body", [
    f"{OPEN} MPI_Barrier(world); {STALL} {WRITE} MPI_File_close(&file);",
    f"{WINDOW} MPI_Barrier(world); {STALL} MPI_Win_fence(0, window); MPI_Win_free(&window);",
    f"MPI_Barrier(world); {STALL} if (rank == 3) {PROBE} MPI_Barrier(world);",
    f"MPI_Barrier(world); {STALL} if (rank == 3) {{ {RECEIVE % 2} for (; !done; usleep(5000)) {TEST} }}"
    "MPI_Barrier(world);",
    f"if (rank == 2) {{ {RECEIVE % 0} for (int i = 0; i < 50; i++, usleep(100)) {TEST} }} {STALL} MPI_Barrier(world);",
], ids=["file", "fence", "probe-loop", "test-loop", "after-polling"])
def test_only_the_rank_that_stalls_is_named(start, finding, body):
    start(body).wait_for("fault:")
    result = finding("3s")
    assert (culprits_of(result), result["victims"]) == ([2], [0, 1, 3]), result["summary"]


def test_a_rank_that_skips_a_collective_write_is_named(start, finding):
    start(f'{OPEN} for (int step = 0; step < 10; step++) {{ if (step != 7 || rank != 2) {WRITE} else puts("fault:");'
          "fflush(stdout); MPI_Barrier(world); }").wait_for("fault:")
    assert culprits_of(finding()) == [2]


def test_a_lock_that_is_held_across_a_barrier_is_a_cycle(start, finding):
    lock = "MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);"
    start(f'{WINDOW} if (rank == 0) {lock} MPI_Barrier(world); puts("fault:"); fflush(stdout); if (rank == 1) {lock}'
          "MPI_Barrier(world);", ranks=2).wait_for("fault:")
    assert finding()["cycles"] == [[0, 1]]


def test_polls_are_one_wait_unless_the_rank_works_between_them(start, read_capture, tmp_path):
    send = "usleep(400000); MPI_Send(&x, 1, MPI_INT, 0, 0, world);"
    start(f"if (rank == 1) {{ {send} {send} }} else {{ {RECEIVE % 1} for (; !done; usleep(2000)) {TEST}"
          f"{RECEIVE % 1} for (done = 0; !done; compute(0.003)) {TEST} }}", ranks=2).wait()
    idle, busy = read_capture(tmp_path / "job")[0]["ops"][:2]
    launched, waiting_any, seen_complete = 1, 3, 3
    assert idle["marks"][:2] == [launched, waiting_any] and len(idle["marks"]) < 20
    assert (busy["marks"], busy["end"]["outcome"]) == ([launched], seen_complete)


def test_a_rank_that_others_wait_for_in_a_write_is_slow(start, hccl_diag, tmp_path):
    start(f"{OPEN} for (int step = 0; step < 30; step++) {{ usleep(rank == 2 ? 60000 : 5000); {WRITE}"
          "MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_MAX, world); } MPI_File_close(&file);").wait()
    assert culprits_of(json.loads(hccl_diag("slow", "--json", tmp_path / "job").stdout)) == [2]


@pytest.mark.parametrize("mpi", ["mpich", "openmpi5"])
def test_other_mpis_are_recorded_with_mpi_4s_forms(start, read_capture, tmp_path, mpi):
    job = start(f"""
        double sum = rank + 1;
        MPI_Allreduce_init(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, world, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
        #ifdef MPICH
        #define MPI_Send MPI_Send_c
        #endif
        if (rank == 1) MPI_Send(&x, 1, MPI_INT, 0, 7, world);
        if (rank == 0) MPI_Recv(&x, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
        {OPEN} {WRITE} MPI_File_close(&file); {WINDOW} MPI_Win_fence(0, window); MPI_Win_free(&window);
        printf("sum %g\\n", sum);""", ranks=2, mpi=mpi).wait()
    assert job.output().count("sum 3") == 2
    first, second = (process["ops"] for process in read_capture(tmp_path / "job"))
    assert [op["kind"] for op in first] == ["AllReduce", "Receive", "FileOpen", "FileWrite", "FileClose",
                                            "WindowCreate", "WindowFence", "WindowFree", "Finalize"]
    assert (first[0]["type"], first[0]["bytes"], second[1]["kind"], second[1]["bytes"]) == ("FP64", 8, "Send", 4)
    assert [first[1]["end"][key] for key in ("peer", "tag", "bytes")] == [1, 7, 4]


def test_mpi4py_keeps_the_mpi_that_it_loads(mpirun, read_capture, tmp_path):
    """It calls the large-count forms wherever they exist, and Open MPI 5 has none."""
    python = shutil.which("python", path=environment("openmpi5") / "bin")
    (tmp_path / "job.py").write_text("""from mpi4py import MPI
world = MPI.COMM_WORLD
print(sum(world.allgather(world.rank + 1)), "of", world.size, MPI.Get_library_version()[:11], flush=True)""")
    job = record_under(mpirun, "openmpi5", tmp_path, 2, python, "job.py").wait()
    assert job.output().count("3 of 2 Open MPI v5") == 2
    assert [op["kind"] for op in read_capture(tmp_path / "job")[1]["ops"]] == ["AllGather", "AllGatherV", "Finalize"]
