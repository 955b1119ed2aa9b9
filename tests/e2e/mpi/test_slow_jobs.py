"""`slow` and `diff` on real MPI jobs. The delays are long, so that they stand out on a busy machine too."""

import json
import re
import shutil
from pathlib import Path

import pytest

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
# Loaded before the adapter, it sleeps before some of one rank's calls.
DELAYER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static double injected;

int MPI_Send(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  static int calls;
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 2 && ++calls % 10 == 0) {
    injected -= PMPI_Wtime();
    usleep(15000);
    injected += PMPI_Wtime();
  }
  return ((__typeof__(MPI_Send)*)dlsym(RTLD_NEXT, "MPI_Send"))(data, count, type, peer, tag, comm);
}

__attribute__((destructor)) static void report(void) {
  if (injected > 0) printf("injected_ms: %f\n", injected * 1e3);
}
"""


def slow(hccl_diag, capture):
    return json.loads(hccl_diag("slow", capture, "--json").stdout)


def assert_blamed(result, job, rank):
    injected_ms = float(re.search(r"injected_ms: ([\d.]+)", job.output())[1])
    assert [culprit["rank"] for culprit in result["culprits"]] == [rank], result["culprits"]
    assert result["culprits"][0]["cost_ms"] == pytest.approx(injected_ms, rel=0.15)


@pytest.mark.parametrize("ranks, pattern", [(2, "world"), (3, "world"), (4, "ring"), (8, "grid")])
def test_a_delay_in_a_tenth_of_one_ranks_calls_is_found_and_priced(mpirun, hccl_diag, tmp_path, ranks, pattern):
    job = mpirun.record(tmp_path, ranks, mpirun.faulty_job, f"--pattern={pattern}", "--steps=100", "--fault=sleep",
                        "--delay-ms=100")
    assert_blamed(slow(hccl_diag, tmp_path), job, 1)


def test_a_rank_that_polls_for_a_late_message_is_no_culprit(mpirun, hccl_diag, tmp_path):
    job = mpirun.record(tmp_path, 4, mpirun.faulty_job, "--pattern=polling", "--steps=100", "--fault=sleep",
                        "--delay-ms=100")
    assert_blamed(slow(hccl_diag, tmp_path), job, 1)


@pytest.mark.parametrize("ranks", [3, 8])
def test_a_healthy_job_with_more_ranks_than_cores_accuses_nobody(mpirun, hccl_diag, tmp_path, ranks):
    mpirun.record(tmp_path, ranks, mpirun.faulty_job, "--work=spin", "--work-us=300", "--pattern=ring", "--steps=150")
    result = slow(hccl_diag, tmp_path)
    assert (result["culprits"], result["slow_links"]) == ([], [])


def test_diff_tells_a_delayed_run_from_a_healthy_one(mpirun, hccl_diag, tmp_path):
    for name, fault in ("a", "none"), ("b", "none"), ("c", "sleep"):
        mpirun.record(tmp_path / name, 4, mpirun.faulty_job, "--steps=40", "--work-us=25000", f"--fault={fault}",
                      "--delay-ms=200")
    hccl_diag("diff", tmp_path / "a", tmp_path / "b")
    shown = hccl_diag("diff", tmp_path / "a", tmp_path / "c", status=1).stdout
    assert shown.startswith("AllReduce of 1.00 KiB on world regressed") and "Newly slow: rank 1." in shown


@pytest.mark.skipif(not (shutil.which("lmp") and MELT.exists()), reason="needs lammps and lammps-examples")
def test_a_delay_before_the_messages_of_lammps_is_found_and_priced(mpirun, hccl_diag, compile_c, tmp_path):
    delayer = compile_c("delayer.so", DELAYER, compiler="mpicc")
    job = mpirun.record(tmp_path / "job", 4, "sh", "-c", 'LD_PRELOAD="$0:$LD_PRELOAD" exec lmp -in "$1" -log none',
                        delayer, MELT)
    assert_blamed(slow(hccl_diag, tmp_path / "job"), job, 2)
