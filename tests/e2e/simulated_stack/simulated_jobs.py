"""Runs examples/simulated_stack's job under plain `record`."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

LAUNCHERS_VARIABLES = ("HCCL_DIAG_", "RANK", "WORLD_SIZE", "LOCAL_RANK", "SLURM_", "MS_", "MINDX_", "LD_PRELOAD")
MANY_OPS = "--ops=400 --compute-ms=0.2 --op-ms=0.05"


def culprits(result):
    return [culprit["rank"] for culprit in result["culprits"]]


def elapsed_ms(printed):
    return float(re.search(r"steps took ([\d.]+) ms", printed)[1])


def concurrently(function, cases):
    """Begins `function(name, case)` for each item, and returns their futures by name. The jobs mostly sleep."""
    pool = ThreadPoolExecutor(6)
    futures = {name: pool.submit(function, name, case) for name, case in cases.items()}
    pool.shutdown(wait=False)
    return futures


class SimulatedJobs:
    def __init__(self, build_dir, folder, tool):
        self.program = build_dir / "examples" / "simulated_stack" / "simulated-job"
        self.hccl_diag = build_dir / "bin" / "hccl-diag"
        self.folder = folder
        self.tool = tool
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(LAUNCHERS_VARIABLES)}

    def start(self, name, words):
        """Records into the folder `name`, or not at all for None. Any --completion among the words is `record`'s."""
        ours = [word for word in words.split() if word.startswith("--completion")]
        record = [self.hccl_diag, "record", *ours, "-o", self.folder / name, "--"] if name else []
        command = [*record, self.program, *(word for word in words.split() if word not in ours)]
        return subprocess.Popen(command, env=self.environment, text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def run(self, name, words):
        """The job's true time in milliseconds."""
        job = self.start(name, words)
        printed, warnings = job.communicate()
        assert job.returncode == 0, printed + warnings
        return elapsed_ms(printed)

    @contextmanager
    def running(self, name, words):
        job = self.start(name, words)
        try:
            assert "simulated" in job.stdout.readline()
            yield job
        finally:
            job.terminate()
            job.communicate()

    def ask(self, command, name, *options):
        done = self.tool(command, self.folder / name, "--json", *options, status=None)
        return json.loads(done.stdout) if done.stdout else {"verdict": None, "error": done.stderr}

    def ask_until(self, is_final, *question, patience=20):
        deadline = time.monotonic() + patience
        while not is_final(result := self.ask(*question)) and time.monotonic() < deadline:
            time.sleep(0.5)
        return result

    def first_alarm(self, name):
        """The first answer of `hang` that names or suspects a rank."""
        time.sleep(1.5)
        return self.ask_until(lambda result: result.get("culprits") or result.get("suspects"),
                              "hang", name, "--stall=1s")

    def hang(self, name, words):
        with self.running(name, words) as job:
            assert job.stdout.readline().startswith("rank ")
            return self.first_alarm(name)
