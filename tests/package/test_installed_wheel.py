"""The wheel in fresh environments of the oldest Python that it serves and of a recent one."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

from mpi_jobs import Job
from torch_jobs import JOBS, SETTINGS


def run_job(environment, *command):
    variables = {**SETTINGS, "PATH": environment.variables["PATH"], "PYTHONPATH": ""}
    job = Job(command, cwd=environment.folder, env=variables)
    try:
        output = job.wait().output()
    finally:
        job.close()
    assert "hccl-diag:" not in output, output


def test_the_slow_rank_of_a_torchrun_job_is_named(environment, loopback, tmp_path):
    script = shutil.copy(JOBS / "train.py", tmp_path)
    run_job(environment, "hccl-diag", "record", "-o", tmp_path / "job", "--",
            "python", "-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--nproc-per-node", 4,
            script, "--fault", "loader", "--rank", 2, "--steps", 24, "--at", 8, "--ms", 100)
    slow = json.loads(environment.run("hccl-diag", "slow", tmp_path / "job", "--json"))
    assert [culprit["rank"] for culprit in slow["culprits"]] == [2], slow
    assert slow["culprits"][0]["stack"][0]["function"] == "load_batch"

    question = "import hccl_diag, sys; print(hccl_diag.slow(sys.argv[1])['culprits'][0]['rank'])"
    assert environment.run("python", "-c", question, tmp_path / "job") == "2\n"


def test_an_mpi_job_is_recorded_with_its_source_lines(environment, loopback, tmp_path):
    source = Path(__file__).with_name("mpi_client.c")
    environment.run("mpicc", "-g", "-gz", source, "-o", tmp_path / "client")
    run_job(environment, "hccl-diag", "record", "-o", tmp_path / "job", "--", "mpirun", "-np", 2, tmp_path / "client")
    assert "mpi_client.c" in environment.run("hccl-diag", "metrics", tmp_path / "job")


def test_pipeline_runs_a_kernel_in_the_environments_python(environment, tmp_path):
    example = environment.prefix / "share" / "doc" / "hccl-diag" / "examples" / "pipeline" / "double_buffer.py"
    (tmp_path / "kernel.py").write_text(example.read_text() + "\nimport sys\nprint('prefix', sys.prefix)\n")
    # The environment is not on PATH here.
    printed = environment.run(environment.command, "pipeline", tmp_path / "kernel.py", "-o", tmp_path / "out",
                              env={"PATH": "/usr/bin:/bin"})
    assert f"prefix {environment.folder}\n" in printed
    assert (tmp_path / "out" / "timeline.csv").stat().st_size > 0


def test_a_job_starts_as_it_would_under_the_program_itself(environment, tmp_path):
    def seen_by_job(command):
        job = "env | grep -v ^HCCL_DIAG_RECORDING= | sort; grep -E '^Sig(Ign|Blk)' /proc/self/status"
        return environment.run(command, "record", "-o", tmp_path, "--", "sh", "-c", job, env={"PATH": "/usr/bin:/bin"})

    assert seen_by_job(environment.command) == seen_by_job(environment.prefix / "bin" / "hccl-diag")


def test_record_passes_on_signals_and_the_exit_status(environment, tmp_path):
    job = "trap 'exit 42' TERM; echo ready; for i in $(seq 600); do sleep 0.1; done"
    with subprocess.Popen([environment.command, "record", "-o", tmp_path, "--", "sh", "-c", job],
                          stdout=subprocess.PIPE, text=True) as record:
        assert record.stdout.readline() == "ready\n"
        record.send_signal(signal.SIGTERM)
        assert record.wait() == 42
