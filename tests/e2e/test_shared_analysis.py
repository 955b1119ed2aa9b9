"""hccl-diag-mpi against the plain tool."""

import subprocess

import pytest
from ascend_profiles import write_job


@pytest.fixture
def in_team(mpirun, build_dir):
    """Returns what the processes printed."""

    def run(processes, *args, status=0):
        job = mpirun.launch("mpirun", "--quiet", "-np", processes, build_dir / "bin" / "hccl-diag-mpi", *args)
        return job.wait(status).output()

    return run


@pytest.mark.parametrize("command", ["summary", "slow"])
def test_one_and_four_processes_print_what_the_plain_tool_prints(hccl_diag, in_team, tmp_path, command):
    job = write_job(tmp_path, "database")
    plain = hccl_diag(command, job, "--json").stdout
    assert in_team(1, command, job, "--json") == in_team(4, command, job, "--json") == plain


def test_four_processes_write_the_same_report_of_a_capture(hccl_diag, in_team, build_dir, tmp_path):
    subprocess.run([build_dir / "bin" / "generate-job", "-o", tmp_path / "job", "--fault=straggler,rank=6",
                    "--ranks-per-host=2", "--clock-offset=12"], check=True, capture_output=True)
    hccl_diag("report", tmp_path / "job", "-o", tmp_path / "plain.html")
    assert "Rank 6" in in_team(4, "report", tmp_path / "job", "-o", tmp_path / "shared.html")
    assert (tmp_path / "shared.html").read_bytes() == (tmp_path / "plain.html").read_bytes()


def test_a_bad_file_and_a_bad_input_are_each_reported_once(in_team, tmp_path):
    bad = write_job(tmp_path) / "rank7_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "communication.json"
    bad.write_text("{")
    assert in_team(4, "slow", tmp_path).count(f"{bad}: the JSON is cut short") == 1
    assert in_team(4, "slow", tmp_path / "absent", status=2).count("absent") == 1
