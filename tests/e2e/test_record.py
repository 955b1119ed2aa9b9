"""`hccl-diag record` as a wrapper of any command."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest

PRINT_ENVIRONMENT = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


@pytest.fixture
def record(hccl_diag, tmp_path):
    return lambda *command, options=(), **rest: hccl_diag("record", "-o", "job", *options, "--", *command, cwd=tmp_path,
                                                          **rest)


@pytest.fixture
def start(build_dir, tmp_path):
    def run(script, **options):
        command = [build_dir / "bin" / "hccl-diag", "record", "-o", tmp_path, "--", sys.executable, "-uc", script]
        job = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        assert job.stdout.readline() == "ready\n"
        return job

    return run


def test_arguments_and_standard_input_reach_the_job_unchanged(record):
    words = ["", "two words", "[a,b]", "{}", "--", "-o", "--help", "summary", "++", "$HOME"]
    done = record("sh", "-c", 'cat; printf "<%s>" "$@"', "sh", *words, input="typed")
    assert done.stdout == "typed" + "".join(f"<{word}>" for word in words)


def test_the_job_gets_an_absolute_directory_and_its_own_recording_id(record, tmp_path):
    first, second = (json.loads(record(*PRINT_ENVIRONMENT).stdout) for _ in range(2))
    assert first["HCCL_DIAG_OUTPUT"] == str(tmp_path.resolve() / "job")
    assert first["HCCL_DIAG_RECORDING"] != second["HCCL_DIAG_RECORDING"]


def test_the_user_s_preloads_stay_in_front(record):
    preload = json.loads(record(*PRINT_ENVIRONMENT, env={**os.environ, "LD_PRELOAD": "libm.so.6"}).stdout)["LD_PRELOAD"]
    assert preload.startswith("libm.so.6:") and "libhccl_diag.so" in preload


@pytest.mark.parametrize("command, options, variables, expected", [
    (["./train"], [], {}, False),
    (["./train", "mpirun"], [], {}, False),
    (["./mpirun"], [], {}, True),
    (["timeout", "60", "./mpiexec.openmpi"], [], {}, True),
    (["./train"], [], {"OMPI_COMM_WORLD_RANK": "0"}, True),
    (["./train"], ["--mpi"], {}, True),
    (["./mpirun"], ["--no-mpi"], {}, False),
])
def test_the_mpi_adapter_is_only_for_mpi_jobs(record, build_dir, tmp_path, command, options, variables, expected):
    if not (build_dir / "lib" / "libhccl_diag_mpi.so").exists():
        pytest.skip("needs the MPI adapter")
    for name in ("train", "mpirun", "mpiexec.openmpi"):
        (tmp_path / name).write_text('#!/bin/sh\necho "$LD_PRELOAD"\n')
        (tmp_path / name).chmod(0o755)
    done = record(*command, options=options, env={**os.environ, **variables})
    assert ("libhccl_diag_mpi.so" in done.stdout) == expected


def test_the_job_s_ending_is_ours(record, tmp_path):
    record("sh", "-c", "exit 42", status=42)
    record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    record("sh", "-c", "exit 5", status=5, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "no-such-program: cannot run it" in record("no-such-program", status=127).stderr
    record(tmp_path, status=126)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_the_job(start, number):
    job = start(f"import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [{number}]); print('ready');"
                f"sys.exit(signal.sigwait([{number}]) + 50)")
    job.send_signal(number)
    assert job.wait(60) == number + 50


def test_ctrl_c_reaches_the_job_once(start):
    keyboard, terminal = pty.openpty()
    job = start("from signal import *; pthread_sigmask(SIG_BLOCK, [SIGINT]); print('ready');"
                "print(sigwaitinfo([SIGINT]).si_pid, sigtimedwait([SIGINT], 0.3))",
                start_new_session=True, preexec_fn=lambda: os.open(os.ttyname(terminal), os.O_RDWR))
    os.write(keyboard, b"\x03")
    assert job.communicate(timeout=60)[0] == "0 None\n" and job.returncode == 0


def test_killing_record_ends_the_job(start):
    job = start("from signal import *; pthread_sigmask(SIG_BLOCK, [SIGTERM]); print('ready');"
                "print(sigtimedwait([SIGTERM], 60).si_signo)")
    job.kill()
    assert job.communicate()[0] == f"{signal.SIGTERM.value}\n"


def test_an_empty_recording_says_the_likely_reasons_and_keeps_the_status(record, build_dir):
    assert record(build_dir / "bin" / "ring_all_reduce").stderr == ""
    complaint = record("true").stderr
    assert "nothing was recorded in job" in complaint and "--mpi" in complaint


def test_an_unusable_directory_stops_it_before_the_job_runs(record, tmp_path):
    (tmp_path / "job").write_text("a file")
    done = record("echo", "ran", status=2)
    assert done.stdout == "" and "job: cannot create the directory" in done.stderr


def test_it_works_from_a_moved_installation_with_spaces_in_its_path(build_dir, tmp_path):
    root = tmp_path / "my tools"
    for folder, pattern in (("bin", "hccl-diag"), ("lib", "libhccl_diag*.so*")):
        (root / folder).mkdir(parents=True)
        for path in (build_dir / folder).glob(pattern):
            shutil.copy(path, root / folder, follow_symlinks=False)
    (tmp_path / "link").symlink_to(root / "bin" / "hccl-diag")
    maps = subprocess.run([tmp_path / "link", "record", "-o", tmp_path / "my job", "cat", "/proc/self/maps"],
                          capture_output=True, text=True, check=True).stdout
    assert f"{root}/lib/libhccl_diag.so" in maps and str(build_dir / "lib") not in maps
