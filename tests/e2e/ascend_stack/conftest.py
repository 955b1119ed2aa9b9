"""Runs jobs on the stand-ins of tests/ascend_stack, and reads their captures back through `export`."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest


class Stack:
    def __init__(self, build_dir, emulator, scratch, tool):
        self.emulator = emulator
        self.folder = build_dir / "tests" / "ascend_stack"
        self.lib = build_dir / "lib"
        self.capture = scratch / "capture"
        self.meeting = scratch / "meeting"
        self.meeting.write_bytes(bytes(4))
        self.job = self.folder / "ascend-job"
        self.tool = tool
        self.processes = []

    def environment(self, preload=(), release="cann", capture=True, **variables):
        launcher = ("HCCL_DIAG_", "RANK", "WORLD_SIZE", "LD_PRELOAD")
        result = {name: value for name, value in os.environ.items() if not name.startswith(launcher)}
        result["LD_LIBRARY_PATH"] = f"{self.folder / release}:{self.folder / 'cann'}:{self.lib}"
        result["STAND_IN_MEETING"] = str(self.meeting)
        if preload:
            result["LD_PRELOAD"] = ":".join(str(self.lib / name) for name in preload)
        if capture:
            result["HCCL_DIAG_OUTPUT"] = str(self.capture)
        return result | {name: str(value) for name, value in variables.items()}

    def start(self, words, command=None, **options):
        environment = self.environment(**options)
        # The emulator itself must not load the emulated machine's libraries.
        emulator = self.emulator and [*self.emulator, "-E", f"LD_PRELOAD={environment.pop('LD_PRELOAD', '')}"]
        process = subprocess.Popen([*emulator, *(command or [self.job]), *words.split()], env=environment, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.processes.append(process)
        return process

    @staticmethod
    def finish(process):
        """What it printed. It must end well and warn of nothing."""
        printed, warnings = process.communicate(timeout=120)
        assert (process.returncode, warnings) == (0, "")
        return printed

    def run(self, words, command=None, **options):
        return self.finish(self.start(words, command, **options))

    def start_ranks(self, words_of_each, **options):
        size = len(words_of_each)
        return [self.start(f"comm:world:{rank}:{size}:{rank} {words}", RANK=rank, WORLD_SIZE=size, STAND_IN_QUIET=1,
                           **options) for rank, words in enumerate(words_of_each)]

    def query(self, sql):
        database = self.capture.with_name("capture.db")
        self.tool("export", self.capture, "--format", "sqlite", "-o", database)
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute(sql).fetchall()


@pytest.fixture
def stack(target_dir, emulator, tmp_path, hccl_diag):
    made = Stack(target_dir, emulator, tmp_path, hccl_diag)
    yield made
    for process in made.processes:
        if process.poll() is None:
            process.communicate(timeout=120)
