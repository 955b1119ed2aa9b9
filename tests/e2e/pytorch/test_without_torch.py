"""The parts of the adapter that need no PyTorch."""

import importlib
import os
import shutil
import sys

import pytest


@pytest.fixture
def run_python(hccl_diag, tmp_path):
    """Records a line of Python, whose path has the test's directory."""

    def run(code, **variables):
        return hccl_diag("record", "-o", tmp_path / "job", "--", sys.executable, "-c", code,
                         env={**os.environ, "PYTHONPATH": str(tmp_path), **variables})

    return run


def adapter_warnings(done):
    return [line for line in done.stderr.splitlines() if line.endswith("the job goes on")]


def test_a_python_without_torch_sees_its_own_path_and_sitecustomize(run_python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own')\n")
    done = run_python("import sitecustomize, sys; print(sitecustomize.__file__, sys.path[1])")
    assert done.stdout.split() == ["own", str(tmp_path / "sitecustomize.py"), str(tmp_path)]
    assert adapter_warnings(done) == []


def test_an_error_in_the_jobs_sitecustomize_is_still_reported(run_python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import absent_module\n")
    assert "absent_module" in run_python("pass").stderr


def test_a_torch_that_cannot_be_hooked_costs_one_warning(run_python, tmp_path):
    (tmp_path / "torch.py").write_text("answer = 42\n")
    done = run_python("import importlib.util; importlib.util.find_spec('torch'); import torch; print(torch.answer)")
    assert done.stdout == "42\n"
    (warning,) = adapter_warnings(done)
    assert "PyTorch will not be recorded" in warning
    assert adapter_warnings(run_python("import torch", HCCL_DIAG_PYTORCH="0")) == []


@pytest.mark.parametrize("optimizers, steps", [("aaa", 3), ("abcabcabc", 3), ("aaabaaab", 6), ("aabbbb", 5)])
def test_a_training_step_may_run_several_optimizers(build_dir, monkeypatch, optimizers, steps):
    monkeypatch.setattr(sys, "path", [*sys.path, str(build_dir / "lib" / "hccl-diag" / "pytorch")])
    marks = []
    counter = importlib.import_module("hccl_diag_pytorch.steps").StepCounter(marks.append)
    counter.start()
    counter.start()
    for optimizer in optimizers:
        counter.optimizer_stepped(ord(optimizer))
    assert marks == list(range(steps + 1))


KEEPS_THE_GIL = """
import ctypes, gc, os, sys, time
sys.setswitchinterval(100)  # Otherwise the sampler would get the GIL once more, just before the exit.
from hccl_diag_pytorch import library, operators, sampler
calls = library.Library()
sampler.Sampler(calls, calls.open_process(), "/no/torch").start()
calls.begin_op(calls.create_comm("pair", 0, [0, 1]), operators.BARRIER, library.BLOCKING, 0, 0, 0, 0, 0, 0, 0)
time.sleep(0.5)
assert gc.isenabled()
ctypes.PyDLL(None).sleep(4)
os._exit(0)
"""


@pytest.mark.parametrize("py_spy, advice", [(None, "pip install py-spy"), ("Permission Denied", "allow ptrace")])
def test_where_no_stack_can_be_had_the_result_says_what_to_do(run_python, hccl_diag, tmp_path, py_spy, advice):
    if shutil.which("py-spy", path=os.path.dirname(os.path.realpath(sys.executable))):
        pytest.skip("py-spy is installed beside this Python")
    if py_spy:
        (tmp_path / "py-spy").write_text(f"#!/bin/sh\necho {py_spy} >&2\nexit 1\n")
        (tmp_path / "py-spy").chmod(0o755)
    assert run_python(KEEPS_THE_GIL, PATH=str(tmp_path)).stderr == ""
    assert advice in hccl_diag("hang", tmp_path / "job", status=None).stdout
