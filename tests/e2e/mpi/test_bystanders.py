"""The adapter beside other programs, other MPIs and other profiling tools."""

import os
import shutil
import subprocess

import pytest

# Like MPICH, it has integers for handles. Open MPI would take them for pointers, and crash.
OTHER_MPI = """
int MPI_Init(int* argc, char*** argv) { return 0; }
int MPI_Comm_rank(int comm, int* rank) { *rank = comm == 0x44000000 ? 7 : -1; return 0; }
int MPI_Barrier(int comm) { return comm == 0x44000000 ? 0 : 1; }
"""
SOLVER = """
#include <stdio.h>
int MPI_Init(int*, char***), MPI_Comm_rank(int, int*), MPI_Barrier(int);
int solve(const char* word) {
  int rank = 0;
  MPI_Init(0, 0);
  MPI_Comm_rank(0x44000000, &rank);
  printf("rank %d, %s\\n", rank, word);
  return MPI_Barrier(0x44000000);
}
"""
MAIN = "int solve(const char*); int main(int argc, char** argv) { return solve(argv[1]); }"


@pytest.fixture(autouse=True)
def adapter(build_dir):
    path = build_dir / "lib" / "libhccl_diag_mpi.so"
    if not path.exists():
        pytest.skip("needs the MPI adapter")
    return path


def test_a_shell_is_left_alone(adapter, tmp_path):
    env = {**os.environ, "LD_PRELOAD": str(adapter), "LD_BIND_NOW": "1", "HCCL_DIAG_OUTPUT": str(tmp_path)}
    done = subprocess.run(["sh", "-c", "ls /proc/$$/task | wc -l"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr, list(tmp_path.iterdir())) == (0, "1\n", "", [])


def test_the_adapter_exports_only_mpi_functions_under_both_their_names(adapter):
    names = set(subprocess.check_output(["nm", "-D", "--defined-only", "-j", adapter], text=True).split())
    plain = {name for name in names if name.startswith("MPI_")}
    assert "MPI_Allreduce" in plain and names == plain | {"P" + name for name in plain}


@pytest.mark.parametrize("through_a_library", [False, True])
def test_a_program_with_another_mpi_runs_on_its_own(hccl_diag, compile_c, tmp_path, through_a_library):
    compile_c("libother.so", OTHER_MPI)
    if through_a_library:
        compile_c("libsolver.so", SOLVER, "-lother")
    program = compile_c("app", MAIN, "-lsolver") if through_a_library else compile_c("app", SOLVER + MAIN, "-lother")
    done = hccl_diag("record", "--mpi", "-o", tmp_path / "job", "--", program, "two words")
    assert done.stdout == "rank 7, two words\n"
    assert done.stderr.count("so its MPI calls are not recorded") == 1


def test_another_mpi_that_is_loaded_late_runs_on_its_own(hccl_diag, compile_c, tmp_path):
    compile_c("libother.so", OTHER_MPI)
    solver = compile_c("libsolver.so", SOLVER, "-lother")
    program = compile_c("app", """#include <dlfcn.h>
        int main(int argc, char** argv) { return ((int (*)(char*))dlsym(dlopen(argv[1], RTLD_NOW), "solve"))("late"); }
    """)
    hydra = {**os.environ, "PMI_RANK": "7", "MPI_LOCALRANKID": "7"}
    assert hccl_diag("record", "-o", tmp_path / "job", "--", program, solver, env=hydra).stdout == "rank 7, late\n"


def test_a_preloaded_profiling_tool_and_the_adapter_both_see_each_call(mpirun, compile_c, read_capture, tmp_path):
    tool = compile_c("libtool.so", """
        #include <mpi.h>
        #include <stdio.h>
        int MPI_Init(int* argc, char*** argv) { return PMPI_Init(argc, argv); }
        int MPI_Barrier(MPI_Comm comm) { puts("the tool saw it"); return PMPI_Barrier(comm); }
    """, compiler="mpicc")
    job = mpirun.record(tmp_path / "job", 2, mpirun.faulty_job, "--steps=1", env={"LD_PRELOAD": str(tool)})
    assert job.output().count("the tool saw it") == 2
    assert [op["kind"] for op in read_capture(tmp_path / "job")[1]["ops"]] == ["Barrier", "AllReduce", "Finalize"]


def test_a_fortran_program_is_recorded(mpirun, read_capture, tmp_path):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    (tmp_path / "sum.f90").write_text("""program sum
        use mpi
        integer :: error, request
        double precision :: x(3) = 1
        call MPI_Init(error)
        call MPI_Iallreduce(MPI_IN_PLACE, x, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        call MPI_Finalize(error)
        end
    """)
    subprocess.run(["mpifort", "sum.f90", "-o", "sum"], cwd=tmp_path, check=True)
    mpirun.record(tmp_path / "job", 2, tmp_path / "sum")
    op = read_capture(tmp_path / "job")[0]["ops"][0]
    assert (op["kind"], op["type"], op["bytes"], op["end"]["outcome"]) == ("AllReduce", "FP64", 24, 0)
