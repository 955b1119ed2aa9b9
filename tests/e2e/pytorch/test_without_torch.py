"""The parts of the adapter that need no PyTorch."""

import importlib
import os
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
