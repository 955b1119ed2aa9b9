"""Runs and records MPI jobs for tests, each in a network namespace of its own. See the `mpirun` fixture."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ON_LOOPBACK = Path(__file__).resolve().parent.parent / "scripts" / "on-loopback"


def children_of(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()]


def name_and_state(pid):
    name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(") ")
    return name, rest[0]


def launcher_of_dead_ranks(pid):
    """The mpirun at or directly below `pid`, if it has ranks and all of them have ended."""
    with contextlib.suppress(OSError):
        for each in (pid, *children_of(pid)):
            if name_and_state(each)[0] == "mpirun" and {name_and_state(rank)[1] for rank in children_of(each)} == {"Z"}:
                return each
    return None


class Job:
    """A job in the background. Its standard output and error are both in `output()`."""

    def __init__(self, command, env=None, cwd=None):
        self._output = tempfile.NamedTemporaryFile(prefix="mpi-job-")
        # Open MPI names its files after process ids and the user, which namespaces make ambiguous.
        self._session = tempfile.TemporaryDirectory(prefix="ompi-")
        settings = {"OMPI_MCA_orte_tmpdir_base": self._session.name, **(env or {})}
        self.process = subprocess.Popen([ON_LOOPBACK, *map(str, command)], stdin=subprocess.DEVNULL, cwd=cwd,
                                        stdout=self._output, stderr=subprocess.STDOUT, env={**os.environ, **settings})

    def output(self):
        return Path(self._output.name).read_text(errors="replace")

    def wait(self, status=0, timeout=300):
        """Checks the exit status, unless `status` is None."""
        deadline = time.monotonic() + timeout
        suspect = None
        while self.process.poll() is None:
            assert time.monotonic() < deadline, f"still running after {timeout} s:\n{self.output()}"
            # Open MPI 4.1's mpirun can deadlock in PMIx_server_finalize after it has killed a rank that was finalizing.
            earlier, suspect = suspect, launcher_of_dead_ranks(self.process.pid)
            if suspect is not None and suspect == earlier:
                os.kill(suspect, signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
        assert status in (None, self.process.returncode), self.output()
        return self

    def wait_for(self, text, timeout=120):
        """Returns once the job has printed `text`."""
        deadline = time.monotonic() + timeout
        while True:
            ended = self.process.poll() is not None
            if text in self.output():
                return self
            assert not ended and time.monotonic() < deadline, f"no {text!r} in:\n{self.output()}"
            time.sleep(0.02)

    def stop(self):
        """Ends the job as a scheduler would. mpirun wakes and kills its ranks, and `record` collects their rings."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
        return self.wait(status=None, timeout=60)

    def close(self):
        self.stop()
        self._output.close()
        self._session.cleanup()


class MpiRun:
    def __init__(self, build_dir):
        self.tool = build_dir / "bin" / "hccl-diag"
        self.faulty_job = build_dir / "tests" / "bin" / "faulty_job"
        self.jobs = []

    def launch(self, *command, **options):
        """Starts any command in the namespace."""
        self.jobs.append(Job(command, **options))
        return self.jobs[-1]

    def start(self, capture, ranks, *program, record_options=(), **options):
        """Starts `hccl-diag record -o CAPTURE -- mpirun -np RANKS PROGRAM...`."""
        return self.launch(self.tool, "record", "-o", capture, *record_options, "--", "mpirun", "-np", ranks, *program,
                           **options)

    def record(self, capture, ranks, *program, status=0, **options):
        """The same, to its end."""
        return self.start(capture, ranks, *program, **options).wait(status)

    def close(self):
        for job in self.jobs:
            job.close()
